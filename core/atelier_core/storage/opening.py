"""Open an installation's data, creating or migrating it first."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script.revision import ResolutionError
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from atelier_core.errors import RefusalError
from atelier_core.settings import Settings
from atelier_core.storage.database import Database, database_url
from atelier_core.storage.files import FileStore


@dataclass(frozen=True)
class Storage:
    database: Database
    files: FileStore


@contextmanager
def open_storage(settings: Settings) -> Iterator[Storage]:
    url = database_url(settings)
    database_file, folder = Path(url.database or ""), settings.data_dir / "files"
    with closing(Database(url)) as database:
        try:
            for private in (settings.data_dir, folder, database_file.parent):
                private.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Processes start together, and SQLite refuses, without waiting, to turn on WAL while another connects.
            with FileLock(f"{database_file}.lock"):
                if not database_file.exists():
                    database_file.touch(mode=0o600)
                database.write(migrate)
        except OSError as error:
            raise RefusalError(f"Atelier cannot write to {error.filename}; change ATELIER_DATA_DIR.") from error
        except DatabaseError as error:
            raise RefusalError(f"The database {database_file} cannot be opened: {error.orig}.") from error
        yield Storage(database, FileStore(folder, database))


def migrate(db: Connection) -> None:
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", "atelier_migrations:.")
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        if isinstance(error.__cause__, ResolutionError):
            raise RefusalError("The database was written by a newer Atelier; upgrade Atelier to open it.") from None
        raise
