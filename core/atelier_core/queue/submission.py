"""Taking a request into the queue. Limits are checked in the transaction that inserts."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, exists, func, insert, select, update

from atelier_core.commands.base import Request
from atelier_core.commands.catalogue import dump_request
from atelier_core.commands.stylize import StyleSave
from atelier_core.community.rules import Rules
from atelier_core.errors import DuplicateError, RefusalError, TryLaterError
from atelier_core.queue import outbox
from atelier_core.queue.contributors import Part, credit
from atelier_core.queue.job import UNFINISHED, Job, Source, State, find_jobs, is_in
from atelier_core.queue.lines import OWNED, OWNER, owner, recount
from atelier_core.queue.turns import Spot, spots_of
from atelier_core.storage.database import NOW, insert_new, wake_workers
from atelier_core.storage.files import hold
from atelier_core.storage.tables import files, jobs, members

DAY_SECONDS = 24 * 3600
ACCEPT_SECONDS = 180
"""A job that is neither accepted nor withdrawn by then runs anyway: its bot may have died after showing a place."""

_IS_FREE = (jobs.c.state == State.FAILED) | ((jobs.c.state == State.CANCELLED) & jobs.c.started_at.is_(None))
_IS_TODAYS = OWNED & (jobs.c.created_at > NOW - DAY_SECONDS)
_COUNTED_TODAY = select(jobs.c.created_at).where(_IS_TODAYS, ~_IS_FREE).order_by(jobs.c.created_at.desc())
_ROOM = select(
    exists().where(jobs.c.event == bindparam("event")),
    exists().where(OWNER),
    select(func.count()).where(OWNED, is_in(*UNFINISHED)).scalar_subquery(),
    select(func.count()).where(_IS_TODAYS).scalar_subquery(),  # the index alone can tell, with the free ones left in
)
_STORED = select(func.count()).where(files.c.key.in_(bindparam("keys")))
_INSERT = (
    insert(jobs)
    .values(state=State.NEW, created_at=NOW, lease_until=NOW + bindparam("accept_seconds"))
    .returning(jobs.c.id, jobs.c.created_at)
)
_THIS = update(jobs).where(jobs.c.id == bindparam("job_id"))
_RELEASE = _THIS.where(jobs.c.state == State.NEW).values(state=State.WAITING, lease_until=None)
_RECORD_STATUS = _THIS.returning(jobs.c.state)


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
    is_known = check_room(db, event, source, rules)
    references = request.references()
    is_stored = not references or db.scalar(_STORED, {"keys": list(references)}) == len(references)
    if not is_stored or (parents and len(find_jobs(db, jobs.c.id.in_(parents))) < len(set(parents))):
        raise RefusalError("That result has expired or been deleted.")
    if not is_known:
        insert_new(db, members, community=source.community, id=source.member)
    asked = {"event": event, "command": request.name, "request": dump_request(request), "effort": request.effort}
    job_id, created_at = db.execute(_INSERT, vars(source) | asked | {"accept_seconds": ACCEPT_SECONDS}).one()
    job = Job(job_id, source, request, State.NEW, created_at)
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


def check_room(db: Connection, event: str, source: Source, rules: Rules) -> bool:
    """Refuse a repeated event, or a member who is blocked or at a limit. Say whether the member has a row yet."""
    rules.check_member(source.member)
    rules.check_not_paused()
    whose = owner(source.community, source.member)
    is_repeat, is_known, unfinished, today = db.execute(_ROOM, whose | {"event": event}).one()
    if is_repeat:
        raise DuplicateError(event)
    if unfinished >= rules.jobs_at_once:
        raise RefusalError(
            f"You are at the limit of {rules.jobs_at_once} in the queue at once; try again when one has finished."
        )
    if today >= rules.jobs_per_day and (oldest := db.scalar(_COUNTED_TODAY.offset(rules.jobs_per_day - 1), whose)):
        raise TryLaterError(f"You are at the limit of {rules.jobs_per_day} a day; try again", oldest + DAY_SECONDS)
    return bool(is_known)


def accept(db: Connection, job_id: int, status_receipt: str | None) -> None:
    """Let the job start, and record the message that shows its place if one is known to."""
    db.execute(_RELEASE, {"job_id": job_id})
    wake_workers(db)
    if status_receipt is None:
        return
    state = db.scalar(_RECORD_STATUS, {"job_id": job_id, "status_receipt": status_receipt})
    outbox.record_post(db, job_id, outbox.Step.STATUS, status_receipt)
    if state not in UNFINISHED:  # it finished while its status was on the way
        outbox.send(db, job_id, outbox.Step.RETIRE)
