"""The engine's failures. Each message is one sentence, fit to show to the person who asked."""


class EngineError(Exception):
    """This call cannot give a picture, and trying it again would not help. The engine is still sound."""


class ModelError(EngineError):
    """A model is missing or damaged. The message is for the operator."""


class DownloadError(ModelError):
    """A model could not be downloaded. Unlike the others, this may pass by itself."""
