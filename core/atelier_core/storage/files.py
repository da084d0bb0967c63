"""Files named by their content's hash, and the collection of those that nothing uses."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, delete, exists, select, update

from atelier_core.storage.database import Database, insert_new, now, upsert
from atelier_core.storage.tables import derived_files, files, job_files

GRACE_SECONDS = 120
"""How long a file may wait for the row that will name it."""
COLLECTED_AT_ONCE = 200


class FileStore:
    def __init__(self, folder: Path, database: Database) -> None:
        self._folder = folder
        self._database = database

    def put(self, data: bytes) -> str:
        key = hashlib.sha256(data).hexdigest()
        # The row comes first: a collection of the same bytes has then either finished or will leave them alone.
        self._database.write(_announce, key)
        path = self._path(key)
        if not path.exists():
            path.parent.mkdir(mode=0o700, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, prefix=key, delete=False) as partial:
                partial.write(data)
                partial.flush()
                os.fsync(partial.fileno())
            Path(partial.name).replace(path)
        return key

    def get(self, key: str) -> bytes:
        return self._path(key).read_bytes()

    def _path(self, key: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{64}", key):
            raise FileNotFoundError(key)
        return self._folder / key[:2] / key

    def collect(self, grace_seconds: float = GRACE_SECONDS) -> None:
        while self._database.write(self._collect_some, grace_seconds):
            pass

    def _collect_some(self, db: Connection, grace_seconds: float) -> bool:
        due = select(files.c.key).where(files.c.maybe_unused, files.c.written_at <= now(db) - grace_seconds)
        keys = db.scalars(due.limit(COLLECTED_AT_ONCE)).all()
        db.execute(update(files).where(files.c.key.in_(keys)).values(maybe_unused=False))
        used = exists().where(job_files.c.key == files.c.key) | exists().where(derived_files.c.key == files.c.key)
        for key in db.scalars(select(files.c.key).where(files.c.key.in_(keys), ~used)).all():
            derived = delete(derived_files).where(derived_files.c.source == key).returning(derived_files.c.key)
            _suspect(db, db.scalars(derived).all())
            db.execute(delete(files).where(files.c.key == key))
            for path in self._path(key).parent.glob(f"{key}*"):  # with any write that a crash cut short
                path.unlink()
        return bool(keys)

    def derived(self, source: str, kind: str) -> bytes | None:
        query = select(derived_files.c.key).where(derived_files.c.source == source, derived_files.c.kind == kind)
        key = self._database.read(lambda db: db.scalar(query))
        return self.get(key) if key else None

    def put_derived(self, source: str, kind: str, data: bytes) -> None:
        """Keep what was worked out from `source` until `source` itself goes."""
        key = self.put(data)

        def link(db: Connection) -> None:
            if db.scalar(select(exists().where(files.c.key == source))):
                insert_new(db, derived_files, source=source, kind=kind, key=key)

        self._database.write(link)


def hold(db: Connection, job_id: int, keys: Iterable[str], *, is_preview: bool = False) -> None:
    for key in keys:
        insert_new(db, job_files, job_id=job_id, key=key, is_preview=is_preview)


def release(db: Connection, job_id: int, *, only_preview: bool = False) -> None:
    held: list[ColumnElement[bool]] = [job_files.c.job_id == job_id, *([job_files.c.is_preview] * only_preview)]
    _suspect(db, db.scalars(delete(job_files).where(*held).returning(job_files.c.key)).all())


def _announce(db: Connection, key: str) -> None:
    upsert(db, files, key=key, written_at=now(db), maybe_unused=True)


def _suspect(db: Connection, keys: Iterable[str]) -> None:
    db.execute(update(files).where(files.c.key.in_(keys)).values(maybe_unused=True))
