"""The Python API: the engine, called directly, with no queue and no chat."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from atelier.encoding.animation import encode_gif
from atelier.encoding.files import write_file
from atelier.encoding.stills import save_picture
from atelier.engines import Engines
from atelier.filming import GIF_BYTES
from atelier.painter import Made, paint
from atelier_core.commands.base import Request
from atelier_core.commands.faces import Edit, Face, Morph, Video
from atelier_core.commands.options import Kind
from atelier_core.commands.stylize import Stylize
from atelier_core.community.swatches import built_in_styles
from atelier_core.errors import RefusalError
from atelier_core.pictures import check_size, read_picture
from atelier_core.settings import Settings
from atelier_engine.errors import EngineError
from atelier_engine.run import OnProgress, State, ignore_progress

log = logging.getLogger(__name__)

Picture = str | os.PathLike[str] | bytes | Image.Image
"""A file's path or bytes, or a picture that is already upright and in sRGB."""


@dataclass(frozen=True)
class Artwork:
    picture: Image.Image
    before: Image.Image | None
    seed: int | None
    seconds: float
    notes: tuple[str, ...]
    made: Made = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """In the format of the extension. A morph is saved whole as .gif or .mp4."""
        path, frames = Path(path), self.made.frames
        if frames and path.suffix.lower() == ".mp4":
            from atelier.encoding.video import encode_mp4

            write_file(path, encode_mp4(frames))
        elif frames and path.suffix.lower() == ".gif":
            write_file(path, encode_gif(frames, 2 * GIF_BYTES, generated=self.made.is_generated))
        else:
            save_picture(self.picture, path, generated=self.made.is_generated)


class Atelier:
    """Keeps the models loaded between calls. Use it from one thread at a time.

    Options are those of docs/commands.md, by the same names. Whatever cannot be done raises RefusalError.
    """

    def __init__(self, settings: Settings | None = None, announce: Callable[[str], None] = log.warning) -> None:
        with refusing():
            self.engines = Engines(settings or Settings.load(), announce)

    def stylize(
        self, photo: Picture, *paintings: Picture, on_progress: OnProgress = ignore_progress, **options: object
    ) -> Artwork:
        """A painting may also be the name of a built-in style."""
        if not paintings:
            raise RefusalError(f"Give a painting, or a built-in style: {', '.join(built_in_styles())}.")
        sources = LocalSources()
        first, *others = (sources.add(_built_in(painting) or painting) for painting in paintings)
        request = Stylize.parse(sources.add_all(Stylize, options | {"photo": photo}) | {"painting": first})
        return self._make(request.changed(more_paintings=tuple(others)), sources, on_progress)

    def edit(
        self,
        prompt: str = "",
        *,
        start: Artwork | None = None,
        on_progress: OnProgress = ignore_progress,
        **options: object,
    ) -> Artwork:
        """`start` is an earlier edit or face to go on from."""
        sources = LocalSources()
        request = Edit.parse(sources.add_all(Edit, options | {"prompt": prompt}))
        return self._make(request.changed(start=start and sources.add(start)), sources, on_progress)

    def face(self, prompt: str, *, on_progress: OnProgress = ignore_progress, **options: object) -> Artwork:
        return self._make(Face.parse(options | {"prompt": prompt}), LocalSources(), on_progress)

    def morph(
        self, first: Artwork | int, second: Artwork | int | None = None, *, on_progress: OnProgress = ignore_progress
    ) -> Artwork:
        """Between two faces or seeds, or from one edit's before to its after."""
        sources = LocalSources()
        if second is None:
            return self._make(Video(state=sources.add(first)), sources, on_progress)
        ends = {"first": first, "second": second}
        request = Morph.parse({name: str(end) if isinstance(end, int) else "0" for name, end in ends.items()})
        states = {f"{name}_state": sources.add(end) for name, end in ends.items() if not isinstance(end, int)}
        return self._make(request.changed(**states), sources, on_progress)

    def _make(self, request: Request, sources: "LocalSources", on_progress: OnProgress) -> Artwork:
        request = request.seeded()
        with refusing():
            made = paint(request, self.engines, sources, on_progress)
        return Artwork(made.picture, made.before, getattr(request, "seed", None), made.seconds, made.notes, made)


class LocalSources:
    """The inputs of one call."""

    def __init__(self) -> None:
        self._inputs: list[object] = []

    def add(self, given: object) -> str:
        self._inputs.append(given)
        return str(len(self._inputs) - 1)

    def add_all(self, command: type[Request], values: Mapping[str, object]) -> dict[str, object]:
        pictures = {option.name for option in command.options() if option.kind is Kind.PICTURE}
        return {name: self.add(value) if value and name in pictures else value for name, value in values.items()}

    def picture(self, reference: str, long_side: int | None) -> Image.Image:
        match self._inputs[int(reference)]:
            case Image.Image() as picture:
                return picture.convert("RGBA" if picture.has_transparency_data else "RGB")
            case bytes() as data:
                return read_picture(data, long_side=long_side)
            case str() | os.PathLike() as path:
                return _read_file(Path(path), long_side)
            case other:
                raise RefusalError(f"A picture must be a path, bytes or a PIL image, and not {type(other).__name__}.")

    def state(self, reference: str) -> State:
        given = self._inputs[int(reference)]
        if not (isinstance(given, Artwork) and given.made.state):
            raise RefusalError("That must be the result of an earlier edit or face.")
        return given.made.state

    def recall(self, reference: str, kind: str) -> State | None:
        return None


@contextmanager
def refusing() -> Iterator[None]:
    """Callers meet one kind of error, whichever layer found the problem."""
    try:
        yield
    except EngineError as error:
        raise RefusalError(str(error)) from error


def _built_in(painting: Picture) -> Path | None:
    if not isinstance(painting, str) or Path(painting).exists():
        return None
    style = built_in_styles().get(painting.lower().replace("-", " "))
    return style.path if style else None


def _read_file(path: Path, long_side: int | None) -> Image.Image:
    try:
        check_size(path.stat().st_size)
        return read_picture(path.read_bytes(), long_side=long_side)
    except OSError as error:
        raise RefusalError(f"Cannot read {path}: {(error.strerror or str(error)).lower()}.") from None
    except RefusalError as refusal:
        raise RefusalError(f"{path}: {refusal}") from None
