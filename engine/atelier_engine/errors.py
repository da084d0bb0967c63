"""The engine's failures. Each message is one sentence, fit to show to the person who asked."""


class EngineError(Exception):
    """This call cannot give a picture, and trying it again would not help. The engine is still sound."""


class ModelError(EngineError):
    """A model is missing, damaged or could not be downloaded. The message is for the operator."""
