"""What will start before a member's jobs, counted without listing it.

Lines take turns, so before a line's job number n (from 0) each other line starts n of its own, or n + 1 if its turn
comes first, or as many as it has. That holds among a community's members, and again among communities.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from sqlalchemy import Connection, Row, Select, bindparam, func, select, tuple_

from atelier_core.queue.lines import OWNER, owner
from atelier_core.queue.tallies import PACE, with_pace
from atelier_core.storage.tables import HAS_LINE, communities, members

Query = Select[*tuple[Any, ...]]


def _grouped(lines: Query) -> Query:
    """Lines of one length, on one side of ours, count alike. So the answer has a few rows, however many wait."""
    length, is_first, job_seconds = lines.subquery().c
    return select(length, is_first, func.count(), func.sum(job_seconds)).group_by(length, is_first)


_IS_HERE = members.c.community == bindparam("their_community")
_OLDEST_JOB = func.min(members.c.first_job)
_OUR_RANK = (
    select(
        members.c.last_turn.label("member_turn"),
        members.c.first_job.label("member_head"),
        communities.c.last_turn.label("community_turn"),
        select(_OLDEST_JOB).where(HAS_LINE, _IS_HERE).correlate(None).scalar_subquery().label("community_head"),
    )
    .join_from(members, communities)
    .where(OWNER)
)
_MEMBER_IS_FIRST = tuple_(members.c.last_turn, members.c.first_job) < tuple_(
    bindparam("member_turn"), bindparam("member_head")
)
# Only communities that were never served can tie, and then so do all of their members.
_COMMUNITY_IS_FIRST = tuple_(func.min(communities.c.last_turn), _OLDEST_JOB) < tuple_(
    bindparam("community_turn"), bindparam("community_head")
)

_LINES = with_pace(members, members.c.heaviest_command)
_JOB_SECONDS = members.c.mean_effort * PACE
_MEMBERS_HERE = _grouped(
    select(members.c.queued, _MEMBER_IS_FIRST.label("is_first"), _JOB_SECONDS.label("job_seconds"))
    .select_from(_LINES)
    .where(HAS_LINE, _IS_HERE)
)
_OTHER_COMMUNITIES = _grouped(
    select(
        func.sum(members.c.queued).label("length"),
        _COMMUNITY_IS_FIRST.label("is_first"),
        (func.sum(members.c.queued * _JOB_SECONDS) / func.sum(members.c.queued)).label("job_seconds"),
    )
    .select_from(_LINES.join(communities))
    .where(HAS_LINE, ~_IS_HERE)
    .group_by(members.c.community)
)


def ahead_of_each(db: Connection, community: str, member: str) -> Iterator[tuple[int, float]]:
    """For each job in the member's line, the jobs ahead and their seconds, with each line's jobs at their mean."""
    whose = owner(community, member)
    rank = {**whose, **db.execute(_OUR_RANK, whose).one()._asdict()}
    here, elsewhere = db.execute(_MEMBERS_HERE, rank).all(), db.execute(_OTHER_COMMUNITIES, rank).all()
    for number in count():
        jobs_here, seconds_here = _started_before(number, here)
        jobs_elsewhere, seconds_elsewhere = _started_before(jobs_here, elsewhere)
        yield jobs_here + jobs_elsewhere, seconds_here + seconds_elsewhere


def _started_before(number: int, groups: Sequence[Row[*tuple[Any, ...]]]) -> tuple[int, float]:
    started = [(min(length, number + is_first), lines, seconds) for length, is_first, lines, seconds in groups]
    return sum(each * lines for each, lines, _ in started), sum(each * seconds for each, _, seconds in started)
