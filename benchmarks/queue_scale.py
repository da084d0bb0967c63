"""The queue under a large community's load, on SQLite and on PostgreSQL.

    python -m benchmarks.queue_scale [--finished 1000000] [--waiting 10000] [--members 1000]

Each time is a whole transaction with its commit to disk. Needs `initdb` and `postgres` on the PATH.
"""

import argparse
import multiprocessing
import random
import statistics
import tempfile
import time
from contextlib import contextmanager

from sqlalchemy import func, insert, literal, select

from atelier_core.commands.catalogue import dump_request
from atelier_core.community.rules import Rules, found
from atelier_core.queue import endings, leases, submission
from atelier_core.queue.job import Source, State
from atelier_core.queue.turns import Outlook, recount
from atelier_core.settings import Settings
from atelier_core.storage.opening import open_storage
from atelier_core.storage.tables import jobs, members
from tests.support.jobs import AN_EDIT
from tests.support.servers import PostgresServer

COMMUNITIES, SAMPLES, WORKERS, CLAIMS_EACH = 10, 500, 16, 50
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


def time_operations(database, sizes):
    times, chance = {"submit": [], "claim": [], "position": []}, random.Random(0)

    def timed(name, call, *arguments, **options):
        started = time.perf_counter()
        answer = call(*arguments, **options)
        times[name].append(1000 * (time.perf_counter() - started))
        return answer

    for sample in range(SAMPLES):
        who, terms = source(chance.randrange(sizes.members)), {"rules": RULES, "longest_wait_seconds": float("inf")}
        job, _ = timed("submit", database.write, submission.submit, f"new/{sample}", who, AN_EDIT, **terms)
        database.write(submission.accept, job.id, "receipt")
        timed("position", database.read, lambda db, who=who: Outlook(db).spots_of(who.community, who.member))
        database.write(endings.end, timed("claim", database.write, leases.claim, 60).job.id, State.DONE)
    return times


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
            database = storage.database
            database.write(fill, sizes)
            if name == "PostgreSQL":  # what autovacuum does within a minute of such a load
                database.write(lambda db: db.exec_driver_sql("ANALYZE"))
            total = database.read(lambda db: db.scalar(select(func.count()).select_from(jobs)))
            for operation, times in time_operations(database, sizes).items():
                median, worst = statistics.median(times), statistics.quantiles(times, n=100)[98]
                print(f"{name}, {total:,} jobs: {operation} median {median:.1f} ms, 99th percentile {worst:.1f} ms")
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
