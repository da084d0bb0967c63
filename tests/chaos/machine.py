"""The processes, the database and the disk of an installation under test, and what can happen to each."""

import asyncio
import multiprocessing
import os
import resource
import shutil
import signal
import sqlite3
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

from atelier_core.storage.opening import DATABASE_FILE
from tests.chaos import children
from tests.chaos.relay import Relay

LARGEST_DISK_BYTES = 2**29
RESTART_SECONDS = 0.3


@dataclass
class Seat:
    """A place for one process, which is filled again whenever it falls empty."""

    role: str
    process: multiprocessing.Process | None = None
    is_wanted: bool = True

    def signal(self, number):
        if self.process and self.process.is_alive():
            with suppress(ProcessLookupError):
                os.kill(self.process.pid, number)


class Machine:
    """`disk` is a small file system to hold the data. Without one, a limit on file size stands for a full disk."""

    def __init__(self, folder, postgres=None, s3=None, disk=None):
        if disk and (not disk.is_mount() or shutil.disk_usage(disk).total > LARGEST_DISK_BYTES or any(disk.iterdir())):
            raise ValueError(f"{disk} will be filled, so it must be an empty file system of at most 512 MiB.")
        self.folder, self.data_dir = folder, (disk or folder) / "data"
        self.environment = {"ATELIER_DATA_DIR": str(self.data_dir), **(postgres.new_settings() if postgres else {})}
        self.relay = s3 and Relay(s3.endpoint)
        if s3:
            self.environment |= s3.new_settings() | {"ATELIER_S3_ENDPOINT": self.relay.endpoint}
        self.seats = []
        self._postgres, self._disk = postgres, disk
        self.start_methods = {"bot": "forkserver", "worker": "forkserver"}
        multiprocessing.set_forkserver_preload(["tests.chaos.warm"])

    def add(self, role):
        self.seats.append(seat := Seat(role))
        return seat

    def wanted(self, role):
        return [seat for seat in self.seats if seat.role == role and seat.is_wanted]

    async def supervise(self, runs):
        """Until cancelled, which ends every process."""
        try:
            while True:
                for seat in [seat for seat in self.seats if not (seat.process and seat.process.is_alive())]:
                    if seat.is_wanted:
                        arguments = (runs[seat.role], self.environment, self.folder)
                        context = multiprocessing.get_context(self.start_methods[seat.role])
                        seat.process = context.Process(target=children.enter, args=arguments, daemon=True)
                        seat.process.start()
                    else:
                        self.seats.remove(seat)
                await asyncio.sleep(RESTART_SECONDS)
        finally:
            for seat in self.seats:
                seat.signal(signal.SIGKILL)
                if seat.process:
                    seat.process.join()

    def interrupt_database(self, seconds):
        """PostgreSQL crashes and recovers. SQLite has no server, so another program sits on its lock."""
        if self._postgres:
            self._postgres.stop()
            time.sleep(seconds)
            self._postgres.start()
            return
        with closing(sqlite3.connect(self.data_dir / DATABASE_FILE, timeout=30, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE")
            time.sleep(seconds)

    @contextmanager
    def full_disk(self):
        if self._disk:
            filler = self._disk / "filler"
            with filler.open("wb", buffering=0) as file, suppress(OSError):
                for _ in range(LARGEST_DISK_BYTES // 2**20):
                    file.write(bytes(2**20))
        else:
            self._limit_files(0)
        try:
            yield
        finally:
            if self._disk:
                filler.unlink()
            else:
                self._limit_files(resource.RLIM_INFINITY)

    def _limit_files(self, size):
        for seat in self.seats:
            if seat.process and seat.process.is_alive():
                with suppress(ProcessLookupError):
                    resource.prlimit(seat.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
