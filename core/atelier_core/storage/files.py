"""Files keyed by their content's hash, and the collection of those that nothing uses.

A file's blob is named by its key and a random suffix. Bytes that are uploaded again while being collected get a new
blob, so collection never has to hold a lock while it deletes.
"""

import hashlib
import secrets
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, delete, exists, func, select, true, update

from atelier_core.storage.blobs import Blobs
from atelier_core.storage.database import Database, insert_new, now, upsert
from atelier_core.storage.tables import derived_files, files, job_files, trash

GRACE_SECONDS = 120
"""How long a file may wait for the row that will name it."""
COLLECTED_AT_ONCE = 100
IS_USED = exists().where(job_files.c.key == files.c.key) | exists().where(derived_files.c.key == files.c.key)
_BLOB = select(files.c.blob).where(files.c.key == bindparam("key"))


class FileStore:
    def __init__(self, blobs: Blobs, database: Database) -> None:
        self.blobs = blobs
        self._database = database

    def put(self, data: bytes) -> str:
        key = hashlib.sha256(data).hexdigest()
        # The row comes first, so that no blob is ever left without a record.
        blob, is_known = self._database.write(_announce, key, len(data))
        if not (is_known and self.blobs.has(blob, len(data))):
            self.blobs.write(blob, data)
        if self._database.read(_blob_of, key) == blob:
            return key
        self._database.write(insert_new, trash, blob=blob)  # this process was frozen for longer than the grace
        return self.put(data)

    def get(self, key: str) -> bytes:
        if blob := key.isalnum() and self._database.read(_blob_of, key):
            return self.blobs.read(blob)
        raise FileNotFoundError(key)

    def collect(self, grace_seconds: float = GRACE_SECONDS) -> None:
        while self._database.write(_discard_some, grace_seconds):
            pass
        while discarded := self._database.read(_some_trash):
            for blob in discarded:
                self.blobs.delete(blob)
            self._database.write(_clear_trash, discarded)

    def derived(self, source: str, kind: str) -> bytes | None:
        query = select(derived_files.c.key).where(derived_files.c.source == source, derived_files.c.kind == kind)
        key = self._database.read(lambda db: db.scalar(query))
        return self.get(key) if key else None

    def put_derived(self, source: str, kind: str, data: bytes) -> None:
        """Keep what was worked out from `source` until `source` itself goes."""
        key = self.put(data)

        def link(db: Connection) -> None:
            if _blob_of(db, source):
                _suspect(db, db.scalars(select(derived_files.c.key).where(derived_files.c.source == source)).all())
                upsert(db, derived_files, source=source, kind=kind, key=key)

        self._database.write(link)


def hold(db: Connection, job_id: int, keys: Iterable[str], *, is_preview: bool = False) -> None:
    for key in keys:
        insert_new(db, job_files, job_id=job_id, key=key, is_preview=is_preview)


def release(db: Connection, job_id: int, *, only_preview: bool = False) -> None:
    held = delete(job_files).where(job_files.c.job_id == job_id).returning(job_files.c.key)
    _suspect(db, db.scalars(held.where(job_files.c.is_preview) if only_preview else held).all())


def stored_bytes(db: Connection, *, only_used: bool = False) -> int:
    total = select(func.coalesce(func.sum(files.c.size), 0))
    return int(db.execute(total.where(~files.c.maybe_unused | IS_USED) if only_used else total).scalar_one())


def _blob_of(db: Connection, key: str) -> str | None:
    return db.scalars(_BLOB, {"key": key}).first()


def _announce(db: Connection, key: str, size: int) -> tuple[str, bool]:
    known = _blob_of(db, key)
    blob = known or f"{key}-{secrets.token_hex(4)}"
    upsert(db, files, key=key, blob=blob, size=size, written_at=now(db), maybe_unused=True)
    return blob, known is not None


def _suspect(db: Connection, keys: Iterable[str]) -> None:
    db.execute(update(files).where(files.c.key.in_(keys)).values(maybe_unused=True))


def _discard_some(db: Connection, grace_seconds: float) -> bool:
    due = select(files.c.key).where(files.c.maybe_unused == true(), files.c.written_at <= now(db) - grace_seconds)
    keys = db.scalars(due.limit(COLLECTED_AT_ONCE)).all()
    db.execute(update(files).where(files.c.key.in_(keys)).values(maybe_unused=False))
    for key, blob in db.execute(select(files.c.key, files.c.blob).where(files.c.key.in_(keys), ~IS_USED)).all():
        derived = delete(derived_files).where(derived_files.c.source == key).returning(derived_files.c.key)
        _suspect(db, db.scalars(derived).all())
        db.execute(delete(files).where(files.c.key == key))
        insert_new(db, trash, blob=blob)
    return bool(keys)


def _some_trash(db: Connection) -> list[str]:
    return list(db.scalars(select(trash.c.blob).limit(COLLECTED_AT_ONCE)))


def _clear_trash(db: Connection, blobs: list[str]) -> None:
    db.execute(delete(trash).where(trash.c.blob.in_(blobs)))
