"""Publishing a job's growing GIF from a side thread, so that the engine never waits for it."""

import logging
import time
from concurrent.futures import Executor, Future
from contextlib import suppress

from atelier.encoding.animation import encode_gif
from atelier.filming import Camera, Film
from atelier.worker.stored import store_gif
from atelier_core.errors import LeaseLostError
from atelier_core.logs import current_job
from atelier_core.queue import leases
from atelier_core.queue.leases import Lease
from atelier_core.storage.opening import Storage
from atelier_engine.run import Progress

log = logging.getLogger(__name__)

FIRST_SECONDS = 0.5
"""A job that ends sooner shows its result instead."""
REST_SECONDS = 1.5
"""Keeps encoding to a few per cent of a job."""


class Previews:
    def __init__(self, storage: Storage, lease: Lease, encoder: Executor) -> None:
        self.camera = Camera()
        self._storage, self._lease, self._encoder = storage, lease, encoder
        self._due_at = time.monotonic() + FIRST_SECONDS
        self._has_news = False
        self._publishing: Future[None] | None = None

    def watch(self, progress: Progress) -> None:
        self._has_news |= self.camera.watch(progress)
        is_free = self._publishing is None or self._publishing.done()
        if self._has_news and is_free and time.monotonic() >= self._due_at:
            self._has_news, self._due_at = False, time.monotonic() + REST_SECONDS
            self._publishing = self._encoder.submit(self._publish, self.camera.film, progress.fraction)

    def _publish(self, film: Film, fraction: float) -> None:
        current_job.set(self._lease.job.id)
        try:
            with suppress(LeaseLostError):
                preview = store_gif(self._storage.files, encode_gif(film))
                self._storage.database.write(leases.show_preview, self._lease, preview, fraction)
        except Exception as error:
            log.warning("A preview was dropped: %r", error)
