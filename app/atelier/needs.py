from atelier_core.settings import Settings
from atelier_engine.models.catalogue import CLIP, MOBILE_STYLEGAN, VGG16, YUNET, Model


def needed_models(settings: Settings) -> list[Model]:
    """Every model that a job could ask for under these settings."""
    for_faces = [CLIP] if settings.generator else [CLIP, MOBILE_STYLEGAN]
    return [VGG16, *(for_faces if settings.faces else []), YUNET]
