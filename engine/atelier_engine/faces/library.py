"""Where the learned files for one generator live: the operator's own first, then those in the package."""

import hashlib
import re
import uuid
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from atelier_engine.errors import ModelError

SHIPPED = Path(__file__).with_name("learned")
TABLES = "tables"


class Library:
    def __init__(self, models_folder: Path, generator_name: str) -> None:
        self.folder = models_folder / "learned" / generator_name
        self._folders = (self.folder, SHIPPED / generator_name)

    def load(self, name: str) -> dict[str, Tensor] | None:
        """The named file's tensors in float32, or None where there is no such file."""
        for path in (folder / f"{name}.safetensors" for folder in self._folders):
            if path.is_file():
                try:
                    return {key: tensor.to(torch.float32, copy=True) for key, tensor in load_file(path).items()}
                except (OSError, SafetensorError) as error:
                    raise ModelError(f"Could not read {path} ({error}): delete it and train it again.") from error
        return None

    def save(self, name: str, tensors: Mapping[str, Tensor]) -> Path:
        """A running editor sees the whole file or none of it."""
        path = self.folder / f"{name}.safetensors"
        partial = path.with_name(f".{uuid.uuid4().hex}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(save({key: tensor.detach().cpu().contiguous() for key, tensor in tensors.items()}))
            return partial.replace(path)
        except OSError as error:
            raise ModelError(
                f"Could not write {path} ({error.strerror}): set ATELIER_MODELS_DIR to a writable folder."
            ) from error

    def discard(self, name: str) -> None:
        (self.folder / f"{name}.safetensors").unlink(missing_ok=True)


def entry(kind: str, title: str) -> str:
    """A safe file name for any title, whatever its case and spacing."""
    title = " ".join(title.casefold().split())
    digest = hashlib.sha256(title.encode(errors="replace")).hexdigest()[:8]
    return f"{kind}/{re.sub('[^a-z0-9]+', '-', title)[:40].strip('-')}-{digest}"


def section(tensors: Mapping[str, Tensor], name: str, place: torch.device | str = "cpu") -> dict[str, Tensor]:
    prefix = f"{name}."
    return {key.removeprefix(prefix): tensor.to(place) for key, tensor in tensors.items() if key.startswith(prefix)}


def as_section(name: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{name}.{key}": tensor for key, tensor in tensors.items()}
