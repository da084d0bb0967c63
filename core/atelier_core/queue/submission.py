"""Taking a request into the queue. Limits are checked in the transaction that inserts."""

from collections.abc import Collection
from dataclasses import asdict

from sqlalchemy import Connection, exists, func, insert, select, update

from atelier_core.commands.base import Request
from atelier_core.commands.catalogue import dump_request
from atelier_core.commands.stylize import StyleSave
from atelier_core.community.rules import Rules
from atelier_core.errors import DuplicateError, RefusalError, TryLaterError
from atelier_core.queue import outbox
from atelier_core.queue.contributors import Part, credit
from atelier_core.queue.job import UNFINISHED, Job, Source, State, find_jobs, has_ended
from atelier_core.queue.turns import Outlook, Spot, recount
from atelier_core.storage.database import insert_new, now, wake_workers
from atelier_core.storage.files import hold
from atelier_core.storage.tables import files, jobs, members

DAY_SECONDS = 24 * 3600
ACCEPT_SECONDS = 180
"""A job that is neither accepted nor withdrawn by then runs anyway: its bot may have died after showing a place."""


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
    is_stored = len(db.scalars(select(files.c.key).where(files.c.key.in_(references))).all()) == len(references)
    if not is_stored or (parents and len(find_jobs(db, jobs.c.id.in_(parents))) < len(set(parents))):
        raise RefusalError("That result has expired or been deleted.")
    moment = now(db)
    insert_new(db, members, community=source.community, id=source.member)
    row = insert(jobs).values(
        **asdict(source),
        event=event,
        command=request.name,
        request=dump_request(request),
        effort=request.effort,
        state=State.NEW,
        created_at=moment,
        lease_until=moment + ACCEPT_SECONDS,
    )
    job_id = db.execute(row.returning(jobs.c.id)).scalar_one()
    recount(db, source.community, source.member)
    hold(db, job_id, references)
    posted = dict.fromkeys(posters, Part.STYLE if isinstance(request, StyleSave) else Part.PICTURE)
    parts = credit(db, job_id, {source.member: Part.WORDS} | posted, parents)
    if request.needs_faces:
        rules.check_photo_edit(source.member, {member for member, part in parts.items() if part is Part.PICTURE})

    spot = Outlook(db).spots_of(source.community, source.member)[-1]
    # It is this job's own wait that counts, so that one community's backlog turns no other away.
    if (excess_seconds := spot.wait_seconds - longest_wait_seconds) > 0:
        raise TryLaterError("The queue is full; try again", moment + max(60, excess_seconds))
    return find_jobs(db, jobs.c.id == job_id)[0], spot


def check_room(db: Connection, event: str, source: Source, rules: Rules) -> None:
    """Refuse a repeated event, or a member who is blocked or at a limit."""
    rules.check_member(source.member)
    rules.check_not_paused()
    if db.scalar(select(exists().where(jobs.c.event == event))):
        raise DuplicateError(event)
    theirs = (jobs.c.community == source.community, jobs.c.member == source.member)
    unfinished = db.execute(select(func.count()).where(*theirs, jobs.c.state.in_(UNFINISHED))).scalar_one()
    if unfinished >= rules.jobs_at_once:
        raise RefusalError(
            f"You are at the limit of {rules.jobs_at_once} in the queue at once; try again when one has finished."
        )
    free = (jobs.c.state == State.FAILED) | ((jobs.c.state == State.CANCELLED) & jobs.c.started_at.is_(None))
    counted = select(jobs.c.created_at).where(*theirs, jobs.c.created_at > now(db) - DAY_SECONDS, ~free)
    oldest = db.scalar(counted.order_by(jobs.c.created_at.desc()).offset(rules.jobs_per_day - 1).limit(1))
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
