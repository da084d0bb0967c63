"""Tells the database that this worker is alive, from before its models load until it stops."""

import socket
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy.exc import SQLAlchemyError

from atelier_core.queue import workers
from atelier_core.storage.database import Database


@contextmanager
def presence(database: Database, device: str, lease_seconds: float) -> Iterator[None]:
    worker, leaving = workers.Worker(uuid.uuid4().hex, socket.gethostname(), device), threading.Event()

    def stay() -> None:
        while not leaving.is_set():
            with suppress(SQLAlchemyError):  # the worker's own loop reports an outage
                database.write(workers.check_in, worker, lease_seconds)
            leaving.wait(lease_seconds / 3)
        with suppress(SQLAlchemyError):
            database.write(workers.check_out, worker)

    thread = threading.Thread(target=stay, name="presence", daemon=True)
    thread.start()
    try:
        yield
    finally:
        leaving.set()
        thread.join()
