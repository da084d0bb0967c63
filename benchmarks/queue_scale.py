"""The queue under a large community's load, on SQLite and on PostgreSQL.

    python -m benchmarks.queue_scale [--finished 1000000] [--waiting 10000] [--members 1000]

Each time is a whole transaction with its commit to disk. Needs `initdb` and `postgres` on the PATH.
"""

import argparse
import multiprocessing
import os
import random
import statistics
import tempfile
import time
import uuid
from collections import defaultdict
from contextlib import contextmanager
from functools import partial

import psycopg
from sqlalchemy import func, insert, literal, select

from atelier_core.commands.catalogue import dump_request
from atelier_core.community.rules import Rules, found
from atelier_core.queue import endings, leases, outbox, submission
from atelier_core.queue.job import Source, State
from atelier_core.queue.lines import recount
from atelier_core.queue.turns import spots_of
from atelier_core.settings import Settings
from atelier_core.storage.opening import open_storage
from atelier_core.storage.tables import jobs, members
from tests.support.easel import Easel
from tests.support.jobs import AN_EDIT
from tests.support.servers import PostgresServer

COMMUNITIES, SAMPLES, WORKERS, CLAIMS_EACH = 10, 1000, 16, 50
RULES = Rules(jobs_at_once=100, jobs_per_day=10_000)


def source(member):
    return Source("test", f"test:{member % COMMUNITIES}", str(member), "art", None, False, 10**7)


def fill(db, sizes):
    for member in range(sizes.members):
        found(db, source(member).community, ["*"], RULES)
        db.execute(insert(members).values(community=source(member).community, id=str(member)))
    fixed = {"platform": "test", "channel": "art", "spoiler": False, "upload_limit": 10**7, "command": "edit"}
    fixed |= {"request": dump_request(AN_EDIT), "effort": 1.0}
    for number in range(-sizes.finished // sizes.members, sizes.waiting // sizes.members):
        state, moment = State.DONE if number < 0 else State.WAITING, time.time() + min(number, 0) * 7200
        values = fixed | {"state": state, "created_at": moment, "finished_at": moment if number < 0 else None}
        columns = {name: literal(value, jobs.c[name].type) for name, value in values.items()}
        columns |= {"event": members.c.id + f"/{number}", "community": members.c.community, "member": members.c.id}
        db.execute(insert(jobs).from_select(list(columns), select(*columns.values()).select_from(members)))
    for member in range(sizes.members):
        recount(db, source(member).community, str(member))


def time_jobs(storage, sizes):
    """Take jobs through their whole lives. Gives the milliseconds of each write and position, by function."""
    times, chance, database = defaultdict(list), random.Random(0), storage.database
    easel, terms = Easel(storage), {"rules": RULES, "longest_wait_seconds": float("inf")}

    def timed(transaction, function, *arguments, **options):
        started = time.perf_counter()
        answer = transaction(function, *arguments, **options)
        times[function].append(1000 * (time.perf_counter() - started))
        return answer

    write = database.write = partial(timed, database.write)
    for _ in range(SAMPLES):
        who = source(chance.randrange(sizes.members))
        job, _ = write(submission.submit, uuid.uuid4().hex, who, AN_EDIT, **terms)
        write(submission.accept, job.id, "receipt")
        timed(database.read, spots_of, who.community, who.member)
        lease = easel.claim()
        write(leases.renew, lease, 60, 0.5)
        easel.preview(lease)
        easel.finish(lease)
        while database.read(outbox.due, "test", []):
            write(outbox.close, *write(outbox.take, "test", [], 60), "receipt")
    return times


def report(name, times):
    named = {"submit": submission.submit, "claim": leases.claim, "position": spots_of, "heartbeat": leases.renew}
    for operation, function in named.items():
        median, worst = statistics.median(times[function]), statistics.quantiles(times[function], n=100)[98]
        print(f"{name}: {operation} median {median:.1f} ms, 99th percentile {worst:.1f} ms")
    writes = [each for function, series in times.items() if function is not spots_of for each in series]
    print(f"{name}: a whole job makes {len(writes) / SAMPLES:.0f} writes, of {sum(writes) / SAMPLES:.0f} ms in all")


def settle(settings):
    """Real history piles up over months, so neither its vacuum nor its way to the disk is part of the load."""
    if settings.database_url:
        with psycopg.connect(settings.database_url.get_secret_value(), autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")
            connection.execute("CHECKPOINT")
    os.sync()


def claim_some(settings):
    claimed = []
    with open_storage(settings) as storage:
        for _ in range(CLAIMS_EACH):
            claimed.append(storage.database.write(leases.claim, 600).job.id)
            storage.database.write(endings.end, claimed[-1], State.DONE)
    return claimed


@contextmanager
def installation(name):
    with tempfile.TemporaryDirectory() as folder:
        if name == "SQLite":
            yield Settings(data_dir=folder, database_url=None, s3_bucket=None, _env_file=None)
            return
        with PostgresServer(durable=True) as server:
            yield Settings(data_dir=folder, database_url=server.url("postgres"), s3_bucket=None, _env_file=None)


def measure(name, sizes):
    with installation(name) as settings:
        with open_storage(settings) as storage:
            storage.database.write(fill, sizes)
            total = storage.database.read(lambda db: db.scalar(select(func.count()).select_from(jobs)))
        settle(settings)
        with open_storage(settings) as storage:
            report(f"{name}, {total:,} jobs", time_jobs(storage, sizes))
        with multiprocessing.Pool(WORKERS) as pool:
            started = time.perf_counter()
            claimed = [job for each in pool.map(claim_some, [settings] * WORKERS, chunksize=1) for job in each]
            rate = len(claimed) / (time.perf_counter() - started)
        shared = len(claimed) - len(set(claimed))
        print(
            f"{name}: {WORKERS} processes claimed and ended {len(claimed)} jobs, {rate:.0f} a second; {shared} shared"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for flag, default in (("finished", 1_000_000), ("waiting", 10_000), ("members", 1000)):
        parser.add_argument(f"--{flag}", type=int, default=default)
    sizes = parser.parse_args()
    for name in ("SQLite", "PostgreSQL"):
        measure(name, sizes)
