"""Open an installation's database and file store, creating or migrating them first."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from sqlalchemy import Connection, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from atelier_core.errors import RefusalError, UnavailableError
from atelier_core.settings import Settings
from atelier_core.storage.blobs import Blobs, Folder
from atelier_core.storage.database import Database, Sqlite
from atelier_core.storage.files import FileStore

log = logging.getLogger(__name__)

DATABASE_FILE = "atelier.db"
MIGRATIONS = "atelier_migrations:."
WRONG_URL = "ATELIER_DATABASE_URL must look like sqlite:////srv/atelier.db or postgresql://user:password@host/atelier."


@dataclass(frozen=True)
class Storage:
    database: Database
    files: FileStore


@contextmanager
def open_storage(settings: Settings) -> Iterator[Storage]:
    with closing(_database(settings)) as database:
        try:
            _prepare(database)
            blobs = _blobs(settings)
        except DBAPIError as error:
            cause = str(error.orig).partition("\n")[0].rstrip(".")
            raise UnavailableError(f"The database {database} cannot be opened: {cause}.") from error
        except OSError as error:
            raise UnavailableError(f"Atelier's data cannot be opened: {error}.") from error
        yield Storage(database, FileStore(blobs, database))


def _database(settings: Settings) -> Database:
    if not settings.database_url:
        return Sqlite(settings.data_dir / DATABASE_FILE)
    try:
        url = make_url(settings.database_url.get_secret_value())
    except ArgumentError, ValueError:
        raise RefusalError(WRONG_URL) from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        _require("psycopg", "PostgreSQL")
        from atelier_core.storage.postgres import Postgres

        return Postgres(url)
    if url.get_backend_name() != "sqlite" or not url.database or url.database == ":memory:":
        raise RefusalError(WRONG_URL)
    return Sqlite(Path(url.database).expanduser())


def _blobs(settings: Settings) -> Blobs:
    if settings.s3_bucket:
        _require("boto3", "S3")
        from atelier_core.storage.s3 import Bucket

        return Bucket(settings)
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Folder(settings.data_dir / "files")


def _require(module: str, service: str) -> None:
    if find_spec(module) is None:
        raise RefusalError(f'{service} needs Atelier\'s cluster extra: pip install ".[cluster]" in its folder.')


def _prepare(database: Database) -> None:
    if not isinstance(database, Sqlite):
        _migrate(database)
        return
    database.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Processes start together, and SQLite refuses, without waiting, to turn on WAL while another connects.
    with FileLock(f"{database.path}.lock", mode=0o600):
        if not database.path.exists():
            database.path.touch(mode=0o600)
        _migrate(database)


def _migrate(database: Database) -> None:
    database.connect()
    config = Config()
    config.set_main_option("script_location", MIGRATIONS)
    newest_first = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    current = database.read(lambda db: MigrationContext.configure(db).get_current_revision())
    if current == newest_first[0]:
        return
    if current and current not in newest_first:
        raise RefusalError("The database was written by a newer Atelier; upgrade Atelier to open it.")
    if current and isinstance(database, Sqlite):
        copy = Path(f"{database.path}.format-{current}")
        database.copy_to(copy)
        log.warning("Upgrading the database; the old one is kept as %s until you delete it", copy)

    def upgrade(db: Connection) -> None:
        config.attributes["connection"] = db
        command.upgrade(config, "head")

    database.write(upgrade)
