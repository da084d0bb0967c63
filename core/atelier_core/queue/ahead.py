"""What will start before a member's jobs, counted without listing it.

Lines take turns, so before a line's job number n (from 0) each other line starts n of its own, or n + 1 if its turn
comes first, or as many as it has. That holds among a community's members, and again among communities.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, bindparam, case, false, func, select, true, tuple_

from atelier_core.queue.lines import OWNER, QUICK_SECONDS, STINT_SECONDS, owner
from atelier_core.queue.tallies import PACE, with_pace
from atelier_core.storage.tables import HAS_LINE, communities, members

Query = Select[*tuple[Any, ...]]


class Ahead(NamedTuple):
    jobs: int = 0
    seconds: float = 0
    passing_seconds: float = 0
    """What they cost a job that passes the long ones."""


def cost_in_passing(seconds: ColumnElement[float]) -> ColumnElement[float]:
    return case((seconds <= QUICK_SECONDS, seconds + STINT_SECONDS), else_=0)


def _grouped(lines: Query, is_here: ColumnElement[bool]) -> Query:
    """Lines of one length, on one side of ours, count alike. So the answer has a few rows, however many wait."""
    length, is_first, *costs = lines.subquery().c
    return select(is_here, length, is_first, func.count(), *map(func.sum, costs)).group_by(length, is_first)


_IS_HERE = members.c.community == bindparam("their_community")
_LINES = with_pace(members, members.c.heaviest_command)
_JOB_SECONDS = members.c.mean_effort * PACE
_COSTS = {"seconds": _JOB_SECONDS, "passing_seconds": cost_in_passing(_JOB_SECONDS)}

_MEMBER_RANK = (members.c.last_turn, members.c.first_job)
_OUR_MEMBER_RANK = select(*_MEMBER_RANK).where(OWNER).correlate(None).scalar_subquery()
_MEMBERS_HERE = (
    select(members.c.queued, (tuple_(*_MEMBER_RANK) < _OUR_MEMBER_RANK).label("is_first"))
    .add_columns(*(cost.label(name) for name, cost in _COSTS.items()))
    .select_from(_LINES)
    .where(HAS_LINE, _IS_HERE)
)

_LENGTH = func.sum(members.c.queued)
_TOTALS = (
    select(members.c.community, _LENGTH.label("length"), func.min(members.c.first_job).label("first_job"))
    .add_columns(*((func.sum(members.c.queued * cost) / _LENGTH).label(name) for name, cost in _COSTS.items()))
    .select_from(_LINES)
    .where(HAS_LINE)
    .group_by(members.c.community)
    .cte("totals")
)
# Only communities that were never served can tie, and then so do all of their members.
_COMMUNITY_RANK = (communities.c.last_turn, _TOTALS.c.first_job)
_RANKED = _TOTALS.join(communities, communities.c.id == _TOTALS.c.community)
_IS_OURS = _TOTALS.c.community == bindparam("their_community")
_OUR_COMMUNITY_RANK = select(*_COMMUNITY_RANK).select_from(_RANKED).where(_IS_OURS).correlate(None).scalar_subquery()
_OTHER_COMMUNITIES = (
    select(_TOTALS.c.length, (tuple_(*_COMMUNITY_RANK) < _OUR_COMMUNITY_RANK).label("is_first"), *_TOTALS.c[*_COSTS])
    .select_from(_RANKED)
    .where(~_IS_OURS)
)
_GROUPS = _grouped(_MEMBERS_HERE, true()).union_all(_grouped(_OTHER_COMMUNITIES, false()))


def ahead_of_each(db: Connection, community: str, member: str) -> Iterator[Ahead]:
    """What is ahead of each job in the member's line, with each line's jobs at their mean."""
    groups = db.execute(_GROUPS, owner(community, member)).all()
    here, elsewhere = [group for group in groups if group[0]], [group for group in groups if not group[0]]
    for number in count():
        ours = _started_before(number, here, Ahead())
        yield _started_before(ours.jobs, elsewhere, ours)


def _started_before(number: int, groups: Sequence[Row[*tuple[Any, ...]]], already: Ahead) -> Ahead:
    jobs, seconds, passing_seconds = already
    for _, length, is_first, lines, their_seconds, their_passing_seconds in groups:
        each = min(length, number + is_first)
        jobs += each * lines
        seconds += each * their_seconds
        passing_seconds += each * their_passing_seconds
    return Ahead(jobs, seconds, passing_seconds)
