"""Running totals of ended jobs, for estimates and for monitoring, so that neither reads the whole history."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, Join, Row, func, update

from atelier_core.queue.job import State
from atelier_core.storage.database import insert_new
from atelier_core.storage.tables import tallies

FIRST_GUESS_SECONDS = 15.0
FADE = 0.8
"""The weight left to earlier jobs at each new one, so that estimates follow a change of hardware."""
PACE = func.coalesce(tallies.c.recent_seconds / tallies.c.recent_effort, FIRST_GUESS_SECONDS)
"""The seconds that a unit of a command's effort has lately taken."""


def count_ended(db: Connection, job: Row[Any]) -> None:
    started_at = job.started_at or job.finished_at
    seconds = job.finished_at - started_at
    insert_new(db, tallies, command=job.command, state=job.state)
    db.execute(
        update(tallies)
        .where(tallies.c.command == job.command, tallies.c.state == job.state)
        .values(
            jobs=tallies.c.jobs + 1,
            wait_seconds=tallies.c.wait_seconds + (started_at - job.created_at),
            run_seconds=tallies.c.run_seconds + seconds,
            recent_seconds=tallies.c.recent_seconds * FADE + seconds,
            recent_effort=tallies.c.recent_effort * FADE + job.effort,
        )
    )


def with_pace(rows: FromClause, command: ColumnElement[Any]) -> Join:
    """Lets a query of `rows` use PACE."""
    return rows.outerjoin(tallies, (tallies.c.command == command) & (tallies.c.state == State.DONE))
