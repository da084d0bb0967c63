"""The worker's side of the queue. Every write is fenced on its claim, so a stalled worker harms nothing."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, select, update

from atelier_core.errors import LeaseLostError
from atelier_core.queue.endings import end
from atelier_core.queue.job import Job, Outcome, State, StoredFile, find_jobs
from atelier_core.queue.turns import in_turn_order, take_turn
from atelier_core.storage.database import now
from atelier_core.storage.files import hold, release
from atelier_core.storage.tables import jobs

MAX_CRASHES = 3
CRASHED = "This job stopped the worker each time it ran; try a smaller size or other pictures."
BACK_IN_LINE = {"state": State.WAITING, "lease_until": None, "progress": 0}


@dataclass(frozen=True)
class Lease:
    job: Job
    claim: int


def has_work(db: Connection) -> bool:
    """A look that takes no lock, for an idle worker to repeat."""
    return bool(db.scalar(select(exists().where((jobs.c.state == State.WAITING) | _expired(now(db))))))


def claim(db: Connection, lease_seconds: float) -> Lease | None:
    moment = now(db)
    _recover(db, moment)
    other = jobs.alias()
    same_owner = (other.c.community == jobs.c.community, other.c.member == jobs.c.member)
    owner_is_busy = exists().where(*same_owner, other.c.state == State.RUNNING)
    ready = in_turn_order(jobs.c.id, jobs.c.claim).where(jobs.c.state == State.WAITING, ~owner_is_busy)
    row = db.execute(ready.limit(1)).first()
    if row is None:
        return None
    started = {"state": State.RUNNING, "claim": row.claim + 1, "started_at": moment}
    db.execute(update(jobs).where(jobs.c.id == row.id).values(**started, lease_until=moment + lease_seconds))
    (job,) = find_jobs(db, jobs.c.id == row.id)
    take_turn(db, job.source.community, job.source.member)
    return Lease(job, row.claim + 1)


def renew(db: Connection, lease: Lease, lease_seconds: float, progress: float) -> None:
    """Raises LeaseLostError once the job is cancelled, which is how its worker learns of that."""
    _fenced(db, lease, lease_until=now(db) + lease_seconds, progress=progress)


def show_preview(db: Connection, lease: Lease, preview: StoredFile, progress: float) -> None:
    _fenced(db, lease, preview=preview.model_dump(), progress=progress)
    release(db, lease.job.id, only_preview=True)
    hold(db, lease.job.id, [preview.key], is_preview=True)


def finish(db: Connection, lease: Lease, outcome: Outcome) -> None:
    _fenced(db, lease, outcome=outcome.model_dump(mode="json"), progress=1)
    hold(db, lease.job.id, outcome.references())
    end(db, lease.job.id, State.DONE)


def fail(db: Connection, lease: Lease, reason: str) -> None:
    _fenced(db, lease, failure=reason)
    end(db, lease.job.id, State.FAILED)


def hand_back(db: Connection, lease: Lease) -> None:
    """Return the job to the queue, which is not held against it."""
    _fenced(db, lease, **BACK_IN_LINE)


def _fenced(db: Connection, lease: Lease, **values: Any) -> None:
    owned = (jobs.c.id == lease.job.id, jobs.c.claim == lease.claim, jobs.c.state == State.RUNNING)
    if not db.execute(update(jobs).where(*owned).values(values)).rowcount:
        raise LeaseLostError(lease.job.id)


def _expired(moment: float) -> ColumnElement[bool]:
    return jobs.c.state.in_((State.NEW, State.RUNNING)) & (jobs.c.lease_until < moment)


def _recover(db: Connection, moment: float) -> None:
    for row in db.execute(select(jobs.c.id, jobs.c.state, jobs.c.crashes).where(_expired(moment))).all():
        crashes = row.crashes + (row.state == State.RUNNING)
        this = update(jobs).where(jobs.c.id == row.id)
        db.execute(this.values(**BACK_IN_LINE, crashes=crashes))
        if crashes >= MAX_CRASHES:
            db.execute(this.values(failure=CRASHED))
            end(db, row.id, State.FAILED)
