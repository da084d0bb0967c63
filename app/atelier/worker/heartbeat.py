"""Keeps a job's lease alive from a thread, for as long as the job shows signs of life."""

import logging
import os
import threading
import time
from typing import Self

from sqlalchemy.exc import SQLAlchemyError

from atelier_core.errors import LeaseLostError
from atelier_core.logs import current_job
from atelier_core.queue import leases
from atelier_core.queue.leases import Lease
from atelier_core.settings import Settings
from atelier_core.storage.database import Database

log = logging.getLogger(__name__)

BEAT_SECONDS = 0.3
"""Also how soon the worker learns that its job was cancelled."""
STALLED = 3


class Heartbeat:
    def __init__(self, database: Database, lease: Lease, settings: Settings) -> None:
        self._database = database
        self._lease = lease
        self._settings = settings
        self._fraction = 0.0
        self._alive_at = time.monotonic()
        self._is_lost = False
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="heartbeat", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self._thread.join()

    def report(self, fraction: float) -> None:
        """Raises LeaseLostError once the job is no longer this worker's."""
        if self._is_lost:
            raise LeaseLostError(self._lease.job.id)
        self._fraction = fraction
        self.keep_alive()

    def keep_alive(self) -> None:
        self._alive_at = time.monotonic()

    def _beat(self) -> None:
        current_job.set(self._lease.job.id)
        while not self._finished.wait(BEAT_SECONDS):
            if time.monotonic() - self._alive_at > self._settings.stall_seconds:
                log.critical("The job has stalled, so the worker ends")
                os._exit(STALLED)  # the main thread is stuck, perhaps in a driver, where no exception reaches it
            try:
                self._database.write(leases.renew, self._lease, self._settings.lease_seconds, self._fraction)
            except LeaseLostError:
                self._is_lost = True
            except SQLAlchemyError as error:
                log.warning("The lease could not be renewed: %s", error)
