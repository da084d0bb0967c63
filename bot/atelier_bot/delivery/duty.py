import math
import time
import uuid
from contextlib import suppress

from sqlalchemy.exc import SQLAlchemyError

from atelier_bot.records import Records
from atelier_core.queue import duties


class Duty:
    """Of the bots that overlap during an upgrade, only one holds it."""

    def __init__(self, name: str, records: Records, lease_seconds: float) -> None:
        self._name, self._records, self._lease_seconds = name, records, lease_seconds
        self._holder = uuid.uuid4().hex
        self._asked_at = -math.inf
        self._is_held = False

    async def is_held(self) -> bool:
        if (moment := time.monotonic()) - self._asked_at > self._lease_seconds / 4:
            self._is_held = await self._records.write(duties.take, self._name, self._holder, self._lease_seconds)
            self._asked_at = moment
        return self._is_held

    async def give_up(self) -> None:
        with suppress(SQLAlchemyError):  # then its lease runs out
            await self._records.write(duties.give_up, self._holder)
