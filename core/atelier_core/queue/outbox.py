"""What the platforms are still owed: one row per call, in order within a job, kept until it has been made."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, exists, insert, select, update

from atelier_core.errors import LeaseLostError
from atelier_core.storage.database import NOW, insert_new, now
from atelier_core.storage.tables import asks, jobs, outbox, posts

LONGEST_BACKOFF_SECONDS = 300
LIGHTER_TRIES = 5
FIRST_KNOCK_SECONDS = 3
SHUT_OUT_SECONDS = 24 * 3600
"""How long a call waits for Atelier to be let back into its channel."""


class Step(StrEnum):
    STATUS = "status"  # these three are recorded as posted, but never owed: late progress is of no use
    PREVIEW = "preview"
    UPLOAD = "upload"  # another step's files, where they are a post of their own
    RESULT = "result"
    RETIRE = "retire"  # the status message has done its work
    SHARE = "share"
    REPORT = "report"  # its subject is the member who reports
    NOTICE = "notice"  # tells the moderators who made a reported result that is gone; its subject is the reporter
    REMOVE = "remove"  # its subject is a receipt


@dataclass(frozen=True)
class Parcel:
    id: int
    job_id: int
    channel: str
    step: Step
    subject: str | None
    attempts: int
    lighter: int
    """How many times the platform has refused its files as too large."""
    is_taken_over: bool
    """The last try never ended: its bot died, or has stalled and may yet finish."""


_earlier = outbox.alias()
_DUE = (
    select(outbox, jobs.c.channel)
    .join(jobs)
    .where(jobs.c.platform == bindparam("platform"), outbox.c.due_at <= NOW, jobs.c.channel.not_in(bindparam("busy")))
    .where(~exists().where(_earlier.c.job_id == outbox.c.job_id, _earlier.c.id < outbox.c.id))
    # Of a channel's rows the last one here is kept: the oldest result, or else the oldest.
    .order_by(outbox.c.step == Step.RESULT, outbox.c.id.desc())
)


def send(db: Connection, job_id: int, step: Step, subject: str | None = None) -> None:
    db.execute(insert(outbox).values(job_id=job_id, step=step, subject=subject, created_at=NOW, due_at=NOW))


def send_once(db: Connection, job_id: int, step: Step, member: str) -> bool:
    """Send unless this member has asked for the same before."""
    if is_new := insert_new(db, asks, job_id=job_id, step=step, member=member):
        send(db, job_id, step, member)
    return is_new


def askers(db: Connection, job_id: int, step: Step) -> list[str]:
    return list(db.scalars(select(asks.c.member).where(asks.c.job_id == job_id, asks.c.step == step)))


def due(db: Connection, platform: str, busy_channels: Collection[str]) -> list[Parcel]:
    """At most one parcel for each channel, so that a slow or broken channel holds up no other."""
    rows = db.execute(_DUE, {"platform": platform, "busy": list(busy_channels)})
    return [_to_parcel(row) for row in {row.channel: row for row in rows}.values()]


def take(db: Connection, platform: str, busy_channels: Collection[str], lease_seconds: float) -> list[Parcel]:
    parcels = due(db, platform, busy_channels)
    taken = update(outbox).where(outbox.c.id.in_([parcel.id for parcel in parcels]))
    db.execute(taken.values(attempts=outbox.c.attempts + 1, due_at=NOW + lease_seconds, is_in_hand=True))
    return parcels


def renew(db: Connection, parcel: Parcel, lease_seconds: float) -> bool:
    """Say whether it is still owed, and still this bot's to send."""
    return bool(db.execute(update(outbox).where(_still_held(parcel)).values(due_at=NOW + lease_seconds)).rowcount)


def postpone(db: Connection, parcel: Parcel, seconds: float) -> None:
    db.execute(update(outbox).where(_still_held(parcel)).values(due_at=NOW + seconds, is_in_hand=False))


def retry_later(db: Connection, parcel: Parcel) -> None:
    postpone(db, parcel, min(LONGEST_BACKOFF_SECONDS, 2 ** min(parcel.attempts - 1, 10)))


def retry_if_let_back(db: Connection, parcel: Parcel) -> None:
    """For a channel that refuses Atelier. Tries thin out fast: Discord blocks an address that earns many refusals."""
    owed_since = db.scalar(select(outbox.c.created_at).where(outbox.c.id == parcel.id))
    if owed_since is not None and (waited := now(db) - owed_since) < SHUT_OUT_SECONDS:
        # By tries as well as by time, so that one that was late for other reasons is not kept long by a short closure.
        pause = min(FIRST_KNOCK_SECONDS + 2 * waited, FIRST_KNOCK_SECONDS * 3 ** min(parcel.attempts - 1, 10))
        postpone(db, parcel, min(pause, SHUT_OUT_SECONDS - waited))
        return
    close(db, parcel)
    asked = (asks.c.job_id == parcel.job_id, asks.c.step == parcel.step, asks.c.member == parcel.subject)
    db.execute(delete(asks).where(*asked))  # so that its member can ask again


