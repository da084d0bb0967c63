"""Progress reports of photo edits."""

from collections.abc import Callable, Mapping
from functools import cache, partial

from PIL import Image

from atelier_engine.photos.carry import SIDE
from atelier_engine.photos.view import View
from atelier_engine.run import OnProgress, Progress

Previewer = Callable[[Image.Image, View], Image.Image]
"""Shows a draft of the look-alike's edit on a small copy of the photo."""


class Reports:
    """Joins the stages of one call into one rising fraction."""

    def __init__(self, photo: Image.Image, on_progress: OnProgress) -> None:
        self.picture = photo
        self.total = 1.0
        self._done = 0.0
        self._view = cache(partial(View.whole, photo))
        self._photo = photo
        self._on_progress = on_progress

    def advance(self, work: float) -> None:
        self._done += work

    def send(self, work: float, losses: Callable[[], Mapping[str, float]] = dict) -> None:
        def preview(side: int) -> Image.Image:
            return (self._view(side) if self.picture is self._photo else View.whole(self.picture, side)).picture

        self._on_progress(Progress(self._fraction(work), losses, preview))

    def relay(self, previewer: Previewer) -> OnProgress:
        def on_progress(progress: Progress) -> None:
            def preview(side: int) -> Image.Image:
                return previewer(progress.preview(SIDE), self._view(side))

            self._on_progress(Progress(self._fraction(0.9 * progress.fraction), progress.losses, preview))

        return on_progress

    def _fraction(self, work: float) -> float:
        return min(round((self._done + work) / self.total, 9), 1.0)
