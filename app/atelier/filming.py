"""Collecting a job's previews for its progress GIF."""

from PIL import Image

from atelier.encoding.frames import shrunk
from atelier_engine.run import Progress

FILM_SIDE = 384
FILM_FRAMES = 15

type Film = tuple[Image.Image, ...]


class Camera:
    """Takes frames at even shares of the job, since each one costs time."""

    def __init__(self) -> None:
        self.film: Film = ()
        self._next_fraction = 0.0

    def watch(self, progress: Progress) -> bool:
        """Say whether a frame was taken."""
        if not self._next_fraction <= progress.fraction < 1:
            return False
        self.film += (progress.preview(FILM_SIDE),)
        self._next_fraction = progress.fraction + 1 / (FILM_FRAMES - 1)
        return True

    def finish(self, picture: Image.Image) -> Film:
        return (*self.film, shrunk(picture, FILM_SIDE))
