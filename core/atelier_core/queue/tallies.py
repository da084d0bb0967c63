"""Running totals of ended jobs, for estimates and for monitoring, so that neither reads the whole history."""

from typing import Any

from sqlalchemy import Connection, Row, select, update

from atelier_core.commands.catalogue import REQUESTS
from atelier_core.queue.job import State
from atelier_core.storage.database import insert_new
from atelier_core.storage.tables import tallies

FIRST_GUESS_SECONDS = 15.0
FADE = 0.8
"""The weight left to earlier jobs at each new one, so that estimates follow a change of hardware."""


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


def paces(db: Connection) -> dict[str, float]:
    """The seconds that a unit of effort has lately taken, for each command."""
    measured = select(tallies.c.command, tallies.c.recent_seconds / tallies.c.recent_effort)
    rows = db.execute(measured.where(tallies.c.state == State.DONE)).all()
    return dict.fromkeys(REQUESTS, FIRST_GUESS_SECONDS) | dict(rows)
