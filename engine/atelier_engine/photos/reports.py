"""Joins the stages of a photo edit into one rising fraction."""

from collections.abc import Callable, Mapping
from functools import cache, partial

from PIL import Image

from atelier_engine.photos.view import View
from atelier_engine.run import OnProgress, Progress

type Losses = Callable[[], Mapping[str, float]]


class Reports:
    def __init__(self, photo: Image.Image, on_progress: OnProgress) -> None:
        self.total = 1.0
        self._done = 0.0
        self._on_progress = on_progress
        self.show(photo)

    def show(self, picture: Image.Image) -> None:
        """Set the picture so far."""
        self.view = cache(partial(View.whole, picture))

    def advance(self, work: float, losses: Losses = dict) -> None:
        self._done += work
        self.send(0, losses)

    def send(
        self, ahead: float = 0, losses: Losses = dict, preview: Callable[[int], Image.Image] | None = None
    ) -> None:
        fraction = round((self._done + ahead) / self.total, 9)
        self._on_progress(Progress(fraction, losses, preview or (lambda side: self.view(side).picture)))
