"""The Python API: the engine, called directly, with no queue and no chat."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from PIL import Image

from atelier.encoding.animation import GIF_BYTES, encode_gif
from atelier.encoding.files import write_file
from atelier.encoding.stills import save_picture
from atelier.engines import Engines, refusing
from atelier.local import LocalSources, Picture
from atelier.painter import Made, paint
from atelier.picture_files import find_painting
from atelier_core.commands.base import Request
from atelier_core.commands.faces import Edit, Face, Morph, Video
from atelier_core.commands.stylize import Stylize
from atelier_core.community.swatches import built_in_styles
from atelier_core.errors import RefusalError
from atelier_core.settings import Settings
from atelier_engine.run import OnProgress, State, ignore_progress

log = logging.getLogger(__name__)

KEPT_STATES = 8


@dataclass(frozen=True)
class Artwork:
    picture: Image.Image
    before: Image.Image | None
    seed: int | None
    seconds: float
    notes: tuple[str, ...]
    made: Made = field(repr=False)
    photo: object = field(default=None, repr=False)
    """The photo that was edited, as it was given."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """In the format of the extension. A morph is saved whole as .gif or .mp4."""
        path, frames = Path(path), self.made.frames
        if frames and path.suffix.lower() == ".mp4":
            from atelier.encoding.video import encode_mp4

            write_file(path, encode_mp4(frames, generated=self.made.is_generated))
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
        self._kept: dict[tuple[str, str], State] = {}

    def stylize(
        self, photo: Picture, *paintings: Picture, on_progress: OnProgress = ignore_progress, **options: Any
    ) -> Artwork:
        """A painting may also be the name of a built-in style."""
        paintings += tuple(given for name in ("painting", "style") if (given := options.pop(name, None)) is not None)
        if not paintings:
            raise RefusalError(f"Give a painting, or a built-in style: {', '.join(built_in_styles())}.")
        sources = LocalSources(self._kept)
        first, *others = (sources.add(find_painting(each) if isinstance(each, str) else each) for each in paintings)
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
        """`photo` edits a face in a picture, and `start` goes on from an earlier edit or face."""
        sources = LocalSources(self._kept)
        if not isinstance(start, Artwork | None):
            raise RefusalError("Start must be an earlier result; give a picture as photo.")
        if start is not None and options.get("photo") is not None:
            raise RefusalError("Give a photo or an earlier result to go on from, but not both.")
        photo = options.pop("photo", None) if start is None else start.photo
        request = Edit.parse(sources.add_all(Edit, options | {"prompt": prompt, "photo": photo}))
        request = request.changed(start=start and sources.add_state(start.made.state))
        return replace(self._make(request, sources, on_progress), photo=photo)

    def face(self, prompt: str, *, on_progress: OnProgress = ignore_progress, **options: object) -> Artwork:
        return self._make(Face.parse(options | {"prompt": prompt}), LocalSources(self._kept), on_progress)

    def morph(
        self, first: Artwork | int, second: Artwork | int | None = None, *, on_progress: OnProgress = ignore_progress
    ) -> Artwork:
        """Between two faces or seeds, or from one edit's before to its after."""
        sources = LocalSources(self._kept)
        if second is None:
            if not isinstance(first, Artwork):
                raise RefusalError("A morph from a seed needs a second face.")
            photo = None if first.photo is None else sources.add(first.photo)
            return self._make(Video(state=sources.add_state(first.made.state), photo=photo), sources, on_progress)
        ends = {"first": first, "second": second}
        seeds = {name: "0" if isinstance(end, Artwork) else str(end) for name, end in ends.items()}
        if not all(seed.isdecimal() for seed in seeds.values()):
            raise RefusalError("Each end of a morph must be a seed such as 7, or an earlier result.")
        request = Morph.parse(seeds)
        states = {
            f"{name}_state": sources.add_state(end.made.state) for name, end in ends.items() if isinstance(end, Artwork)
        }
        return self._make(request.changed(**states), sources, on_progress)

    def _make(self, request: Request, sources: LocalSources, on_progress: OnProgress) -> Artwork:
        request = request.seeded()
        with refusing():
            made = paint(request, self.engines, sources, on_progress)
        self._kept = dict(list((self._kept | made.worth_keeping).items())[-KEPT_STATES:])
        return Artwork(made.picture, made.before, getattr(request, "seed", None), made.seconds, made.notes, made)
