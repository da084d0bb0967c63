"""Each unfinished job's place in the queue, and how long it will wait."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Row, func, select

from atelier_core.queue.ahead import Ahead, ahead_of_each, cost_in_passing
from atelier_core.queue.job import State, is_in
from atelier_core.queue.lines import IN_LINE, OWNED, QUICK_SECONDS, STINT_SECONDS, TURN_ORDER, owner
from atelier_core.queue.tallies import PACE, with_pace
from atelier_core.queue.workers import IS_ALIVE
from atelier_core.storage.tables import HAS_LINE, communities, jobs, members, workers

AnyRow = Row[*tuple[Any, ...]]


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
    has_faulty_worker: bool


_SECONDS = jobs.c.effort * PACE * (1 - jobs.c.progress)
_ALIVE = select(func.count()).where(IS_ALIVE)
_SPOTS = select(
    *jobs.c["id", "platform", "community", "member", "state", "progress", "crashes"],
    jobs.c.preview.is_not(None).label("has_preview"),
    _SECONDS.label("seconds"),
    cost_in_passing(_SECONDS).label("passing_seconds"),
    # The same in every row, where they cost no round trip of their own.
    _ALIVE.scalar_subquery().label("alive"),
    _ALIVE.where(workers.c.is_ready).scalar_subquery().label("ready"),
    _ALIVE.where(workers.c.fault.is_not(None)).scalar_subquery().label("faulty"),
)
_PACED_JOBS = with_pace(jobs, jobs.c.command)
_RUNNING = _SPOTS.select_from(_PACED_JOBS).where(is_in(State.RUNNING))
_RUNNING_AND_OWN_LINE = _RUNNING.union_all(_SPOTS.select_from(_PACED_JOBS).where(IN_LINE, OWNED))
_ALL_LINES = (
    _SPOTS.select_from(_PACED_JOBS.join(members).join(communities)).where(IN_LINE).order_by(*TURN_ORDER, jobs.c.id)
)


class _Forecast:
    """It begins with what the workers have in hand. Each member's other jobs are to be added in their order."""

    def __init__(self, running: Iterable[AnyRow]) -> None:
        running = sorted(running, key=itemgetter(0))
        self._seconds_in_hand = sum(job.seconds for job in running)
        self._unyielding_seconds = sum(job.seconds for job in running if job.crashes or job.seconds <= QUICK_SECONDS)
        self._busy = len(running)
        self._member_free_in: dict[tuple[str, str], float] = {}
        self.spots: list[Spot] = []
        for job in running:
            self.add(job, None)

    def add(self, job: AnyRow, ahead: Ahead | None) -> None:
        job_id, platform, community, member, state, progress, crashes, has_preview, seconds, _, *staff = job
        alive, ready, faulty = staff
        place, wait = 0 if ahead is None else ahead.jobs + 1, 0.0
        if ahead is not None and self._busy + place > ready:
            work = self._seconds_in_hand + ahead.seconds
            if seconds <= QUICK_SECONDS and not crashes:
                work = min(work, self._unyielding_seconds + ahead.passing_seconds + STINT_SECONDS)
            wait = work / max(1, ready)
        wait = max(wait, self._member_free_in.get((community, member), 0))  # a member runs one job at a time
        self._member_free_in[community, member] = wait + seconds
        times = (wait, wait + seconds)
        staffing = (alive > 0, ready > 0, faulty > 0)
        self.spots.append(
            Spot(job_id, platform, community, State(state), place, *times, progress, has_preview, *staffing)
        )


def running_spots(db: Connection) -> list[Spot]:
    return _Forecast(db.execute(_RUNNING)).spots


def lineup(db: Connection) -> list[Spot]:
    """Every unfinished job: those running, and then the others in the order of their turns."""
    lines: dict[str, dict[str, list[AnyRow]]] = defaultdict(lambda: defaultdict(list))
    for job in db.execute(_ALL_LINES):
        lines[job.community][job.member].append(job)
    forecast, ahead = _Forecast(db.execute(_RUNNING)), Ahead()
    for job in _in_rounds(_in_rounds(theirs.values()) for theirs in lines.values()):
        forecast.add(job, ahead)
        ahead = Ahead(ahead.jobs + 1, ahead.seconds + job.seconds, ahead.passing_seconds + job.passing_seconds)
    return forecast.spots


def spots_of(db: Connection, community: str, member: str) -> list[Spot]:
    """A member's part of the lineup. Its places are the same, and its waits near enough."""
    found = sorted(db.execute(_RUNNING_AND_OWN_LINE, owner(community, member)).all(), key=itemgetter(0))
    forecast = _Forecast(job for job in found if job.state == State.RUNNING)
    line = [job for job in found if job.state != State.RUNNING]
    for job, ahead in zip(line, ahead_of_each(db, community, member), strict=False):
        forecast.add(job, ahead)
    theirs = {job.id for job in found if (job.community, job.member) == (community, member)}
    return [spot for spot in forecast.spots if spot.job_id in theirs]


def depth(db: Connection, community: str) -> tuple[int, int]:
    """How many of a community's jobs run, and how many wait."""
    running = select(func.count()).where(is_in(State.RUNNING), jobs.c.community == community)
    waiting = select(func.sum(members.c.queued)).where(HAS_LINE, members.c.community == community)
    return db.scalar(running) or 0, db.scalar(waiting) or 0


def _in_rounds(lines: Iterable[list[AnyRow]]) -> list[AnyRow]:
    return list(filter(None, chain.from_iterable(zip_longest(*lines))))
