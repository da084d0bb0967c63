"""A bot's hold on one row of the outbox, which keeps any other bot from making the same call."""

import asyncio
import time
from contextlib import suppress

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from atelier_bot.records import Records
from atelier_core.errors import LeaseLostError
from atelier_core.queue import outbox
from atelier_core.queue.outbox import Parcel


class Lease:
    def __init__(self, parcel: Parcel, records: Records, seconds: float, asked_at: float) -> None:
        self.parcel = parcel
        self._records, self._seconds = records, seconds
        self._held_until = asked_at + seconds

    async def require(self) -> None:
        """One that has run out is still good if no other bot has taken the row."""
        if time.monotonic() >= self._held_until:
            await self.renew()

    async def renew(self) -> None:
        def extend(db: Connection) -> float | None:
            moment = time.monotonic()
            return moment if outbox.renew(db, self.parcel, self._seconds) else None

        if (renewed_at := await self._records.write(extend)) is None:
            self._held_until = 0
            raise LeaseLostError(self.parcel.job_id)
        self._held_until = renewed_at + self._seconds

    async def keep(self) -> None:
        """Until cancelled. Losing it does not cut off a call in flight, which might then post twice."""
        while True:
            await asyncio.sleep(self._seconds / 3)
            with suppress(SQLAlchemyError, LeaseLostError):
                await self.renew()
