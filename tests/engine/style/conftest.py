import pytest

from atelier_engine.style.stylizer import Stylizer


@pytest.fixture(scope="package")
def stylizer(model_store, device):
    return Stylizer(model_store, device)
