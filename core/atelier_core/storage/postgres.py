"""The database for many machines."""

import logging
import math
import time
import zlib

import psycopg
from sqlalchemy import URL

from atelier_core.storage.database import LOCK_SECONDS, WORK_CHANNEL, Database
from atelier_core.storage.tables import challenges, jobs, scrubs, styles

log = logging.getLogger(__name__)

WRITE_LOCK = zlib.crc32(b"atelier")
FROZEN_SECONDS = 5
"""A process that sits on the write lock for this long is cut off, so that the others can go on."""
LISTEN_SECONDS = 1
# Without these, a connection to a machine that has vanished would hang for a quarter of an hour.
CONNECTION = {"connect_timeout": "5", "keepalives_idle": "10", "keepalives_interval": "5", "tcp_user_timeout": "30000"}

WORDY_TABLES = [table.name for table in (jobs, styles, challenges)]
REWRITE = f"VACUUM FULL {', '.join(WORDY_TABLES)}"
LARGEST_REWRITE_BYTES = 2**29
"""The queue stands still meanwhile, which must not outlast a lease."""
PAUSED_SHARE = 0.01
"""Of all time, however often members ask to be forgotten."""


class Postgres(Database):
    _begin_read = "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY"
    # Read committed, whatever the server's default: each statement must see what the lock's last holder wrote.
    _begin_write = (
        "BEGIN ISOLATION LEVEL READ COMMITTED;"
        f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s';"
        f"SET LOCAL idle_in_transaction_session_timeout = '{FROZEN_SECONDS}s';"
        f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"
    )

    def __init__(self, url: URL) -> None:
        url = url.set(drivername="postgresql+psycopg", query={**CONNECTION, **url.query})
        # A statement is prepared at its second use. At its first, psycopg learns that `_begin_write` cannot be.
        super().__init__(url, connect_args={"autocommit": True, "prepare_threshold": 1})
        self._listener: psycopg.Connection | None = None
        self._rests_until = -math.inf

    def wait_for_work(self) -> None:
        try:
            if self._listener is None:
                self._listener = self._own_connection()
                self._listener.execute(f"LISTEN {WORK_CHANNEL}")
                return  # work may have come before the listening began
            list(self._listener.notifies(timeout=LISTEN_SECONDS, stop_after=1))
        except psycopg.Error:
            self._stop_listening()
            time.sleep(LISTEN_SECONDS)

    def scrub(self) -> None:
        """A plain vacuum only marks a dead row's space as free. A full one writes the living rows to new files."""
        if time.monotonic() < self._rests_until or not self.read(lambda db: db.execute(scrubs.select()).all()):
            return
        started = time.monotonic()
        try:
            with self._own_connection() as connection:
                _rewrite(connection)
        except psycopg.Error as error:  # as when a backup is reading the tables
            log.warning("Forgotten words are still in PostgreSQL's files, until a later try: %s", error)
        self._rests_until = started + (time.monotonic() - started) / PAUSED_SHARE

    def close(self) -> None:
        self._stop_listening()
        super().close()

    def _own_connection(self) -> psycopg.Connection:
        _, parameters = self._engine.dialect.create_connect_args(self._engine.url)
        return psycopg.connect(**parameters, autocommit=True)

    def _stop_listening(self) -> None:
        if self._listener:
            self._listener.close()
        self._listener = None


def _rewrite(connection: psycopg.Connection) -> None:
    tables = "FROM pg_class WHERE oid = ANY(%s::regclass[])"
    [(size,)] = connection.execute(f"SELECT sum(pg_total_relation_size(oid)) {tables}", [WORDY_TABLES])
    if size > LARGEST_REWRITE_BYTES:
        log.warning("To clear forgotten words from PostgreSQL's files, run this at a quiet hour: %s", REWRITE)
        connection.execute("DELETE FROM scrubs")
        return
    connection.execute("SET lock_timeout = '500ms'")  # all others queue behind a statement that waits for this lock
    connection.execute(REWRITE)
    # A row that an open snapshot might still want is copied too. Those erased before the horizon are gone.
    connection.execute(f"DELETE FROM scrubs WHERE age(xmin) > (SELECT max(age(relfrozenxid)) {tables})", [WORDY_TABLES])