def retire_again(db: Connection, job_id: int) -> None:
    still_to_come = (outbox.c.job_id == job_id, outbox.c.step == Step.RETIRE, outbox.c.attempts == 0)
    if not db.scalar(select(exists().where(*still_to_come))):
        send(db, job_id, Step.RETIRE)


def retry_lighter(db: Connection, parcel: Parcel) -> None:
    db.execute(update(outbox).where(_still_held(parcel)).values(lighter=parcel.lighter + 1))
    if parcel.lighter < LIGHTER_TRIES:
        postpone(db, parcel, 0)
    else:
        retry_later(db, parcel)


def close(db: Connection, parcel: Parcel, receipt: str | None = None) -> None:
    was_owed = db.execute(delete(outbox).where(outbox.c.id == parcel.id)).rowcount
    if not receipt:
        return
    if was_owed:
        record_post(db, parcel.job_id, parcel.step, receipt)
    else:
        remove_if_unwanted(db, parcel.job_id, receipt)


def record_post(db: Connection, job_id: int, step: Step, receipt: str, label: str | None = None) -> None:
    if db.scalar(select(jobs.c.request.is_(None)).where(jobs.c.id == job_id)):
        send(db, job_id, Step.REMOVE, receipt)  # the job was erased while this was on its way
    else:
        insert_new(db, posts, job_id=job_id, step=step, receipt=receipt, label=label)


def announce_upload(db: Connection, parcel: Parcel, label: str, receipt: str) -> None:
    """Record files that are about to be shown. Any that an earlier try left under the label are taken down."""
    if not db.scalar(select(exists().where(_still_held(parcel)))):
        raise LeaseLostError(parcel.job_id)
    left = delete(posts).where(posts.c.job_id == parcel.job_id, posts.c.label == label, posts.c.receipt != receipt)
    for earlier in db.scalars(left.returning(posts.c.receipt)).all():
        send(db, parcel.job_id, Step.REMOVE, earlier)
    record_post(db, parcel.job_id, Step.UPLOAD, receipt, label)


def remove_if_unwanted(db: Connection, job_id: int, receipt: str) -> None:
    """For a post that was withdrawn on its way, or that another bot has made too since this one's lease ended."""
    if not db.scalar(select(exists().where(posts.c.job_id == job_id, posts.c.receipt == receipt))):
        send(db, job_id, Step.REMOVE, receipt)


def labelled_posts(db: Connection, job_id: int) -> dict[str, str]:
    labelled = select(posts.c.label, posts.c.receipt).where(posts.c.job_id == job_id, posts.c.label.is_not(None))
    return dict(db.execute(labelled).all())


def result_receipt(db: Connection, job_id: int) -> str | None:
    query = select(posts.c.receipt).where(posts.c.job_id == job_id, posts.c.step == Step.RESULT)
    return db.scalars(query).first()


def withdraw(db: Connection, job_id: int) -> None:
    """Post nothing more of what is owed about a job."""
    db.execute(delete(outbox).where(outbox.c.job_id == job_id, outbox.c.step != Step.REMOVE))


def take_down(db: Connection, job_id: int) -> None:
    """Remove all that was posted about a job."""
    withdraw(db, job_id)
    remove_posts(db, job_id, list(Step))
    for reporter in askers(db, job_id, Step.REPORT):  # or deleting a result would bury the report of it
        send(db, job_id, Step.NOTICE, reporter)


def remove_posts(db: Connection, job_id: int, steps: Collection[Step]) -> None:
    """The status goes last, since it may head a thread."""
    removed = db.execute(delete(posts).where(posts.c.job_id == job_id, posts.c.step.in_(steps)).returning(posts)).all()
    for post in sorted(removed, key=lambda post: post.step == Step.STATUS):
        send(db, job_id, Step.REMOVE, post.receipt)


def _to_parcel(row: Row[Any]) -> Parcel:
    step, attempts = Step(row.step), row.attempts + 1
    return Parcel(row.id, row.job_id, row.channel, step, row.subject, attempts, row.lighter, row.is_in_hand)


def _still_held(parcel: Parcel) -> ColumnElement[bool]:
    return (outbox.c.id == parcel.id) & (outbox.c.attempts == parcel.attempts)
