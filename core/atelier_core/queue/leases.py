"""The worker's side of the queue. Every write is fenced on its claim, so a stalled worker harms nothing."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, exists, select, update

from atelier_core.commands.stylize import StyleSave
from atelier_core.errors import LeaseLostError
from atelier_core.queue import outbox
from atelier_core.queue.endings import end
from atelier_core.queue.job import Job, Outcome, State, StoredFile, find_jobs
from atelier_core.queue.tallies import paces
from atelier_core.queue.turns import in_turn_order, recount, take_turn
from atelier_core.storage.database import now, wake_workers
from atelier_core.storage.files import hold, release
from atelier_core.storage.tables import jobs, members

MAX_CRASHES = 3
CRASHED = "This job stopped the worker each time it ran; try a smaller size or other pictures."
BACK_IN_LINE = {"state": State.WAITING, "lease_until": None, "progress": 0}


@dataclass(frozen=True)
class Lease:
    job: Job
    claim: int
    crashes: int


def has_work(db: Connection, within_seconds: float | None = None) -> bool:
    """A look that takes no lock, for an idle worker to repeat."""
    return _next_job(db, within_seconds) is not None or bool(db.scalar(select(exists().where(_expired(now(db))))))


def claim(db: Connection, lease_seconds: float, within_seconds: float | None = None) -> Lease | None:
    """Take the job whose turn it is or, with `within_seconds`, the first that is quick and has never crashed."""
    moment = now(db)
    _recover(db, moment)
    job_id = _next_job(db, within_seconds)
    if job_id is None:
        return None
    started = {"state": State.RUNNING, "started_at": moment, "lease_until": moment + lease_seconds}
    taking = update(jobs).where(jobs.c.id == job_id).values(**started, claim=jobs.c.claim + 1)
    number, crashes = db.execute(taking.returning(jobs.c.claim, jobs.c.crashes)).one()
    (job,) = find_jobs(db, jobs.c.id == job_id)
    take_turn(db, job.source.community, job.source.member)
    recount(db, job.source.community, job.source.member)
    return Lease(job, number, crashes)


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
    _rejoin(db, lease.job.id)


def retry(db: Connection, job_id: int) -> bool:
    """Put a failed job back in the queue, unless its files are gone."""
    failed = (jobs.c.id == job_id, jobs.c.state == State.FAILED, jobs.c.request.is_not(None), ~jobs.c.expired)
    # A style whose saving failed has given up its name, so it has to be saved again.
    again = update(jobs).where(*failed, jobs.c.command != StyleSave.name)
    if not db.execute(again.values(**BACK_IN_LINE, crashes=0, failure=None, finished_at=None)).rowcount:
        return False
    outbox.withdraw(db, job_id)
    _rejoin(db, job_id)
    return True


def _rejoin(db: Connection, job_id: int) -> None:
    recount(db, *db.execute(select(jobs.c.community, jobs.c.member).where(jobs.c.id == job_id)).one())
    wake_workers(db)


def _next_job(db: Connection, within_seconds: float | None) -> int | None:
    busy = set(db.execute(select(jobs.c.community, jobs.c.member).where(jobs.c.state == State.RUNNING)))
    heads = in_turn_order(jobs.c.id, jobs.c.community, jobs.c.member).join(jobs, jobs.c.id == members.c.first_job)
    ready = heads.where(jobs.c.state + "" == State.WAITING)  # not by its index, which would read every waiting job
    if within_seconds is not None:
        seconds = jobs.c.effort * case(paces(db), value=jobs.c.command)
        ready = ready.where(seconds <= within_seconds, jobs.c.crashes == 0)
    first_in_line = db.execute(ready.limit(len(busy) + 1)).all()
    return next((row.id for row in first_in_line if (row.community, row.member) not in busy), None)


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
        _rejoin(db, row.id)
        if crashes >= MAX_CRASHES:
            db.execute(this.values(failure=CRASHED))
            end(db, row.id, State.FAILED)
