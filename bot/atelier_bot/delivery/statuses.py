"""Keeps status messages true, within a platform's budget of edits. A failed edit costs nothing but itself."""

import asyncio
import logging
import math
import time
from dataclasses import dataclass, field, replace

from atelier_bot.delivery.duty import Duty
from atelier_bot.delivery.errand import Errand, current_errand
from atelier_bot.delivery.places import nonce, place_of
from atelier_bot.messages import Line
from atelier_bot.platform import Platform, StatusGoneError, UnreachableError
from atelier_bot.records import Records
from atelier_bot.wording import jobs as wording
from atelier_core.logs import current_job
from atelier_core.queue import outbox, submission
from atelier_core.queue.job import UNFINISHED, State, find_job, has_ended
from atelier_core.queue.turns import Spot, lineup, running_spots

log = logging.getLogger(__name__)

EDIT_SECONDS = 30
SPOTS_PER_SECOND = 1000


@dataclass
class Shown:
    """What a job's status message last said, as far as this process knows."""

    standing: Line | None
    at: float
    has_preview: bool = False
    unreachable: bool = False
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Statuses:
    def __init__(self, platform: Platform, records: Records, lease_seconds: float) -> None:
        self._platform = platform
        self._records = records
        self._duty = Duty(f"{platform.profile.name} statuses", records, lease_seconds)
        self._shown: dict[int, Shown] = {}
        self._last_edit: dict[str, float] = {}  # by community
        self._lineup_due = -math.inf
        self._edits: set[asyncio.Task[None]] = set()

    def lock(self, job_id: int) -> asyncio.Lock:
        """Held while the job's status is being edited."""
        return self._shown[job_id].lock if job_id in self._shown else asyncio.Lock()

    async def refresh(self) -> None:
        """Start the most pressing edit in each community that has budget for one."""
        profile, spots = self._platform.profile, await self._read_spots()
        moment = time.monotonic()
        if spots and not await self._duty.is_held():  # two bots would upload each preview twice
            self._shown |= {spot.job_id: Shown(None, moment, spot.has_preview) for spot in spots}
            return
        for spot in spots:
            if spot.state is State.NEW or spot.job_id not in self._shown:
                standing = wording.standing(spot) if spot.state is State.NEW else None
                self._shown[spot.job_id] = Shown(standing, moment)
        stale = [spot for spot in spots if self._is_stale(spot, moment)]
        for spot in sorted(stale, key=lambda spot: (spot.state is not State.RUNNING, self._shown[spot.job_id].at)):
            if moment - self._last_edit.get(spot.community, -math.inf) >= profile.pace.community:
                self._last_edit[spot.community] = moment
                shown = self._shown[spot.job_id]
                await shown.lock.acquire()
                edit = asyncio.create_task(self._edit(spot, shown))
                self._edits.add(edit)
                edit.add_done_callback(self._edits.discard)

    async def stop(self) -> None:
        for edit in self._edits:
            edit.cancel()
        await asyncio.gather(*self._edits, return_exceptions=True)
        await self._duty.give_up()

    async def _read_spots(self) -> list[Spot]:
        """The running jobs, and those that wait too unless there are so many that reading them would slow requests."""
        name, moment = self._platform.profile.name, time.monotonic()
        if moment < self._lineup_due:
            return [spot for spot in await self._records.read(running_spots) if spot.platform == name]
        spots = await self._records.read(lineup)
        self._lineup_due, unfinished = moment + len(spots) / SPOTS_PER_SECOND, {spot.job_id for spot in spots}
        self._shown = {id_: shown for id_, shown in self._shown.items() if id_ in unfinished or shown.lock.locked()}
        return [spot for spot in spots if spot.platform == name]

    def _is_stale(self, spot: Spot, moment: float) -> bool:
        shown, pace = self._shown[spot.job_id], self._platform.profile.pace
        if shown.unreachable or shown.lock.locked():
            return False
        if spot.has_preview and not shown.has_preview:
            return True
        rest = pace.running if spot.state is State.RUNNING else pace.waiting
        return moment - shown.at >= rest and wording.standing(spot) != shown.standing

    async def _edit(self, spot: Spot, shown: Shown) -> None:
        current_job.set(spot.job_id)
        current_errand.set(Errand(self._records, spot.job_id))
        try:
            async with asyncio.timeout(EDIT_SECONDS):
                await self._show(spot)
            shown.standing = wording.standing(spot)
        except UnreachableError:
            shown.unreachable = True  # Discord blocks an address that keeps earning refusals
        except Exception as error:
            log.warning("The status could not be updated: %s: %s", type(error).__name__, error)
        finally:
            shown.has_preview, shown.at = spot.has_preview, time.monotonic()
            shown.lock.release()

    async def _show(self, spot: Spot) -> None:
        job = await self._records.read(find_job, spot.job_id)
        if job is None or job.state not in UNFINISHED or job.status_receipt is None:
            return
        message = wording.status(job, spot)
        try:
            await self._platform.update(job.status_receipt, message)
        except StatusGoneError:
            place = replace(place_of(job), status=None)
            receipt = await self._platform.post(place, message, nonce=nonce(job.id, job.created_at, job.status_receipt))
            await self._records.insist(submission.accept, job.id, receipt)
        else:
            if await self._records.read(has_ended, job.id):  # another bot may have retired it before this edit landed
                await self._records.insist(outbox.retire_again, job.id)
