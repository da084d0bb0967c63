"""A job as read from its row, and what a worker leaves on it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, ConfigDict
from sqlalchemy import ColumnElement, Connection, Row, bindparam, literal_column, select

from atelier_core.commands.base import Request
from atelier_core.commands.catalogue import load_request
from atelier_core.storage.tables import jobs


class State(StrEnum):
    NEW = "new"  # its member has not been shown a place yet
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (State.NEW, State.WAITING, State.RUNNING)


def is_in(*states: State) -> ColumnElement[bool]:
    """Written into the SQL, since a prepared plan has to know that these are the few jobs and not the million done."""
    return jobs.c.state.in_([literal_column(f"'{state}'") for state in states])


class Role(StrEnum):
    """What a file is to its result, in the order in which a message shows them."""

    PICTURE = "picture"
    MORPH = "morph"
    VIDEO = "video"
    COMPARISON = "before-and-after"
    PROGRESS = "progress"
    BEFORE = "before"
    THUMBNAIL = "thumbnail"


class StoredFile(BaseModel):
    model_config = ConfigDict(frozen=True)

    key: str
    size: int
    extension: str
    """Without its dot."""
    width: int
    height: int


class Outcome(BaseModel):
    model_config = ConfigDict(frozen=True)

    files: dict[Role, tuple[StoredFile, ...]]
    """Each at one or more weights, heaviest first, so that a refused upload only picks the next."""
    state: str | None = None
    """The key of the engine's state, which later jobs go on from."""
    notes: tuple[str, ...] = ()
    seconds: float
    device: str

    @property
    def picture(self) -> StoredFile:
        return self.files[Role.PICTURE][0]

    def references(self) -> set[str]:
        return {file.key for weights in self.files.values() for file in weights} | set(filter(None, [self.state]))


@dataclass(frozen=True)
class Source:
    """Who asked, and where the answer goes."""

    platform: str
    community: str
    member: str
    channel: str
    thread: str | None
    spoiler: bool
    upload_limit: int


@dataclass(frozen=True)
class Job:
    id: int
    source: Source
    request: Request
    state: State
    created_at: float
    progress: float = 0
    preview: StoredFile | None = None
    outcome: Outcome | None = None
    failure: str | None = None
    status_receipt: str | None = None
    expired: bool = False
    """Its files are gone."""


_BY_ID = select(jobs).where(jobs.c.id == bindparam("id"), jobs.c.request.is_not(None))


def find_jobs(db: Connection, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Job]:
    """The jobs that are not erased, newest first."""
    query = select(jobs).where(jobs.c.request.is_not(None), *conditions).order_by(jobs.c.id.desc()).limit(limit)
    return [to_job(row) for row in db.execute(query)]


def find_job(db: Connection, job_id: int) -> Job | None:
    row = db.execute(_BY_ID, {"id": job_id}).first()
    return to_job(row) if row else None


def has_ended(db: Connection, job_id: int) -> bool:
    return bool(find_jobs(db, jobs.c.id == job_id, jobs.c.state.not_in(UNFINISHED)))


def jobs_of(
    db: Connection,
    community: str,
    member: str,
    states: Sequence[State],
    *,
    before: int | None = None,
    limit: int | None = None,
) -> list[Job]:
    older = [jobs.c.id < before] if before else []
    theirs = (jobs.c.community == community, jobs.c.member == member, is_in(*states), ~jobs.c.expired)
    return find_jobs(db, *theirs, *older, limit=limit)


def source_of(db: Connection, job_id: int) -> Source:
    """It is known even of an erased job."""
    return _to_source(db.execute(select(jobs).where(jobs.c.id == job_id)).one())


def _to_source(row: Row[Any]) -> Source:
    return Source(*(getattr(row, field.name) for field in fields(Source)))


def to_job(row: Row[Any]) -> Job:
    return Job(
        id=row.id,
        source=_to_source(row),
        request=load_request(row.request),
        state=State(row.state),
        created_at=row.created_at,
        progress=row.progress,
        preview=row.preview and StoredFile.model_validate(row.preview),
        outcome=row.outcome and Outcome.model_validate(row.outcome),
        failure=row.failure,
        status_receipt=row.status_receipt,
        expired=row.expired,
    )
