"""The loop that drives delivery for one platform."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from atelier_bot.delivery.courier import Courier
from atelier_bot.delivery.statuses import Statuses
from atelier_bot.platform import Platform
from atelier_bot.records import Records

log = logging.getLogger(__name__)

OUTBOX_SECONDS = 0.05
STATUS_SECONDS = 0.2
AFTER_ERROR_SECONDS = 2


async def deliver(platform: Platform, records: Records, lease_seconds: float) -> None:
    """Runs until cancelled."""
    statuses = Statuses(platform, records, lease_seconds)
    courier = Courier(platform, records, lease_seconds, statuses.lock)
    try:
        await asyncio.gather(repeat(courier.dispatch, OUTBOX_SECONDS), repeat(statuses.refresh, STATUS_SECONDS))
    finally:
        await asyncio.gather(statuses.stop(), courier.stop())


async def repeat(chore: Callable[[], Awaitable[None]], rest_seconds: float) -> None:
    """A chore that fails, as it will while the disk is full, is tried again."""
    while True:
        started = time.monotonic()
        try:
            await chore()
        except Exception:
            log.exception("%s failed", chore.__name__)
            await asyncio.sleep(AFTER_ERROR_SECONDS)
        # A chore that has grown slow, as it will when thousands of posts are owed, must leave time for requests.
        await asyncio.sleep(max(rest_seconds, min(AFTER_ERROR_SECONDS, 4 * (time.monotonic() - started))))
