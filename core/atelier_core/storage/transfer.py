"""Backing up and restoring. A backup is itself a data folder, so both are one copy between two installations."""

import shutil
import tempfile
from pathlib import Path

from pydantic import SecretStr
from sqlalchemy import Connection, func, insert, make_url, select
from sqlalchemy.exc import DBAPIError

from atelier_core.errors import RefusalError, UnavailableError
from atelier_core.settings import Settings
from atelier_core.storage.database import is_sqlite
from atelier_core.storage.files import IS_USED
from atelier_core.storage.opening import DATABASE_FILE, Storage, open_storage
from atelier_core.storage.tables import (
    communities,
    derived_files,
    files,
    jobs,
    metadata,
    outbox,
    scrubs,
    trash,
    workers,
)

ATTEMPTS = 5
ROWS_AT_ONCE = 2000


def back_up(settings: Settings, folder: Path) -> int:
    """Copy one moment of a running installation to a new folder, and count its jobs."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise RefusalError(f"{folder} is not empty; name a new folder for the backup.")
    # The database gets its name last, so that a backup that was cut short cannot be taken for a whole one.
    partial = folder / f"{DATABASE_FILE}.partial"
    with open_storage(settings) as source:
        if not source.database.read(_holds_data):
            raise RefusalError(f"{source.database} holds nothing to back up; check ATELIER_DATA_DIR.")
        try:
            with open_storage(_in_folder(settings, folder, partial)) as target:
                copied = _copy(source, target)
        except BaseException:
            for made in folder.glob("*"):  # the folder was empty, and must be again for another try
                shutil.rmtree(made) if made.is_dir() else made.unlink()
            raise
    partial.replace(folder / DATABASE_FILE)
    Path(f"{partial}.lock").unlink(missing_ok=True)
    return copied


def restore(settings: Settings, folder: Path) -> int:
    """Copy a backup into an installation that holds nothing yet, and count its jobs."""
    if not (folder / DATABASE_FILE).is_file():
        raise RefusalError(f"{folder} is not a whole backup: it has no {DATABASE_FILE}.")
    with tempfile.TemporaryDirectory() as scratch:
        database = Path(shutil.copyfile(folder / DATABASE_FILE, Path(scratch, DATABASE_FILE)))  # it may need migrating
        with open_storage(_in_folder(settings, folder, database)) as source, open_storage(settings) as target:
            target.database.read(_require_empty)
            return _copy(source, target)


def _in_folder(settings: Settings, folder: Path, database: Path) -> Settings:
    url = SecretStr(make_url("sqlite://").set(database=str(database)).render_as_string())
    return settings.model_copy(update={"data_dir": folder, "database_url": url, "s3_bucket": None})


def _copy(source: Storage, target: Storage) -> int:
    copied: set[str] = set()

    def copy_moment(db: Connection) -> int:
        wanted = set(db.scalars(select(files.c.blob).where(IS_USED)))
        for blob in wanted - copied:
            target.files.blobs.write(blob, source.files.blobs.read(blob))
            copied.add(blob)
        for blob in copied - wanted:
            target.files.blobs.delete(blob)
        return target.database.write(_copy_rows, db)

    for _ in range(ATTEMPTS):
        try:
            return source.database.read(copy_moment)
        except FileNotFoundError as error:  # collected since that moment, so a later one will not want it
            missing = error
        except (OSError, DBAPIError) as error:
            raise UnavailableError(f"The copy failed: {getattr(error, 'orig', error)}.") from error
    raise RefusalError(f"A file that a job needs is missing from the store: {missing.filename or missing}.")


def _copy_rows(target: Connection, source: Connection) -> int:
    _require_empty(target)
    for table in metadata.sorted_tables:
        if table in (scrubs, trash, workers):
            continue
        query = select(table)
        if table is files:
            query = query.where(IS_USED | files.c.key.in_(select(derived_files.c.source)))
        for rows in source.execute(query.execution_options(yield_per=ROWS_AT_ONCE)).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
    if not is_sqlite(target):
        for table in (jobs, outbox):
            sequence = func.pg_get_serial_sequence(table.name, "id")
            target.execute(select(func.setval(sequence, func.max(table.c.id))))
    return target.execute(select(func.count()).select_from(jobs)).scalar_one()


def _holds_data(db: Connection) -> bool:
    return db.execute(select(communities).limit(1)).first() is not None


def _require_empty(db: Connection) -> None:
    if _holds_data(db):
        raise RefusalError("This installation already holds data; restore into a new data folder or database.")
