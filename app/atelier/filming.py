"""Collecting a job's previews for its progress GIF."""

from PIL import Image

from atelier.encoding.animation import FILM_FRAMES, FILM_SIDE, Film
from atelier_engine.run import Progress

GIF_BYTES = 4_000_000


class Camera:
    """Takes frames at even shares of the job, since each one costs time."""

    def __init__(self) -> None:
        self.film = Film()
        self._next_fraction = 0.0

    def watch(self, progress: Progress) -> bool:
        """Say whether a frame was taken."""
        if not self._next_fraction <= progress.fraction < 1:
            return False
        self.film.add(progress.preview(FILM_SIDE))
        self._next_fraction = progress.fraction + 1 / (FILM_FRAMES - 2)
        return True

    def finish(self, picture: Image.Image) -> Film:
        self.film.add(picture)
        return self.film
