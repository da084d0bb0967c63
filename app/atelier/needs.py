from atelier_core.settings import Settings
from atelier_engine.models.catalogue import CLIP, DINOV2, MOBILE_STYLEGAN, VGG16, YUNET, Model


def needed_models(settings: Settings) -> list[Model]:
    """Every model that a job could ask for under these settings."""
    for_faces = [CLIP, DINOV2] if settings.generator else [CLIP, DINOV2, MOBILE_STYLEGAN]
    return [VGG16, *(for_faces if settings.faces else []), YUNET]
