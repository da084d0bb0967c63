"""Works through the outbox until the platform has every outcome."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from atelier_bot.delivery.errand import Errand, current_errand
from atelier_bot.delivery.lease import Lease
from atelier_bot.delivery.places import nonce, place_of
from atelier_bot.messages import Message
from atelier_bot.platform import Place, Platform, StatusGoneError, TooLargeError, UnreachableError
from atelier_bot.records import Records
from atelier_bot.wording import jobs as wording
from atelier_core.community.rules import rules_of
from atelier_core.logs import current_job
from atelier_core.queue import outbox
from atelier_core.queue.job import Job, Source, State, find_job, source_of
from atelier_core.queue.outbox import Parcel, Step

log = logging.getLogger(__name__)

CALL_SECONDS = 300
"""Long enough for a large upload, or for a library that sleeps through a rate limit."""
PARTING_SECONDS = 5
TAKEOVER_SECONDS = 2
"""For a bot that only lost its database for a while to record what it has posted, before another posts it again."""


class Courier:
    def __init__(
        self, platform: Platform, records: Records, lease_seconds: float, status_lock: Callable[[int], asyncio.Lock]
    ) -> None:
        self._platform = platform
        self._records = records
        self._lease_seconds = lease_seconds
        self._status_lock = status_lock
        self._sending: dict[str, asyncio.Task[None]] = {}  # by channel

    async def dispatch(self) -> None:
        """Start on whatever is due."""
        self._sending = {channel: task for channel, task in self._sending.items() if not task.done()}
        platform, busy = self._platform.profile.name, list(self._sending)
        if await self._records.read(outbox.due, platform, busy):
            asked_at = time.monotonic()
            for parcel in await self._records.write(outbox.take, platform, busy, self._lease_seconds):
                lease = Lease(parcel, self._records, self._lease_seconds, asked_at)
                self._sending[parcel.channel] = asyncio.create_task(self._deliver(parcel, lease))

    async def stop(self) -> None:
        """Let calls in flight finish: one that is cut off is made again later, and might post twice."""
        if self._sending:
            await asyncio.wait(self._sending.values(), timeout=PARTING_SECONDS)
        for task in self._sending.values():
            task.cancel()
        await asyncio.gather(*self._sending.values(), return_exceptions=True)

    async def _deliver(self, parcel: Parcel, lease: Lease) -> None:
        current_job.set(parcel.job_id)
        current_errand.set(Errand(self._records, parcel.job_id, lease))
        write = self._records.insist
        try:
            receipt = await self._call_holding(lease)
        except UnreachableError as error:
            log.warning("The %s cannot be delivered: %s", parcel.step, error)
            await write(outbox.retry_if_let_back, parcel)
        except TooLargeError:
            await write(outbox.retry_lighter, parcel)
        except Exception as error:
            log.warning("The %s will be tried again: %s: %s", parcel.step, type(error).__name__, error)
            await write(outbox.retry_later, parcel)
        else:
            await write(outbox.close, parcel, receipt)

    async def _call_holding(self, lease: Lease) -> str | None:
        keeping = asyncio.create_task(lease.keep())
        try:
            if lease.parcel.is_taken_over:
                await asyncio.sleep(TAKEOVER_SECONDS)
                await lease.renew()
            return await asyncio.wait_for(self._call(lease.parcel), CALL_SECONDS)
        finally:
            keeping.cancel()

    async def _call(self, parcel: Parcel) -> str | None:
        if parcel.step is Step.REMOVE and parcel.subject:
            await self._platform.remove(parcel.subject)
            return None
        if parcel.step is Step.NOTICE and parcel.subject:
            source = await self._records.read(source_of, parcel.job_id)
            await self._tell_moderators(source, wording.notice(parcel.job_id, source, parcel.subject), parcel)
            return None
        job = await self._records.read(find_job, parcel.job_id)
        if job is None:
            return None
        if parcel.step is Step.RETIRE:
            await self._retire(job)
            return None
        if parcel.step is Step.REPORT:
            return await self._report(job, parcel)
        shared = parcel.step is Step.SHARE
        message = wording.result(job, lighter=parcel.lighter, shared=shared)
        place = Place(job.source.channel, job.source.thread) if shared else place_of(job)
        return await self._platform.post(place, message, nonce=nonce(job.id, job.created_at, parcel.id))

    async def _retire(self, job: Job) -> None:
        if job.status_receipt is None:
            return
        async with self._status_lock(job.id):  # or a progress edit in flight could land after this one
            with suppress(StatusGoneError):
                if job.state is State.CANCELLED:  # there is no other message to say so
                    await self._platform.update(job.status_receipt, wording.summary(job))
                else:
                    await self._platform.retire(job.status_receipt, wording.summary(job))

    async def _report(self, job: Job, parcel: Parcel) -> str | None:
        if not (job.outcome and parcel.subject):
            return None
        receipt = await self._records.read(outbox.result_receipt, job.id)
        message = wording.report(job, job.outcome, parcel.subject, receipt)
        message = replace(message, files=()) if parcel.lighter else message
        return await self._tell_moderators(job.source, message, parcel)

    async def _tell_moderators(self, source: Source, message: Message, parcel: Parcel) -> str | None:
        rules = await self._records.read(rules_of, source.community)
        if not (rules and rules.reports_channel):
            return None
        return await self._platform.post(Place(rules.reports_channel), message, nonce=nonce(source, parcel.id))
