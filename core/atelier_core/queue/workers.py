"""Which workers are alive."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, select

from atelier_core.storage.database import now, upsert
from atelier_core.storage.tables import workers


@dataclass(frozen=True)
class Worker:
    id: str
    host: str
    device: str


def check_in(db: Connection, worker: Worker, lease_seconds: float) -> None:
    moment = now(db)
    db.execute(delete(workers).where(workers.c.alive_until < moment))
    upsert(db, workers, id=worker.id, host=worker.host, device=worker.device, alive_until=moment + lease_seconds)


def check_out(db: Connection, worker: Worker) -> None:
    db.execute(delete(workers).where(workers.c.id == worker.id))


def living_workers(db: Connection) -> list[Worker]:
    query = select(workers.c.id, workers.c.host, workers.c.device).where(workers.c.alive_until >= now(db))
    return [Worker(*row) for row in db.execute(query)]
