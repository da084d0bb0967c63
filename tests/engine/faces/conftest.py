import pytest

from atelier_engine.faces.editor import FaceEditor
from atelier_engine.models.catalogue import CLIP, MOBILE_STYLEGAN
from atelier_engine.models.store import ModelStore


@pytest.fixture(scope="package")
def own_models(model_store, tmp_path_factory):
    """The real models in a folder of their own, so that training leaves nothing in the user's."""
    store = ModelStore(tmp_path_factory.mktemp("models"))
    for path in (model_store.path(CLIP), model_store.path(MOBILE_STYLEGAN)):
        (store.folder / path.name).symlink_to(path.resolve())
    return store


@pytest.fixture(scope="package")
def editor(own_models, device):
    return FaceEditor(own_models, device)
