"""Bytes under a name. Every failure is an OSError, and a missing name a FileNotFoundError."""

import os
import tempfile
from pathlib import Path
from typing import Protocol


class Blobs(Protocol):
    def write(self, name: str, data: bytes) -> None:
        """Whole or not at all, and durable when it returns."""

    def read(self, name: str) -> bytes: ...

    def has(self, name: str, size: int) -> bool:
        """Whether all of it is there."""

    def delete(self, name: str) -> None:
        """The name may be gone already."""


class Folder:
    def __init__(self, path: Path) -> None:
        path.mkdir(mode=0o700, exist_ok=True)
        self._root = path

    def write(self, name: str, data: bytes) -> None:
        path = self._path(name)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=name)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            Path(partial).replace(path)
        finally:
            Path(partial).unlink(missing_ok=True)  # or each try on a full disk would keep what room it found

    def read(self, name: str) -> bytes:
        return self._path(name).read_bytes()

    def has(self, name: str, size: int) -> bool:
        try:
            return self._path(name).stat().st_size == size
        except FileNotFoundError:
            return False

    def delete(self, name: str) -> None:
        for path in self._path(name).parent.glob(f"{name}*"):  # with any write that was cut short
            path.unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        return self._root / name[:2] / name

    def __str__(self) -> str:
        return str(self._root)
