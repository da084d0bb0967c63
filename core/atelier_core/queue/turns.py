"""Whose turn it is, and how long each will wait.

Turns go to the community, and then the member, served least recently: AAAABBC runs as ABCABAA. The order is worked
out from one row per member, so that it stays quick however many jobs wait.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, chain, zip_longest
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, bindparam, func, select, update

from atelier_core.queue.job import State
from atelier_core.queue.tallies import paces
from atelier_core.queue.workers import living_workers
from atelier_core.storage.tables import communities, jobs, members

IN_LINE = (State.NEW, State.WAITING)
LINE = select(jobs.c.id, jobs.c.command, jobs.c.effort).where(
    jobs.c.state.in_(IN_LINE), jobs.c.community == bindparam("community"), jobs.c.member == bindparam("member")
)
SPOT_COLUMNS = (
    *jobs.c["id", "platform", "community", "member", "state", "progress", "command", "effort"],
    jobs.c.preview.is_not(None),
)
LINE_COLUMNS = members.c["community", "id", "queued", "mean_effort", "heaviest_command"]


@dataclass(frozen=True)
class Spot:
    job_id: int
    platform: str
    community: str
    state: State
    place: int
    """1 for the next job to start; 0 while running."""
    wait_seconds: float
    seconds_left: float
    """Until its result."""
    progress: float
    has_preview: bool
    has_worker: bool
    has_ready_worker: bool


def in_turn_order(*columns: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    """A row for each member with jobs in line."""
    order = (communities.c.last_turn, members.c.last_turn, members.c.first_job)
    return select(*columns).select_from(members.join(communities)).where(members.c.queued > 0).order_by(*order)


def recount(db: Connection, community: str, member: str) -> None:
    """Call it whenever one of the member's jobs joins or leaves the line."""
    line = db.execute(LINE, {"community": community, "member": member}).all()
    totals = {
        "queued": len(line),
        "first_job": min((job.id for job in line), default=None),
        "mean_effort": sum(job.effort for job in line) / max(1, len(line)),
        "heaviest_command": max(line, key=lambda job: job.effort).command if line else None,
    }
    db.execute(update(members).where(members.c.community == community, members.c.id == member), totals)


def take_turn(db: Connection, community: str, member: str) -> None:
    turn = db.execute(select(func.max(communities.c.last_turn))).scalar_one() + 1
    db.execute(update(communities).where(communities.c.id == community).values(last_turn=turn))
    db.execute(update(members).where(members.c.community == community, members.c.id == member).values(last_turn=turn))


class Outlook:
    """The queue at one moment."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._paces = paces(db)
        alive = living_workers(db)
        self._workers = sum(worker.is_ready for worker in alive)
        self._staffing = (bool(alive), self._workers > 0)
        self._running = self._rows(jobs.c.state == State.RUNNING)

        by_community: dict[str, list[list[int]]] = defaultdict(list)
        self._line_of: dict[tuple[str, str], int] = {}
        mean_costs = [0.0]  # lines count from 1
        for community, member, length, effort, command in db.execute(in_turn_order(*LINE_COLUMNS)).all():
            self._line_of[community, member] = len(mean_costs)
            by_community[community].append([len(mean_costs)] * length)
            mean_costs.append(effort * self._paces[command])
        self._order = _in_rounds(map(_in_rounds, by_community.values()))
        in_hand = sum(self._spot(row, 0).seconds_left for row in self._running)
        self._work_before = list(accumulate(map(mean_costs.__getitem__, self._order), initial=in_hand))

    def lineup(self) -> list[Spot]:
        """Every unfinished job: those running, and then the others in the order in which they will start."""
        waiting: dict[int, list[Row[*tuple[Any, ...]]]] = defaultdict(list)
        for row in reversed(self._rows(jobs.c.state.in_(IN_LINE))):
            waiting[self._line_of[row.community, row.member]].append(row)
        ahead = [self._spot(waiting[line].pop(), place) for place, line in enumerate(self._order, start=1)]
        return [*(self._spot(row, 0) for row in self._running), *ahead]

    def spots_of(self, community: str, member: str) -> list[Spot]:
        """A member's unfinished jobs, in the order in which they run."""
        spots = [self._spot(row, 0) for row in self._running if (row.community, row.member) == (community, member)]
        place = 0
        for row in self._rows(jobs.c.state.in_(IN_LINE), jobs.c.community == community, jobs.c.member == member):
            place = self._order.index(self._line_of[community, member], place) + 1
            spots.append(self._spot(row, place))
        return spots

    def _rows(self, *conditions: ColumnElement[bool]) -> list[Row[*tuple[Any, ...]]]:
        return sorted(self._db.execute(select(*SPOT_COLUMNS).where(*conditions)), key=lambda row: row[0])

    def _spot(self, row: Row[*tuple[Any, ...]], place: int) -> Spot:
        job_id, platform, community, _, state, progress, command, effort, has_preview = row
        wait = self._wait(place - 1) if place else 0
        times = (wait, wait + effort * self._paces[command] * (1 - progress))
        return Spot(job_id, platform, community, State(state), place, *times, progress, has_preview, *self._staffing)

    def _wait(self, jobs_ahead: int) -> float:
        has_free_worker = len(self._running) + jobs_ahead < self._workers
        return 0 if has_free_worker else float(self._work_before[jobs_ahead]) / max(1, self._workers)


def lineup(db: Connection) -> list[Spot]:
    return Outlook(db).lineup()


def _in_rounds(lines: Iterable[list[int]]) -> list[int]:
    return list(filter(None, chain.from_iterable(zip_longest(*lines))))
