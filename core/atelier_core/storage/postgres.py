"""The database for many machines."""

import time
import zlib

import psycopg
from sqlalchemy import URL, create_engine

from atelier_core.storage.database import LOCK_SECONDS, WORK_CHANNEL, Database

WRITE_LOCK = zlib.crc32(b"atelier")
FROZEN_SECONDS = 5
"""A process that sits on the write lock for this long is cut off, so that the others can go on."""
LISTEN_SECONDS = 1
# Without these, a connection to a machine that has vanished would hang for a quarter of an hour.
CONNECTION = {"connect_timeout": "5", "keepalives_idle": "10", "keepalives_interval": "5", "tcp_user_timeout": "30000"}


class Postgres(Database):
    _begin_read = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
    # Read committed, whatever the server's default: each statement must see what the lock's last holder wrote.
    _begin_write = (
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
        f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s';"
        f"SET LOCAL idle_in_transaction_session_timeout = '{FROZEN_SECONDS}s';"
        f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"
    )

    def __init__(self, url: URL) -> None:
        url = url.set(drivername="postgresql+psycopg", query={**CONNECTION, **url.query})
        # A prepared statement's generic plan cannot use the partial indexes.
        arguments = {"prepare_threshold": None}
        super().__init__(create_engine(url, connect_args=arguments, pool_pre_ping=True, hide_parameters=True))
        self._listener: psycopg.Connection | None = None

    def wait_for_work(self) -> None:
        try:
            if self._listener is None:
                _, parameters = self._engine.dialect.create_connect_args(self._engine.url)
                self._listener = psycopg.connect(**parameters, autocommit=True)
                self._listener.execute(f"LISTEN {WORK_CHANNEL}")
                return  # work may have come before the listening began
            list(self._listener.notifies(timeout=LISTEN_SECONDS, stop_after=1))
        except psycopg.Error:
            self._stop_listening()
            time.sleep(LISTEN_SECONDS)

    def scrub(self) -> None:
        """The server's own vacuum reuses the space of erased rows."""

    def close(self) -> None:
        self._stop_listening()
        super().close()

    def _stop_listening(self) -> None:
        if self._listener:
            self._listener.close()
        self._listener = None
