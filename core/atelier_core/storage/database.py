"""Short transactions on SQLite, which does all the coordination between processes."""

import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Table, create_engine, event, func, make_url, select
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import ArgumentError

from atelier_core.errors import RefusalError
from atelier_core.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")

BUSY_SECONDS = 15
UNIX_EPOCH_JULIAN_DAY = 2440587.5


class Database:
    """Runs functions that take a connection first, each in a transaction of its own."""

    def __init__(self, url: URL) -> None:
        # The driver's own BEGIN is switched off, because it cannot ask for the write lock up front.
        arguments = {"timeout": BUSY_SECONDS, "isolation_level": None}
        self._engine = create_engine(url, connect_args=arguments, hide_parameters=True)
        event.listen(self._engine, "connect", _configure)
        # SQLite polls for its lock with growing sleeps; threads of one process can hand it over at once.
        self._writing = threading.Lock()

    def read(self, query: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        with self._engine.begin() as db:
            db.exec_driver_sql("BEGIN")
            return query(db, *args, **kwargs)

    def write(self, change: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Writes run one at a time across all processes, so what `change` has read stays true until it returns."""
        with self._writing, self._engine.begin() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            return change(db, *args, **kwargs)

    def scrub(self) -> None:
        """Empty the write-ahead log, which still holds what was erased."""
        with self._writing, self._engine.connect() as db:
            db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")


def database_url(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.data_dir / "atelier.db"))
    refusal = RefusalError("ATELIER_DATABASE_URL must name a SQLite file, as in sqlite:////srv/atelier/atelier.db.")
    try:
        url = make_url(settings.database_url)
    except ArgumentError:
        raise refusal from None
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise refusal
    return url.set(database=str(Path(url.database or "").expanduser()))


def now(db: Connection) -> float:
    """The one clock that every process agrees on."""
    julian_day: float = db.execute(select(func.julianday("now"))).scalar_one()
    return (julian_day - UNIX_EPOCH_JULIAN_DAY) * 86400


def insert_new(db: Connection, table: Table, **values: Any) -> bool:
    """Insert a row unless its key is taken, and say whether it was new."""
    return db.execute(insert(table).values(values).on_conflict_do_nothing()).rowcount == 1


def upsert(db: Connection, table: Table, **values: Any) -> None:
    db.execute(insert(table).values(values).on_conflict_do_update(table.primary_key.columns, set_=values))
