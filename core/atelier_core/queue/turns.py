"""Each unfinished job's place in the queue, and how long it will wait."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, Subquery, bindparam, func, select, tuple_

from atelier_core.queue.job import State, is_in
from atelier_core.queue.lines import IN_LINE, OWNED, OWNER, TURN_ORDER, owner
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


def _lines(length: ColumnElement[Any], job_seconds: ColumnElement[Any], is_ahead: ColumnElement[bool]) -> Select[Any]:
    return select(length.label("length"), is_ahead.label("is_ahead"), job_seconds.label("job_seconds"))


def _grouped(lines: Subquery) -> Select[*tuple[Any, ...]]:
    """Lines of one length, on one side of ours, count alike. So the answer has a few rows, however many wait."""
    alike = (lines.c.length, lines.c.is_ahead)
    return select(*alike, func.count(), func.sum(lines.c.job_seconds)).group_by(*alike)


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

_JOB_SECONDS = members.c.mean_effort * PACE
_PACED_LINES = with_pace(members, members.c.heaviest_command)
_IS_HERE = members.c.community == bindparam("their_community")
_OLDEST_HERE = select(func.min(members.c.first_job)).where(HAS_LINE, _IS_HERE).correlate(None)
_RANKS = (
    select(
        members.c.last_turn.label("member_turn"),
        members.c.first_job.label("member_head"),
        communities.c.last_turn.label("community_turn"),
        _OLDEST_HERE.scalar_subquery().label("community_head"),
    )
    .join_from(members, communities)
    .where(OWNER)
)
_MEMBER_IS_AHEAD = tuple_(members.c.last_turn, members.c.first_job) < tuple_(
    bindparam("member_turn"), bindparam("member_head")
)
# Only communities that were never served can tie, and then so do all of their members.
_COMMUNITY_IS_AHEAD = tuple_(func.min(communities.c.last_turn), func.min(members.c.first_job)) < tuple_(
    bindparam("community_turn"), bindparam("community_head")
)
_MEMBERS_HERE = _grouped(
    _lines(members.c.queued, _JOB_SECONDS, _MEMBER_IS_AHEAD)
    .select_from(_PACED_LINES)
    .where(HAS_LINE, _IS_HERE)
    .subquery()
)
_LENGTH = func.sum(members.c.queued)
_OTHER_COMMUNITIES = _grouped(
    _lines(_LENGTH, func.sum(members.c.queued * _JOB_SECONDS) / _LENGTH, _COMMUNITY_IS_AHEAD)
    .select_from(_PACED_LINES.join(communities))
    .where(HAS_LINE, ~_IS_HERE)
    .group_by(members.c.community)
    .subquery()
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
    """A member's part of the lineup. Its places are exact; its waits take each other line's jobs at their mean."""
    workload, whose = _Workload(db), owner(community, member)
    spots = [workload.spot(job) for job in workload.running if (job.community, job.member) == (community, member)]
    if not (line := sorted(db.execute(_OWN_LINE, whose), key=lambda job: job.id)):
        return spots
    ranks = {**whose, **db.execute(_RANKS, whose).one()._asdict()}
    here, elsewhere = db.execute(_MEMBERS_HERE, ranks).all(), db.execute(_OTHER_COMMUNITIES, ranks).all()
    for rounds, job in enumerate(line):
        jobs_here, seconds_here = _served_in(rounds, here)
        jobs_elsewhere, seconds_elsewhere = _served_in(jobs_here, elsewhere)
        spots.append(workload.spot(job, jobs_here + jobs_elsewhere + 1, seconds_here + seconds_elsewhere))
    return spots


def depth(db: Connection, community: str) -> tuple[int, int]:
    """How many of a community's jobs run, and how many wait."""
    running = select(func.count()).where(is_in(State.RUNNING), jobs.c.community == community)
    waiting = select(func.sum(members.c.queued)).where(HAS_LINE, members.c.community == community)
    return db.scalar(running) or 0, db.scalar(waiting) or 0


def _served_in(rounds: int, groups: Sequence[AnyRow]) -> tuple[int, float]:
    """The jobs, and their seconds, that these lines start before ours has its turn after so many whole rounds."""
    served = [(min(length, rounds + is_ahead), lines, seconds) for length, is_ahead, lines, seconds in groups]
    return sum(each * lines for each, lines, _ in served), sum(each * seconds for each, _, seconds in served)


def _in_rounds(lines: Iterable[list[AnyRow]]) -> list[AnyRow]:
    return list(filter(None, chain.from_iterable(zip_longest(*lines))))
