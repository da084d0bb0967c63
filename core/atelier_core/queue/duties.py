"""Work that one process at a time should do, such as editing a platform's status messages."""

from sqlalchemy import Connection, delete, select

from atelier_core.storage.database import now, upsert
from atelier_core.storage.tables import duties


def take(db: Connection, name: str, holder: str, lease_seconds: float) -> bool:
    """Take the duty or keep it, unless another holds it."""
    moment = now(db)
    if db.scalar(select(duties.c.holder).where(duties.c.name == name, duties.c.until > moment)) not in (None, holder):
        return False
    upsert(db, duties, name=name, holder=holder, until=moment + lease_seconds)
    return True


def give_up(db: Connection, holder: str) -> None:
    db.execute(delete(duties).where(duties.c.holder == holder))
