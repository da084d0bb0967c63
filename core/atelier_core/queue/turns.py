"""Whose turn it is, and how long each will wait.

Turns go to the community, and then the member, served least recently: AAAABBC runs as ABCABAA. The order is worked
out from one row per member, so that it stays quick however many jobs wait.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, chain, zip_longest
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, func, select, update

from atelier_core.queue.job import State
from atelier_core.queue.tallies import estimated_seconds
from atelier_core.queue.workers import living_workers
from atelier_core.storage.tables import communities, jobs, members

IN_LINE = (State.NEW, State.WAITING)
Owner = tuple[str, str]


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


def in_turn_order(wanted: ColumnElement[bool], *totals: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    """A row for each member who has wanted jobs: community, member, first job, and then `totals`."""
    owner = (jobs.c.community, jobs.c.member)
    first = func.min(jobs.c.id).label("first_job")
    lines = select(*owner, first, *totals).where(wanted).group_by(*owner).subquery("lines")
    with_turns = lines.join(members, (members.c.community == lines.c.community) & (members.c.id == lines.c.member))
    order = (communities.c.last_turn, members.c.last_turn, lines.c.first_job)
    return select(lines).select_from(with_turns.join(communities)).order_by(*order)


def take_turn(db: Connection, community: str, member: str) -> None:
    turn = db.execute(select(func.max(communities.c.last_turn))).scalar_one() + 1
    db.execute(update(communities).where(communities.c.id == community).values(last_turn=turn))
    db.execute(update(members).where(members.c.community == community, members.c.id == member).values(last_turn=turn))


class Outlook:
    """The queue at one moment."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._cost = estimated_seconds(db)
        self._workers = len(living_workers(db))
        self._running = self._rows(jobs.c.state == State.RUNNING)

        lines = db.execute(in_turn_order(jobs.c.state.in_(IN_LINE), func.count(), func.avg(self._cost))).all()
        by_community: dict[str, list[list[int]]] = defaultdict(list)
        for index, (community, _, _, length, _) in enumerate(lines, start=1):
            by_community[community].append([index] * length)
        self._line_of: dict[Owner, int] = {(line[0], line[1]): index for index, line in enumerate(lines, start=1)}
        self._order = _in_rounds(map(_in_rounds, by_community.values()))
        mean_costs = [0.0, *(line[4] for line in lines)]
        in_hand = sum(row.cost * (1 - row.progress) for row in self._running)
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
        columns = jobs.c["id", "platform", "community", "member", "state", "progress"]
        query = select(*columns, self._cost.label("cost"), jobs.c.preview.is_not(None).label("has_preview"))
        return sorted(self._db.execute(query.where(*conditions)), key=lambda row: row[0])

    def _spot(self, row: Row[*tuple[Any, ...]], place: int) -> Spot:
        job_id, platform, community, _, state, progress, cost, has_preview = row
        wait = self._wait(place - 1) if place else 0
        times = (wait, wait + cost * (1 - progress))
        return Spot(job_id, platform, community, State(state), place, *times, progress, has_preview, self._workers > 0)

    def _wait(self, jobs_ahead: int) -> float:
        has_free_worker = len(self._running) + jobs_ahead < self._workers
        return 0 if has_free_worker else float(self._work_before[jobs_ahead]) / max(1, self._workers)


def lineup(db: Connection) -> list[Spot]:
    return Outlook(db).lineup()


def _in_rounds(lines: Iterable[list[int]]) -> list[int]:
    return list(filter(None, chain.from_iterable(zip_longest(*lines))))
