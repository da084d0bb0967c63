"""Writes results where the command line was told to, and says beforehand if it cannot."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from atelier_core.errors import RefusalError


def check_writable(path: Path) -> None:
    """Refuse now what would fail after the work, and leave the place as it was."""
    with _refusing(path):
        existed = os.path.lexists(path)
        path.open("ab").close()
        if not existed:
            path.unlink()


def write_file(path: Path, data: bytes) -> None:
    with _refusing(path):
        path.write_bytes(data)


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise RefusalError(f"Cannot write {path}: the folder {path.parent} does not exist.") from error
    except OSError as error:
        raise RefusalError(f"Cannot write {path}: {(error.strerror or str(error)).lower()}.") from error
