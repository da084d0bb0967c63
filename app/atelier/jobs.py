"""What `atelier jobs` shows and does."""

import json
from datetime import datetime

from sqlalchemy import Connection, select

from atelier_core.commands.faces import job_number
from atelier_core.errors import RefusalError
from atelier_core.queue import endings, leases
from atelier_core.queue.job import find_job, find_jobs
from atelier_core.storage.tables import jobs, outbox


def listing(db: Connection, state: str | None, limit: int) -> str:
    rows = [("JOB", "ASKED", "STATE", "COMMAND", "COMMUNITY", "MEMBER", "FAILURE")]
    for job in find_jobs(db, *([jobs.c.state == state] if state else []), limit=limit):
        asked, who = f"{datetime.fromtimestamp(job.created_at):%Y-%m-%d %H:%M}", job.source
        rows.append((str(job.id), asked, job.state, job.request.name, who.community, who.member, job.failure or ""))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)


def show(db: Connection, number: str) -> str:
    job_id = _existing(db, number)
    row = db.execute(select(jobs).where(jobs.c.id == job_id)).mappings().one()
    owed = db.execute(select(outbox.c.step, outbox.c.attempts).where(outbox.c.job_id == job_id)).mappings()
    return json.dumps({**row, "undelivered": [dict(each) for each in owed]}, indent=2)


def retry(db: Connection, number: str) -> str:
    if not leases.retry(db, job_id := _existing(db, number)):
        raise RefusalError(f"Job {job_id} cannot be retried: only a failed job that has not expired can.")
    return f"Job {job_id} is back in the queue."


def cancel(db: Connection, number: str) -> str:
    if not endings.cancel(db, job_id := _existing(db, number)):
        raise RefusalError(f"Job {job_id} has already ended.")
    return f"Cancelled job {job_id}."


def _existing(db: Connection, number: str) -> int:
    if (job := find_job(db, job_number(number))) is None:
        raise RefusalError(f"There is no job {number}, or it has been erased.")
    return job.id
