"""What a platform with no check for repeated posts needs to know of the delivery that it is making."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from atelier_bot.delivery.lease import Lease
from atelier_bot.records import Records
from atelier_core.queue import outbox
from atelier_core.queue.outbox import Step


@dataclass(frozen=True)
class Errand:
    records: Records
    job_id: int
    lease: Lease | None = None
    """None for a status and its previews, which are not owed."""

    async def uploads(self) -> dict[str, str]:
        """The receipts that any try, by any bot, has announced for this job, by their labels."""
        return await self.records.read(outbox.labelled_posts, self.job_id)

    @asynccontextmanager
    async def showing(self, label: str, receipt: str) -> AsyncIterator[None]:
        """Record files before they are shown, so that a later try finds them, and erasing the job reaches them."""
        if self.lease:
            await self.records.insist(outbox.announce_upload, self.lease.parcel, label, receipt)
        else:
            await self.records.insist(outbox.record_post, self.job_id, Step.PREVIEW, receipt, label)
        yield
        await self.records.insist(outbox.remove_if_unwanted, self.job_id, receipt)


current_errand: ContextVar[Errand | None] = ContextVar("current_errand", default=None)
"""None in the answer to a request, which is tried only once."""
