"""The inputs of a call that does not come through the queue."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from PIL import Image

from atelier.picture_files import naming, read_file
from atelier_core.commands.base import Request
from atelier_core.commands.options import Kind
from atelier_core.errors import RefusalError
from atelier_core.pictures import read_picture
from atelier_engine.run import State

type Picture = str | os.PathLike[str] | bytes | Image.Image
"""A file's path or bytes, or a picture that is already upright and in sRGB."""


class LocalSources:
    """Refers to a picture by its content, as the file store does, so that what was kept about it is found again."""

    def __init__(self, kept: Mapping[tuple[str, str], State]) -> None:
        self._kept = kept
        self._pictures: dict[str, tuple[bytes | Image.Image, Path | None]] = {}
        self._states: list[State] = []

    def add(self, picture: object) -> str:
        path = None
        if isinstance(picture, str | os.PathLike):
            picture = read_file(path := Path(picture))
        if isinstance(picture, Image.Image):
            picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
            reference = f"{picture.size} {hashlib.sha256(picture.tobytes()).hexdigest()}"
        elif isinstance(picture, bytes):
            reference = hashlib.sha256(picture).hexdigest()
        else:
            raise RefusalError(f"A picture must be a path, bytes or a PIL image, and not {type(picture).__name__}.")
        self._pictures[reference] = (picture, path)
        return reference

    def add_all(self, command: type[Request], values: Mapping[str, object]) -> dict[str, object]:
        pictures = {option.name for option in command.options() if option.kind is Kind.PICTURE}
        return {name: self.add(v) if name in pictures and v is not None else v for name, v in values.items()}

    def add_state(self, state: State) -> str:
        if not state:
            raise RefusalError("That must be the result of an earlier edit or face.")
        self._states.append(state)
        return str(len(self._states) - 1)

    def picture(self, reference: str, long_side: int | None) -> Image.Image:
        given, path = self._pictures[reference]
        with naming(path):
            return read_picture(given, long_side=long_side) if isinstance(given, bytes) else given

    def state(self, reference: str) -> State:
        return self._states[int(reference)]

    def recall(self, reference: str, kind: str) -> State | None:
        return self._kept.get((reference, kind))
