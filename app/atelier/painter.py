"""From a request to pictures. The worker, the command line and the Python API all come through here."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

from PIL import Image

from atelier.encoding.frames import shrunk
from atelier.encoding.sheet import TILE_SIDE, sheet
from atelier.engines import Engines
from atelier_core.commands.base import Request
from atelier_core.commands.faces import Edit, Face, Morph, Video
from atelier_core.commands.stylize import Gallery, StyleSave, Stylize
from atelier_core.community.swatches import SWATCH_SIDE
from atelier_engine.faces.options import DrawOptions, EditOptions
from atelier_engine.run import OnProgress, Result, State
from atelier_engine.style.options import StylizeOptions

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


MORPH_FRAMES, MORPH_SIDE = 49, 512
FRAMES_PER_DRAWING = 4
"""The generator draws one frame in this many, and optical flow fills in the others at a tenth of the cost."""


class Sources(Protocol):
    """Resolves the references in a request."""

    def picture(self, reference: str, long_side: int | None) -> Image.Image:
        """It may come smaller than its file, though never under `long_side`."""

    def state(self, reference: str) -> State: ...

    def recall(self, reference: str, kind: str) -> State | None:
        """What an earlier job worked out from this picture, if it was kept."""


@dataclass(frozen=True)
class Made:
    picture: Image.Image
    seconds: float
    """From decoded inputs to the finished picture, with the models loaded."""
    before: Image.Image | None = None
    frames: tuple[Image.Image, ...] = ()
    """Of a morph."""
    state: State = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    is_generated: bool = False
    """Made wholly by a model, and not from someone's picture."""
    worth_keeping: dict[tuple[str, str], State] = field(default_factory=dict)
    """For `Sources.recall`, by reference and kind."""


def paint(request: Request, engines: Engines, sources: Sources, on_progress: OnProgress) -> Made:
    match request:
        case Stylize():
            return _stylize(request, engines, sources, on_progress)
        case Edit(photo=str(photo)):
            return _edit_photo(request, photo, engines, sources, on_progress)
        case Video(photo=str(photo)):
            return _film_photo(request, photo, engines, sources, on_progress)
        case Edit():
            return _edit_drawn(request, engines, sources, on_progress)
        case Face():
            editor, started = engines.prompted_editor, time.perf_counter()
            drawn = editor.draw(engine_options(DrawOptions, request), on_progress=on_progress)
            return replace(_face(drawn, started), before=None)
        case Morph() | Video():
            return _morph(request, engines, sources, on_progress)
        case StyleSave():
            started = time.perf_counter()
            swatch = shrunk(sources.picture(request.painting, SWATCH_SIDE), SWATCH_SIDE)
            return Made(swatch, time.perf_counter() - started)
        case Gallery():
            started = time.perf_counter()
            entries = (sources.picture(entry, TILE_SIDE) for entry in request.entries)
            return Made(sheet(entries, len(request.entries)), time.perf_counter() - started)
    raise TypeError(request.name)


def engine_options[Options: DataclassInstance](
    options: type[Options], request: Request, **overrides: object
) -> Options:
    """A command's options have the same names as the engine's."""
    return options(**{each.name: getattr(request, each.name) for each in fields(options)} | overrides)


def _stylize(request: Stylize, engines: Engines, sources: Sources, on_progress: OnProgress) -> Made:
    from atelier_engine.style.stylizer import STATE_VERSION, Style

    stylizer, kind, paintings = engines.stylizer, f"style {STATE_VERSION}", request.paintings()
    size: int | None = request.size or min(stylizer.default_size, request.largest_size or stylizer.default_size)
    as_it_was_read = request.strength == 0 and request.size is None and request.largest_size is None
    if as_it_was_read:
        size = None
    photo = sources.picture(request.photo, size)
    mask, start = (sources.picture(each, size) if each else None for each in (request.mask, request.start))
    detail = size and max(SWATCH_SIDE, round(size * max(1, request.brush_size)))
    styles = [Style(sources.picture(each, detail), weight, sources.recall(each, kind)) for each, weight in paintings]

    options, started = engine_options(StylizeOptions, request, size=size), time.perf_counter()
    result = stylizer.stylize(photo, styles, options, mask=mask, start=start, on_progress=on_progress)
    seconds = time.perf_counter() - started
    grown = {
        (reference, kind): state
        for (reference, _), style, state in zip(paintings, styles, result.style_states, strict=True)
        if _has_grown(style.state, state)
    }
    return Made(result.picture, seconds, result.before, notes=result.notes, worth_keeping=grown)


