"""Tells the database that this worker is alive, from before its models load until it stops."""

import socket
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from sqlalchemy.exc import SQLAlchemyError

from atelier_core.queue import workers
from atelier_core.storage.database import Database


@contextmanager
def presence(database: Database, device: str, lease_seconds: float) -> Iterator[Callable[[], None]]:
    """Gives a function to call once the models are loaded."""
    worker = workers.Worker(uuid.uuid4().hex, socket.gethostname(), device, is_ready=False)
    leaving = threading.Event()

    def check_in() -> None:
        with suppress(SQLAlchemyError):  # the worker's own loop reports an outage
            database.write(lambda db: workers.check_in(db, worker, lease_seconds))

    def be_ready() -> None:
        nonlocal worker
        worker = replace(worker, is_ready=True)
        check_in()

    def stay() -> None:
        while not leaving.is_set():
            check_in()
            leaving.wait(lease_seconds / 3)
        with suppress(SQLAlchemyError):
            database.write(workers.check_out, worker)

    thread = threading.Thread(target=stay, name="presence", daemon=True)
    thread.start()
    try:
        yield be_ready
    finally:
        leaving.set()
        thread.join()
