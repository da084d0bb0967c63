"""Each member's line of jobs that have yet to start, and whose turn it is.

Turns go to the community, and then the member, served least recently: AAAABBC runs as ABCABAA. A line is summed up
in its member's row, so that a turn or a place takes no look at the jobs that wait.
"""

from sqlalchemy import Connection, Integer, Text, bindparam, func, literal_column, select, tuple_, update

from atelier_core.queue.job import State, is_in
from atelier_core.queue.tallies import PACE, with_pace
from atelier_core.storage.tables import HAS_LINE, communities, jobs, members

QUICK_SECONDS = 20
"""A job estimated at no more than this may run in the middle of one that has longer than this to go."""
STINT_SECONDS = 4
"""The least that a long job runs between two such interruptions, so that it always gets on."""

_ONE = literal_column("1", Integer)
"""PostgreSQL would plan a statement afresh each time if its limit were a parameter."""
IN_LINE = is_in(State.NEW, State.WAITING)
TURN_ORDER = (communities.c.last_turn, members.c.last_turn, members.c.first_job)

# Building a statement takes longer than running it, so those that every job needs are built once.
OWNED = (jobs.c.community == bindparam("their_community")) & (jobs.c.member == bindparam("their_id"))
OWNER = (members.c.community == bindparam("their_community")) & (members.c.id == bindparam("their_id"))
_SUMS = {"queued": func.count(), "first_job": func.min(jobs.c.id), "mean_effort": func.avg(jobs.c.effort)}
_LINE = (
    select(bindparam("their_id", type_=Text).label("member"), *(each.label(name) for name, each in _SUMS.items()))
    .where(IN_LINE, OWNED)
    .subquery()
)
_HEAVIEST = select(jobs.c.command).where(IN_LINE, OWNED).order_by(jobs.c.effort.desc()).limit(_ONE)
_RECOUNT = (
    update(members)
    .where(OWNER, members.c.id == _LINE.c.member)
    .values(**{name: _LINE.c[name] for name in _SUMS}, heaviest_command=_HEAVIEST.scalar_subquery())
)
_IS_THEIR_COMMUNITY = communities.c.id == bindparam("their_community")
_SERVE_COMMUNITY = (
    update(communities)
    .where(_IS_THEIR_COMMUNITY)
    .values(last_turn=select(func.max(communities.alias().c.last_turn) + 1).scalar_subquery())
)
_SERVE_MEMBER = _RECOUNT.values(last_turn=select(communities.c.last_turn).where(_IS_THEIR_COMMUNITY).scalar_subquery())
_IS_FREE_TO_START = (
    members.c.first_job.not_in(select(jobs.c.id).where(is_in(State.NEW)).correlate(None)),
    tuple_(members.c.community, members.c.id).not_in(
        select(jobs.c.community, jobs.c.member).where(is_in(State.RUNNING)).correlate(None)
    ),
)
_FIRST = (
    select(members.c.first_job).where(HAS_LINE, *_IS_FREE_TO_START).order_by(*TURN_ORDER).limit(_ONE).correlate(None)
)
_HEADS = members.join(communities).join(jobs, jobs.c.id == members.c.first_job)
NEXT = _FIRST.select_from(members.join(communities))
"""The job whose turn it is."""
NEXT_QUICK = _FIRST.select_from(with_pace(_HEADS, jobs.c.command)).where(
    jobs.c.effort * PACE <= bindparam("within_seconds"), jobs.c.crashes == 0
)
"""The first that is quick and has never crashed."""


def owner(community: str, member: str) -> dict[str, str]:
    """The parameters of OWNED and OWNER."""
    return {"their_community": community, "their_id": member}


def recount(db: Connection, community: str, member: str) -> None:
    """Call it whenever one of the member's jobs joins or leaves the line."""
    db.execute(_RECOUNT, owner(community, member))


def take_turn(db: Connection, community: str, member: str) -> None:
    """It recounts the line too."""
    db.execute(_SERVE_COMMUNITY, {"their_community": community})
    db.execute(_SERVE_MEMBER, owner(community, member))
