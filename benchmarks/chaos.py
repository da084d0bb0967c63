"""The long chaos run, on Linux: python -m benchmarks.chaos sqlite|postgresql [--disk FOLDER]

SQLite keeps its files in a folder, and PostgreSQL in S3. It exits with 1 if a promise was broken,
or if the time ran out before the jobs and faults were reached.
"""

import argparse
import asyncio
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.chaos.machine import Machine
from tests.chaos.storm import Storm
from tests.chaos.verdict import Verdict
from tests.support.servers import PostgresServer, S3Server


def report(verdict: Verdict) -> None:
    totals = f"{verdict.requests} requests, {verdict.accepted} accepted, {verdict.faults.total()} faults"
    print(f"{totals}, in {verdict.seconds:.0f} s")
    for title in ("faults", "outcomes", "not_accepted", "repeats", "blemishes"):
        counts = +getattr(verdict, title)
        print(f"\n{title.replace('_', ' ').capitalize()}: {counts.total()}")
        for key, count in sorted(counts.items(), key=str):
            print(f"{count:6}  {key if isinstance(key, str) else ' / '.join(map(str, key))}")
    print(f"\nBroken promises: {len(verdict.broken_promises)}", *verdict.broken_promises, sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=("sqlite", "postgresql"))
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=20, help="when to stop asking in any case")
    parser.add_argument("--disk", type=Path, help="an empty tmpfs of about 64 MB, to hold the data and be filled")
    arguments = parser.parse_args()

    folder = Path(tempfile.mkdtemp(prefix="atelier-chaos-"))
    print(f"The processes log to {folder / 'log'}", flush=True)
    with ExitStack() as running:
        servers = (PostgresServer(), S3Server()) if arguments.database == "postgresql" else ()
        machine = Machine(folder, *map(running.enter_context, servers), disk=arguments.disk)
        storm = Storm(machine, arguments.seed)
        verdict = asyncio.run(storm.run(arguments.jobs, arguments.faults, arguments.minutes * 60))
    shutil.rmtree(machine.data_dir)
    report(verdict)
    is_complete = verdict.accepted >= arguments.jobs and verdict.faults.total() >= arguments.faults
    return 0 if is_complete and not verdict.broken_promises else 1


if __name__ == "__main__":
    raise SystemExit(main())
