"""Tells each open page which jobs have changed. A receipt here is a job's number."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from atelier_bot.messages import Message

NO_JOB = "none"


class Changes:
    """Each job is held once however often it changes, so a page that lags costs no memory."""

    def __init__(self) -> None:
        self._jobs: set[int] = set()
        self._waiting = asyncio.Event()

    def add(self, job_id: int) -> None:
        self._jobs.add(job_id)
        self._waiting.set()

    async def take(self) -> list[int]:
        await self._waiting.wait()
        self._waiting.clear()
        jobs, self._jobs = self._jobs, set()
        return sorted(jobs)


class Feed:
    def __init__(self) -> None:
        self._watchers: set[Changes] = set()

    def show(self, message: Message) -> str:
        """Pass on that the message's job has changed, and return its receipt."""
        receipt = NO_JOB if message.job_id is None else str(message.job_id)
        self.touch(receipt)
        return receipt

    def touch(self, receipt: str) -> None:
        if receipt != NO_JOB:
            for changes in self._watchers:
                changes.add(int(receipt))

    @contextmanager
    def watch(self) -> Iterator[Changes]:
        changes = Changes()
        self._watchers.add(changes)
        try:
            yield changes
        finally:
            self._watchers.remove(changes)