def _edit_drawn(request: Edit, engines: Engines, sources: Sources, on_progress: OnProgress) -> Made:
    editor = engines.prompted_editor if request.prompt else engines.editor
    start, started = sources.state(request.start) if request.start else None, time.perf_counter()
    return _face(editor.edit(engine_options(EditOptions, request), start=start, on_progress=on_progress), started)


def _edit_photo(request: Edit, photo: str, engines: Engines, sources: Sources, on_progress: OnProgress) -> Made:
    with ThreadPoolExecutor(1) as beside:  # the photo is decoded while any model loads
        decoding = beside.submit(sources.picture, photo, None)
        editor, options = engines.photo_editor, engine_options(EditOptions, request)
    picture, inversion = decoding.result(), sources.recall(photo, editor.STATE_VERSION)
    start, started = sources.state(request.start) if request.start else None, time.perf_counter()
    result = editor.edit(
        picture, options, face=request.chosen_face, inversion=inversion, start=start, on_progress=on_progress
    )
    grown = {(photo, editor.STATE_VERSION): result.inversion} if _has_grown(inversion, result.inversion) else {}
    return replace(_face(result, started), is_generated=False, worth_keeping=grown)


def _film_photo(request: Video, photo: str, engines: Engines, sources: Sources, on_progress: OnProgress) -> Made:
    editor, picture, state = engines.photo_editor, sources.picture(photo, None), sources.state(request.state)
    inversion, started = sources.recall(photo, editor.STATE_VERSION), time.perf_counter()
    frames = _frames(partial(editor.morph, picture, state, inversion=inversion, on_progress=on_progress), state)
    return Made(frames[-1], time.perf_counter() - started, frames=frames)


def _has_grown(given: State | None, returned: State) -> bool:
    return returned.keys() != (given or {}).keys()


def _face(result: Result, started: float) -> Made:
    seconds = time.perf_counter() - started
    return Made(result.picture, seconds, result.before, state=result.state, notes=result.notes, is_generated=True)


def _morph(request: Morph | Video, engines: Engines, sources: Sources, on_progress: OnProgress) -> Made:
    from atelier_engine.photos.melt import melt, shows_a_photo

    editor = engines.editor

    def ends() -> Iterator[State]:
        if isinstance(request, Video):
            yield sources.state(request.state)
            return
        for seed, state in ((request.first, request.first_state), (request.second, request.second_state)):
            yield sources.state(state) if state else editor.face(int(seed))

    states, started = list(ends()), time.perf_counter()
    is_real = isinstance(request, Morph) and shows_a_photo(*states)
    morph: Callable[..., Iterator[Image.Image]] = partial(melt, editor) if is_real else editor.morph
    frames = _frames(partial(morph, *states, on_progress=on_progress), *states)
    return Made(frames[-1], time.perf_counter() - started, frames=frames, is_generated=not is_real)


def _frames(morph: Callable[..., Iterator[Image.Image]], *states: State) -> tuple[Image.Image, ...]:
    from atelier.encoding.tweening import tweened  # OpenCV is slow to import

    shows_saved_steps = len(states) == 1 and any(name.endswith("steps") for name in states[0])
    parts = 1 if shows_saved_steps else FRAMES_PER_DRAWING
    return tuple(tweened(morph(frames=(MORPH_FRAMES - 1) // parts + 1, size=MORPH_SIDE), parts))
