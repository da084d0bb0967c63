import pytest


@pytest.fixture(scope="session")
def faces(model_store, device):
    from atelier_engine.faces.editor import FaceEditor

    return FaceEditor(model_store, device)


@pytest.fixture(scope="session")
def astronaut():
    from PIL import Image
    from skimage import data

    return Image.fromarray(data.astronaut())
