"""Tells the database that this worker is alive, from before its models load until it stops."""

import socket
import threading
import uuid
from contextlib import suppress
from dataclasses import replace
from typing import Self

from sqlalchemy.exc import SQLAlchemyError

from atelier_core.queue import workers
from atelier_core.storage.database import Database


class Presence:
    def __init__(self, database: Database, device: str, lease_seconds: float) -> None:
        self._database, self._lease_seconds = database, lease_seconds
        self._worker = workers.Worker(uuid.uuid4().hex, socket.gethostname(), device, is_ready=False)
        self._leaving = threading.Event()
        self._thread = threading.Thread(target=self._stay, name="presence", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        self._thread.join()

    def be_ready(self) -> None:
        self._worker = replace(self._worker, is_ready=True, fault=None)
        self._check_in()

    def report(self, fault: str) -> None:
        """Say why the models are not loaded yet."""
        self._worker = replace(self._worker, fault=fault)
        self._check_in()

    def _check_in(self) -> None:
        with suppress(SQLAlchemyError):  # the worker's own loop reports an outage
            self._database.write(lambda db: workers.check_in(db, self._worker, self._lease_seconds))

    def _stay(self) -> None:
        while not self._leaving.is_set():
            self._check_in()
            self._leaving.wait(self._lease_seconds / 3)
        with suppress(SQLAlchemyError):
            self._database.write(workers.check_out, self._worker)
