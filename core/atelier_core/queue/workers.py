"""Which workers are alive."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, delete, select

from atelier_core.storage.database import NOW, now, upsert
from atelier_core.storage.tables import workers

IS_ALIVE = workers.c.alive_until >= NOW
_LIVING = select(*workers.c["id", "host", "device", "is_ready", "fault"]).where(IS_ALIVE)


@dataclass(frozen=True)
class Worker:
    id: str
    host: str
    device: str
    is_ready: bool = True
    """False while it loads its models."""
    fault: str | None = None
    """Why it cannot get them, for the operator."""


def check_in(db: Connection, worker: Worker, lease_seconds: float) -> None:
    moment = now(db)
    db.execute(delete(workers).where(workers.c.alive_until < moment))
    upsert(db, workers, **asdict(worker), alive_until=moment + lease_seconds)


def check_out(db: Connection, worker: Worker) -> None:
    db.execute(delete(workers).where(workers.c.id == worker.id))


def living_workers(db: Connection) -> list[Worker]:
    return [Worker(*row) for row in db.execute(_LIVING)]
