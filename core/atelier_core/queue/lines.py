"""Each member's line of jobs that have yet to start, and whose turn it is.

Turns go to the community, and then the member, served least recently: AAAABBC runs as ABCABAA. A line is summed up
in its member's row, so that a turn or a place takes no look at the jobs that wait.
"""

from sqlalchemy import Connection, bindparam, func, select, tuple_, update

from atelier_core.queue.job import State, is_in
from atelier_core.queue.tallies import PACE, with_pace
from atelier_core.storage.tables import HAS_LINE, communities, jobs, members

IN_LINE = is_in(State.NEW, State.WAITING)
TURN_ORDER = (communities.c.last_turn, members.c.last_turn, members.c.first_job)

# Building a statement takes longer than running it, so those that every job needs are built once.
OWNED = (jobs.c.community == bindparam("their_community")) & (jobs.c.member == bindparam("their_id"))
OWNER = (members.c.community == bindparam("their_community")) & (members.c.id == bindparam("their_id"))
_LINE = select(jobs.c.id, jobs.c.command, jobs.c.effort).where(IN_LINE, OWNED)
_UPDATE_OWNER = update(members).where(OWNER)
_TAKE_TURN = (
    update(communities)
    .where(communities.c.id == bindparam("their_community"))
    .values(last_turn=select(func.max(communities.alias().c.last_turn) + 1).scalar_subquery())
    .returning(communities.c.last_turn)
)
_IS_FREE_TO_START = (
    members.c.first_job.not_in(select(jobs.c.id).where(is_in(State.NEW)).correlate(None)),
    tuple_(members.c.community, members.c.id).not_in(
        select(jobs.c.community, jobs.c.member).where(is_in(State.RUNNING)).correlate(None)
    ),
)
_FIRST = select(members.c.first_job).where(HAS_LINE, *_IS_FREE_TO_START).order_by(*TURN_ORDER).limit(1)
_NEXT = _FIRST.select_from(members.join(communities))
_HEADS = members.join(communities).join(jobs, jobs.c.id == members.c.first_job)
_NEXT_QUICK = _FIRST.select_from(with_pace(_HEADS, jobs.c.command)).where(
    jobs.c.effort * PACE <= bindparam("seconds"), jobs.c.crashes == 0
)


def owner(community: str, member: str) -> dict[str, str]:
    """The parameters of OWNED and OWNER."""
    return {"their_community": community, "their_id": member}


def next_job(db: Connection, within_seconds: float | None) -> int | None:
    """The job whose turn it is or, with `within_seconds`, the first that is quick and has never crashed."""
    job_id: int | None = db.scalar(_NEXT if within_seconds is None else _NEXT_QUICK, {"seconds": within_seconds})
    return job_id


def recount(db: Connection, community: str, member: str) -> None:
    """Call it whenever one of the member's jobs joins or leaves the line."""
    line = db.execute(_LINE, owner(community, member)).all()
    totals = {
        "queued": len(line),
        "first_job": min((job.id for job in line), default=None),
        "mean_effort": sum(job.effort for job in line) / max(1, len(line)),
        "heaviest_command": max(line, key=lambda job: job.effort).command if line else None,
    }
    db.execute(_UPDATE_OWNER, owner(community, member) | totals)


def take_turn(db: Connection, community: str, member: str) -> None:
    turn = db.execute(_TAKE_TURN, {"their_community": community}).scalar_one()
    db.execute(_UPDATE_OWNER, owner(community, member) | {"last_turn": turn})
    recount(db, community, member)
