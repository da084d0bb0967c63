"""Fixtures for a fresh installation. No test reads the developer's own .env or tokens."""

import os

import pytest

from atelier_core.settings import BotSettings
from atelier_core.storage.opening import open_storage
from tests.support.easel import Easel

MACHINE_SETTINGS = ("ATELIER_MODELS_DIR", "ATELIER_DEVICE", "ATELIER_PRECISION")


@pytest.fixture
def settings(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("ATELIER_") and name not in MACHINE_SETTINGS]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ATELIER_DATA_DIR", str(tmp_path / "data"))
    return BotSettings(lease_seconds=2, studio_port=0, open_browser=False)


@pytest.fixture
def storage(settings):
    with open_storage(settings) as storage:
        yield storage


@pytest.fixture
def easel(storage):
    return Easel(storage)
