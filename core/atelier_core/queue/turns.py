"""Each unfinished job's place in the queue, and how long it will wait."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

from sqlalchemy import Connection, Row, func, select

from atelier_core.queue.ahead import ahead_of_each
from atelier_core.queue.job import State, is_in
from atelier_core.queue.lines import IN_LINE, OWNED, TURN_ORDER, owner
from atelier_core.queue.tallies import PACE, with_pace
from atelier_core.queue.workers import living_workers
from atelier_core.storage.tables import HAS_LINE, communities, jobs, members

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


_SPOTS = select(
    *jobs.c["id", "platform", "community", "member", "state", "progress"],
    jobs.c.preview.is_not(None),
    (jobs.c.effort * PACE * (1 - jobs.c.progress)).label("seconds"),
)
_PACED_JOBS = with_pace(jobs, jobs.c.command)
_RUNNING = _SPOTS.select_from(_PACED_JOBS).where(is_in(State.RUNNING))
_OWN_LINE = _SPOTS.select_from(_PACED_JOBS).where(IN_LINE, OWNED)
_ALL_LINES = (
    _SPOTS.select_from(_PACED_JOBS.join(members).join(communities)).where(IN_LINE).order_by(*TURN_ORDER, jobs.c.id)
)


class _Workload:
    """The workers and what they have in hand, which every wait begins with."""

    def __init__(self, db: Connection) -> None:
        alive = living_workers(db)
        self._ready = sum(worker.is_ready for worker in alive)
        self._staffing = (bool(alive), self._ready > 0)
        self.running = sorted(db.execute(_RUNNING), key=lambda job: job.id)
        self._seconds_in_hand = sum(job.seconds for job in self.running)

    def spot(self, job: AnyRow, place: int = 0, seconds_ahead: float = 0) -> Spot:
        job_id, platform, community, _, state, progress, has_preview, seconds = job
        has_worker_now = not place or len(self.running) + place <= self._ready
        wait = 0 if has_worker_now else (self._seconds_in_hand + seconds_ahead) / max(1, self._ready)
        times = (wait, wait + seconds)
        return Spot(job_id, platform, community, State(state), place, *times, progress, has_preview, *self._staffing)


def running_spots(db: Connection) -> list[Spot]:
    workload = _Workload(db)
    return [workload.spot(job) for job in workload.running]


def lineup(db: Connection) -> list[Spot]:
    """Every unfinished job: those running, and then the others in the order in which they will start."""
    lines: dict[str, dict[str, list[AnyRow]]] = defaultdict(lambda: defaultdict(list))
    for job in db.execute(_ALL_LINES):
        lines[job.community][job.member].append(job)
    workload, seconds_ahead = _Workload(db), 0.0
    spots = [workload.spot(job) for job in workload.running]
    for place, job in enumerate(_in_rounds(_in_rounds(theirs.values()) for theirs in lines.values()), start=1):
        spots.append(workload.spot(job, place, seconds_ahead))
        seconds_ahead += job.seconds
    return spots


def spots_of(db: Connection, community: str, member: str) -> list[Spot]:
    """A member's part of the lineup. Its places are the same, and its waits near enough."""
    workload, whose = _Workload(db), owner(community, member)
    spots = [workload.spot(job) for job in workload.running if (job.community, job.member) == (community, member)]
    line = sorted(db.execute(_OWN_LINE, whose), key=lambda job: job.id)
    for job, (jobs_ahead, seconds_ahead) in zip(line, ahead_of_each(db, community, member), strict=False):
        spots.append(workload.spot(job, jobs_ahead + 1, seconds_ahead))
    return spots


def depth(db: Connection, community: str) -> tuple[int, int]:
    """How many of a community's jobs run, and how many wait."""
    running = select(func.count()).where(is_in(State.RUNNING), jobs.c.community == community)
    waiting = select(func.sum(members.c.queued)).where(HAS_LINE, members.c.community == community)
    return db.scalar(running) or 0, db.scalar(waiting) or 0


def _in_rounds(lines: Iterable[list[AnyRow]]) -> list[AnyRow]:
    return list(filter(None, chain.from_iterable(zip_longest(*lines))))
