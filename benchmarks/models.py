"""The models folder that the benchmarks share with Atelier itself."""

import os
from pathlib import Path

import platformdirs

from atelier_engine.models.store import ModelStore


def users_models() -> ModelStore:
    default = platformdirs.user_cache_path("atelier", appauthor=False) / "models"
    return ModelStore(Path(os.environ.get("ATELIER_MODELS_DIR") or default))
