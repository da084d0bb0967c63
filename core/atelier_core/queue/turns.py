"""Whose turn it is, and how long each will wait.

Turns go to the community, and then the member, served least recently: AAAABBC runs as ABCABAA.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, TypeVar

from sqlalchemy import Connection, Row, Select, func, select, update

from atelier_core.queue.job import UNFINISHED, State
from atelier_core.storage.tables import communities, jobs, members

T = TypeVar("T")

FIRST_GUESS_SECONDS = 15.0
TIMED_JOBS = 20


@dataclass(frozen=True)
class Spot:
    job_id: int
    platform: str
    community: str
    member: str
    state: State
    place: int
    """1 for the next job to start; 0 while running."""
    seconds_left: float
    """Until its result."""
    progress: float
    has_preview: bool


def in_turn_order(*columns: Any) -> Select[Any]:
    joined = jobs.join(members).join(communities)
    return select(*columns).select_from(joined).order_by(communities.c.last_turn, members.c.last_turn, jobs.c.id)


def take_turn(db: Connection, community: str, member: str) -> None:
    turn = db.execute(select(func.max(communities.c.last_turn))).scalar_one() + 1
    db.execute(update(communities).where(communities.c.id == community).values(last_turn=turn))
    db.execute(update(members).where(members.c.community == community, members.c.id == member).values(last_turn=turn))


def lineup(db: Connection) -> list[Spot]:
    """Every unfinished job: those running, and then the others in the order in which they will start."""
    columns = jobs.c["id", "platform", "community", "member", "state", "command", "effort", "progress"]
    query = in_turn_order(*columns, jobs.c.preview.is_not(None).label("has_preview"))
    rows = db.execute(query.where(jobs.c.state.in_(UNFINISHED))).all()
    running = [row for row in rows if row.state == State.RUNNING]
    waiting: dict[str, dict[str, list[Row[Any]]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row.state != State.RUNNING:
            waiting[row.community][row.member].append(row)
    paces = {command: _seconds_per_effort(db, command) for command in {row.command for row in rows}}

    spots = []
    free_in = [0.0] * max(1, len(running))  # seconds until each busy worker is free
    order = _in_rounds(_in_rounds(community.values()) for community in waiting.values())
    for index, row in enumerate([*running, *order]):
        worker = free_in.index(min(free_in))
        free_in[worker] += paces[row.command] * row.effort * (1 - row.progress)
        place = max(0, index + 1 - len(running))
        who = (row.platform, row.community, row.member)
        spots.append(Spot(row.id, *who, State(row.state), place, free_in[worker], row.progress, row.has_preview))
    return spots


def spot_of(db: Connection, job_id: int) -> Spot | None:
    return next((spot for spot in lineup(db) if spot.job_id == job_id), None)


def _in_rounds(lines: Iterable[list[T]]) -> list[T]:
    return [item for one_round in zip_longest(*lines) for item in one_round if item is not None]


def _seconds_per_effort(db: Connection, command: str) -> float:
    timed = select(jobs.c.finished_at - jobs.c.started_at, jobs.c.effort)
    done = timed.where(jobs.c.state == State.DONE, jobs.c.command == command)
    recent = db.execute(done.order_by(jobs.c.id.desc()).limit(TIMED_JOBS)).all()
    return sum(row[0] for row in recent) / sum(row[1] for row in recent) if recent else FIRST_GUESS_SECONDS
