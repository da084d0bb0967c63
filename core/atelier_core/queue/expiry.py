"""Letting old jobs' files go. The job's row stays, so that its posts can still be deleted."""

from sqlalchemy import Connection, exists, false, select, update

from atelier_core.storage.database import now
from atelier_core.storage.files import release, stored_bytes
from atelier_core.storage.opening import Storage
from atelier_core.storage.tables import jobs, outbox, styles

EXPIRED_AT_ONCE = 20


def tidy(storage: Storage, keep_seconds: float, ceiling_bytes: float) -> bool:
    """Expire what is old, and then the oldest until the rest fits. Say whether there is room for new uploads."""
    database = storage.database
    while database.write(expire_some, keep_seconds):
        pass
    while database.read(stored_bytes, only_used=True) > 0.9 * ceiling_bytes and database.write(expire_some, 0):
        pass
    storage.files.collect()
    database.scrub()
    return database.read(stored_bytes) < ceiling_bytes


def expire_some(db: Connection, age_seconds: float) -> bool:
    """A saved style never expires, and neither does a result that is still on its way."""
    kept = exists().where(styles.c.job_id == jobs.c.id) | exists().where(outbox.c.job_id == jobs.c.id)
    old = select(jobs.c.id).where(jobs.c.expired == false(), jobs.c.finished_at <= now(db) - age_seconds, ~kept)
    job_ids = db.scalars(old.order_by(jobs.c.finished_at).limit(EXPIRED_AT_ONCE)).all()
    db.execute(update(jobs).where(jobs.c.id.in_(job_ids)).values(expired=True))
    for job_id in job_ids:
        release(db, job_id)
    return bool(job_ids)
