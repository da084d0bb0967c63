"""atelier jobs, backup, restore and health."""

from argparse import Namespace
from pathlib import Path

from atelier.cli.flags import AddCommand
from atelier.cli.terminal import tell

STATES = ("waiting", "running", "done", "failed", "cancelled")


def register(add_command: AddCommand) -> None:
    parser = add_command("jobs", "List, inspect, retry and cancel jobs")
    parser.set_defaults(run=jobs, action="list", state=None, limit=20)
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    listing = actions.add_parser("list", help="List the latest jobs")
    listing.add_argument("--state", choices=STATES)
    listing.add_argument("--limit", metavar="N", type=int, default=20)
    summaries = {"show": "Print all about a job, as JSON", "retry": "Run a failed job again", "cancel": "Cancel a job"}
    for name, summary in summaries.items():
        actions.add_parser(name, help=summary).add_argument("job", metavar="JOB")

    parser = add_command("backup", "Copy the database and files to a new folder, while Atelier runs")
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.set_defaults(run=backup)
    parser = add_command("restore", "Copy a backup into the empty database and store that the settings name")
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.set_defaults(run=restore)
    add_command("health", "Exit with 0 if a worker on this machine is alive").set_defaults(run=health)


def jobs(arguments: Namespace) -> None:
    from atelier import jobs
    from atelier_core.settings import Settings
    from atelier_core.storage.opening import open_storage

    with open_storage(Settings.load()) as storage:
        if arguments.action in (None, "list"):
            print(storage.database.read(jobs.listing, arguments.state, max(1, arguments.limit)))
        elif arguments.action == "show":
            print(storage.database.read(jobs.show, arguments.job))
        else:
            tell(storage.database.write(jobs.retry if arguments.action == "retry" else jobs.cancel, arguments.job))


def backup(arguments: Namespace) -> None:
    from atelier_core.settings import Settings
    from atelier_core.storage import transfer

    tell(f"Backed up {transfer.back_up(Settings.load(), arguments.folder)} jobs to {arguments.folder}.")


def restore(arguments: Namespace) -> None:
    from atelier_core.settings import Settings
    from atelier_core.storage import transfer

    tell(f"Restored {transfer.restore(Settings.load(), arguments.folder)} jobs.")


def health(_: Namespace) -> int:
    import socket

    from atelier_core.queue.workers import living_workers
    from atelier_core.settings import Settings
    from atelier_core.storage.opening import open_storage

    with open_storage(Settings.load()) as storage:
        here = [worker for worker in storage.database.read(living_workers) if worker.host == socket.gethostname()]
    print("\n".join(f"A worker is alive, on {worker.device}." for worker in here) or "No worker is alive here.")
    return 0 if here else 1
