"""The state of the whole installation, for its operator."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, func, select

from atelier_core.queue.job import UNFINISHED, State, is_in
from atelier_core.queue.workers import Worker, living_workers
from atelier_core.storage.database import now
from atelier_core.storage.files import stored_bytes
from atelier_core.storage.tables import jobs, outbox, tallies


@dataclass(frozen=True)
class Census:
    unfinished: dict[State, int]
    longest_wait_seconds: float
    workers: list[Worker]
    undelivered: int
    stored_bytes: int
    ended: list[Row[Any]]
    """The tallies."""


def take_census(db: Connection) -> Census:
    by_state = select(jobs.c.state, func.count()).where(is_in(*UNFINISHED)).group_by(jobs.c.state)
    counts = dict(db.execute(by_state).all())
    oldest = db.scalar(select(func.min(jobs.c.created_at)).where(is_in(State.WAITING)))
    return Census(
        unfinished={state: counts.get(state, 0) for state in UNFINISHED},
        longest_wait_seconds=now(db) - oldest if oldest else 0,
        workers=living_workers(db),
        undelivered=db.execute(select(func.count()).select_from(outbox)).scalar_one(),
        stored_bytes=stored_bytes(db),
        ended=list(db.execute(select(tallies))),
    )
