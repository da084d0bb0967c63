"""The worker's side of the queue. Every write is fenced on its claim, so a stalled worker harms nothing."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Update, bindparam, select, update

from atelier_core.commands.stylize import StyleSave
from atelier_core.errors import LeaseLostError
from atelier_core.queue import outbox
from atelier_core.queue.endings import end
from atelier_core.queue.job import Job, Outcome, State, StoredFile, is_in, to_job
from atelier_core.queue.lines import NEXT, NEXT_QUICK, recount, take_turn
from atelier_core.storage.database import NOW, wake_workers
from atelier_core.storage.files import hold, release
from atelier_core.storage.tables import jobs

MAX_CRASHES = 3
CRASHED = "This job stopped the worker each time it ran; try a smaller size or other pictures."
BACK_IN_LINE: dict[str, Any] = {"state": State.WAITING, "lease_until": None, "progress": 0}

_LAPSED = select(*jobs.c["id", "state", "crashes"]).where(is_in(State.NEW, State.RUNNING), jobs.c.lease_until < NOW)
_START = (
    update(jobs)
    .where(~_LAPSED.correlate(None).exists())  # such a job may be next, once it is back in line
    .values(state=State.RUNNING, started_at=NOW, lease_until=NOW + bindparam("seconds"), claim=jobs.c.claim + 1)
    .returning(jobs)
)
_START_NEXT, _START_QUICK = (_START.where(jobs.c.id == each.scalar_subquery()) for each in (NEXT, NEXT_QUICK))
_HELD = update(jobs).where(
    jobs.c.id == bindparam("job_id"), jobs.c.claim == bindparam("held_claim"), jobs.c.state == State.RUNNING
)
_EXTEND = _HELD.values(lease_until=NOW + bindparam("seconds"))


@dataclass(frozen=True)
class Lease:
    job: Job
    claim: int
    crashes: int


def has_work(db: Connection, within_seconds: float | None = None) -> bool:
    """A look that takes no lock, for an idle worker to repeat."""
    job_id = db.scalar(NEXT if within_seconds is None else NEXT_QUICK, {"within_seconds": within_seconds})
    return job_id is not None or bool(db.execute(_LAPSED).all())


def claim(db: Connection, lease_seconds: float, within_seconds: float | None = None) -> Lease | None:
    """Take the job whose turn it is or, with `within_seconds`, the first that is quick and has never crashed."""
    start = _START_NEXT if within_seconds is None else _START_QUICK
    while not (row := db.execute(start, {"seconds": lease_seconds, "within_seconds": within_seconds}).first()):
        if not _recover(db):
            return None
    take_turn(db, row.community, row.member)
    return Lease(to_job(row), row.claim, row.crashes)


def renew(db: Connection, lease: Lease, lease_seconds: float, progress: float) -> None:
    """Raises LeaseLostError once the job is cancelled, which is how its worker learns of that."""
    _fenced(db, lease, _EXTEND, seconds=lease_seconds, progress=progress)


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


def hand_back_blameless(db: Connection, lease: Lease) -> None:
    """For a worker that is alive to say so. If an outage outlasted the lease, the crash counted is taken back."""
    try:
        hand_back(db, lease)
    except LeaseLostError:
        blamed = (jobs.c.id == lease.job.id, jobs.c.crashes > lease.crashes)
        db.execute(update(jobs).where(*blamed).values(crashes=jobs.c.crashes - 1))


def retry(db: Connection, job_id: int) -> bool:
    """Put a failed job back in the queue, unless its files are gone."""
    failed = (jobs.c.id == job_id, jobs.c.state == State.FAILED, jobs.c.request.is_not(None), ~jobs.c.expired)
    # A style whose saving failed has given up its name, so it has to be saved again.
    again = update(jobs).where(*failed, jobs.c.command != StyleSave.name)
    if not db.execute(again.values(**BACK_IN_LINE, crashes=0, failure=None, finished_at=None)).rowcount:
        return False
    outbox.withdraw(db, job_id)
    outbox.remove_posts(db, job_id, [outbox.Step.RESULT])
    _rejoin(db, job_id)
    return True


def _rejoin(db: Connection, job_id: int) -> None:
    recount(db, *db.execute(select(jobs.c.community, jobs.c.member).where(jobs.c.id == job_id)).one())
    wake_workers(db)


def _fenced(db: Connection, lease: Lease, change: Update = _HELD, **values: Any) -> None:
    if not db.execute(change, {"job_id": lease.job.id, "held_claim": lease.claim, **values}).rowcount:
        raise LeaseLostError(lease.job.id)


def _recover(db: Connection) -> bool:
    """Say whether any lease had run out."""
    lapsed = db.execute(_LAPSED).all()
    for row in lapsed:
        crashes = row.crashes + (row.state == State.RUNNING)
        this = update(jobs).where(jobs.c.id == row.id)
        db.execute(this.values(**BACK_IN_LINE, crashes=crashes))
        _rejoin(db, row.id)
        if crashes >= MAX_CRASHES:
            db.execute(this.values(failure=CRASHED))
            end(db, row.id, State.FAILED)
    return bool(lapsed)
