"""Short transactions on the database, which does all the coordination between processes."""

import sqlite3
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Concatenate

from sqlalchemy import (
    URL,
    Connection,
    Double,
    FunctionElement,
    Insert,
    Table,
    create_engine,
    event,
    insert,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from atelier_core.storage.tables import scrubs

CONNECTIONS = 3
"""A process writes through one at a time, which leaves two to read."""
LOCK_SECONDS = 15
POLL_SECONDS = 0.05
WORK_CHANNEL = "atelier_work"


class Database(ABC):
    """Runs functions that take a connection first, each in a transaction of its own."""

    _begin_read: str
    _begin_write: str

    def __init__(self, url: URL, **options: Any) -> None:
        pool = {"pool_size": CONNECTIONS, "max_overflow": 0, "pool_use_lifo": True}
        self._engine = create_engine(url, hide_parameters=True, **pool, **options)
        # SQLite polls for its lock with growing sleeps; threads of one process can hand it over at once.
        self._writing = threading.Lock()

    def connect(self) -> None:
        """Open every connection now, so that a process holds as many on its first day as on its last."""
        with ExitStack() as held:
            for _ in range(CONNECTIONS):
                held.enter_context(self._engine.connect())

    def read[**P, T](self, query: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """`query` sees one moment of the database, and waits for no writer."""
        with self._transaction(self._begin_read) as db:
            return query(db, *args, **kwargs)

    def write[**P, T](self, change: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Writes run one at a time across all processes, so what `change` has read stays true until it returns."""
        with self._writing, self._transaction(self._begin_write) as db:
            return change(db, *args, **kwargs)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        """The driver's own BEGIN is switched off. Ours also takes the lock, and shows whether the connection lives."""
        with self._engine.connect() as db:
            try:
                db.exec_driver_sql(begin)
            except DBAPIError as error:
                if not error.connection_invalidated:
                    raise
                db.rollback()
                db.exec_driver_sql(begin)  # on a new connection
            yield db
            db.commit()

    @abstractmethod
    def wait_for_work(self) -> None:
        """Return when a job may have become ready, and within a second in any case."""

    @abstractmethod
    def scrub(self) -> None:
        """Clear the disk of erased rows, as far as the database allows."""

    def close(self) -> None:
        self._engine.dispose()

    def __str__(self) -> str:
        return self._engine.url.set(query={}).render_as_string(hide_password=True)


class Sqlite(Database):
    _begin_read = "BEGIN"
    _begin_write = "BEGIN IMMEDIATE"

    def __init__(self, path: Path) -> None:
        self.path = path
        arguments = {"timeout": LOCK_SECONDS, "isolation_level": None}
        url = make_url("sqlite://").set(database=str(path))
        super().__init__(url, connect_args=arguments)
        event.listen(self._engine, "connect", _configure_sqlite)

    def wait_for_work(self) -> None:
        time.sleep(POLL_SECONDS)

    def scrub(self) -> None:
        # The log still holds what was erased. Emptying it stops writers, so it does not wait out a long reader.
        with self._writing, closing(sqlite3.connect(self.path, timeout=0.2)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def copy_to(self, path: Path) -> None:
        path.touch(mode=0o600)
        with closing(sqlite3.connect(self.path)) as source, closing(sqlite3.connect(path)) as copy:
            source.backup(copy)


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")


class _Clock(FunctionElement[float]):
    type = Double()
    inherit_cache = True


@compiles(_Clock)
def _write_clock(_: _Clock, compiler: SQLCompiler, **_options: Any) -> str:
    if compiler.dialect.name == "sqlite":
        return "((julianday('now') - 2440587.5) * 86400)"
    return "date_part('epoch', statement_timestamp())"


NOW = _Clock()
"""The one clock that every process agrees on, in seconds since the epoch."""
_TELL_TIME = select(NOW)


def now(db: Connection) -> float:
    return db.execute(_TELL_TIME).scalar_one()


def wake_workers(db: Connection) -> None:
    """Takes effect when the transaction commits. Workers on SQLite look for themselves."""
    if not is_sqlite(db):
        db.exec_driver_sql(f"NOTIFY {WORK_CHANNEL}")


def ask_for_scrub(db: Connection) -> None:
    """Have the next `scrub` clear the disk of what this transaction erases. On SQLite it always does."""
    if not is_sqlite(db):
        db.execute(insert(scrubs))


def insert_new(db: Connection, table: Table, /, **values: Any) -> bool:
    """Insert a row unless its key is taken, and say whether it was new."""
    return db.execute(_insert_new(table, is_sqlite(db)), values).rowcount == 1


def upsert(db: Connection, table: Table, **values: Any) -> None:
    db.execute(_upsert(table, is_sqlite(db), tuple(values)), values)


def is_sqlite(db: Connection) -> bool:
    return db.dialect.name == "sqlite"


def _insert(table: Table, on_sqlite: bool) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if on_sqlite else postgresql.insert(table)


@cache
def _upsert(table: Table, on_sqlite: bool, names: tuple[str, ...]) -> Insert:
    statement = _insert(table, on_sqlite)
    changes = {name: statement.excluded[name] for name in names}
    return statement.on_conflict_do_update(index_elements=table.primary_key.columns, set_=changes)


@cache
def _insert_new(table: Table, on_sqlite: bool) -> Insert:
    return _insert(table, on_sqlite).on_conflict_do_nothing().execution_options(preserve_rowcount=True)
