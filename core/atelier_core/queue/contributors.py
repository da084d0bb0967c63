"""Whose words and pictures went into a job, through any number of remixes."""

from collections.abc import Collection, Mapping
from enum import IntEnum

from sqlalchemy import Connection, insert, select

from atelier_core.storage.tables import contributors

_INSERT = insert(contributors)


class Part(IntEnum):
    """Each includes the rights of those before it."""

    WORDS = 0  # forgetting this member erases the job
    STYLE = 1  # they saved its painting for all to use, and may delete it
    PICTURE = 2  # they posted one of its pictures, whose faces are theirs alone to edit


def credit(db: Connection, job_id: int, own: Mapping[str, Part], parents: Collection[int]) -> dict[str, Part]:
    """Record the job's own contributors with those of its parents, and return them all."""
    parts = dict(own)
    for row in db.execute(select(contributors).where(contributors.c.job_id.in_(parents))).all() if parents else ():
        parts[row.member] = max(Part(row.part), parts.get(row.member, Part.WORDS))
    db.execute(_INSERT, [{"job_id": job_id, "member": who, "part": part} for who, part in parts.items()])
    return parts


def posted_source(db: Connection, job_id: int, member: str) -> bool:
    theirs = (contributors.c.job_id == job_id, contributors.c.member == member)
    return (db.scalar(select(contributors.c.part).where(*theirs)) or Part.WORDS) >= Part.STYLE
