"""Taking a request into the queue. Limits are checked in the transaction that inserts."""

from collections.abc import Collection
from dataclasses import asdict

from sqlalchemy import Connection, bindparam, exists, func, insert, select, update

from atelier_core.commands.base import Request
from atelier_core.commands.catalogue import dump_request
from atelier_core.commands.stylize import StyleSave
from atelier_core.community.rules import Rules
from atelier_core.errors import DuplicateError, RefusalError, TryLaterError
from atelier_core.queue import outbox
from atelier_core.queue.contributors import Part, credit
from atelier_core.queue.job import UNFINISHED, Job, Source, State, find_jobs, has_ended, is_in, to_job
from atelier_core.queue.lines import OWNED, owner, recount
from atelier_core.queue.turns import Spot, spots_of
from atelier_core.storage.database import NOW, insert_new, wake_workers
from atelier_core.storage.files import hold
from atelier_core.storage.tables import files, jobs, members

DAY_SECONDS = 24 * 3600
ACCEPT_SECONDS = 180
"""A job that is neither accepted nor withdrawn by then runs anyway: its bot may have died after showing a place."""

_IS_FREE = (jobs.c.state == State.FAILED) | ((jobs.c.state == State.CANCELLED) & jobs.c.started_at.is_(None))
_COUNTED_TODAY = select(jobs.c.created_at).where(OWNED, jobs.c.created_at > NOW - DAY_SECONDS, ~_IS_FREE)
_ROOM = select(
    exists().where(jobs.c.event == bindparam("event")),
    select(func.count()).where(OWNED, is_in(*UNFINISHED)).scalar_subquery(),
    _COUNTED_TODAY.order_by(jobs.c.created_at.desc()).offset(bindparam("last_allowed")).limit(1).scalar_subquery(),
)
_STORED = select(func.count()).where(files.c.key.in_(bindparam("keys")))
_INSERT = (
    insert(jobs).values(state=State.NEW, created_at=NOW, lease_until=NOW + bindparam("accept_seconds")).returning(jobs)
)


def submit(
    db: Connection,
    event: str,
    source: Source,
    request: Request,
    *,
    rules: Rules,
    longest_wait_seconds: float,
    posters: Collection[str] = (),
    parents: Collection[int] = (),
) -> tuple[Job, Spot]:
    """`posters` posted the request's new pictures, and `parents` are the jobs that it borrows anything from."""
    check_room(db, event, source, rules)
    references = request.references()
    is_stored = not references or db.scalar(_STORED, {"keys": list(references)}) == len(references)
    if not is_stored or (parents and len(find_jobs(db, jobs.c.id.in_(parents))) < len(set(parents))):
        raise RefusalError("That result has expired or been deleted.")
    insert_new(db, members, community=source.community, id=source.member)
    asked = {"event": event, "command": request.name, "request": dump_request(request), "effort": request.effort}
    job = to_job(db.execute(_INSERT, asdict(source) | asked | {"accept_seconds": ACCEPT_SECONDS}).one())
    recount(db, source.community, source.member)
    hold(db, job.id, references)
    posted = dict.fromkeys(posters, Part.STYLE if isinstance(request, StyleSave) else Part.PICTURE)
    parts = credit(db, job.id, {source.member: Part.WORDS} | posted, parents)
    if request.needs_faces:
        rules.check_photo_edit(source.member, {member for member, part in parts.items() if part is Part.PICTURE})

    spot = spots_of(db, source.community, source.member)[-1]
    # It is this job's own wait that counts, so that one community's backlog turns no other away.
    if (excess_seconds := spot.wait_seconds - longest_wait_seconds) > 0:
        raise TryLaterError("The queue is full; try again", job.created_at + max(60, excess_seconds))
    return job, spot


def check_room(db: Connection, event: str, source: Source, rules: Rules) -> None:
    """Refuse a repeated event, or a member who is blocked or at a limit."""
    rules.check_member(source.member)
    rules.check_not_paused()
    terms = {"event": event, "last_allowed": rules.jobs_per_day - 1}
    is_repeat, unfinished, oldest = db.execute(_ROOM, owner(source.community, source.member) | terms).one()
    if is_repeat:
        raise DuplicateError(event)
    if unfinished >= rules.jobs_at_once:
        raise RefusalError(
            f"You are at the limit of {rules.jobs_at_once} in the queue at once; try again when one has finished."
        )
    if oldest is not None:
        raise TryLaterError(f"You are at the limit of {rules.jobs_per_day} a day; try again", oldest + DAY_SECONDS)


def accept(db: Connection, job_id: int, status_receipt: str | None) -> None:
    """Let the job start, and record the message that shows its place if one is known to."""
    this = jobs.c.id == job_id
    db.execute(update(jobs).where(this, jobs.c.state == State.NEW).values(state=State.WAITING, lease_until=None))
    wake_workers(db)
    if status_receipt is None:
        return
    db.execute(update(jobs).where(this).values(status_receipt=status_receipt))
    outbox.record_post(db, job_id, outbox.Step.STATUS, status_receipt)
    if has_ended(db, job_id):  # it finished while its status was on the way
        outbox.send(db, job_id, outbox.Step.RETIRE)
