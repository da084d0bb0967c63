"""Every fault that the chaos test deals. Each draws on a generator of its own, and ends by itself."""

import asyncio
import signal
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from tests.chaos.stage import LEASE_SECONDS, until
from tests.chaos.weather import Trouble, cut

OUTAGE_SECONDS = (0.3, 1.75 * LEASE_SECONDS)
"""So that some outlast a lease."""
PATIENCE_SECONDS = 20


@dataclass
class Blow:
    name: str
    started: float
    ended: float


class Faults:
    def __init__(self, machine, venues, channels):
        self.blows = []
        self.deleted_channels = set()
        self._machine, self._venues, self._channels = machine, venues, channels
        self._hardware, self._upgrading = asyncio.Lock(), asyncio.Lock()
        self.by_name = {
            **{f"{role} killed": partial(self._kill, role) for role in ("bot", "worker")},
            **{f"{role} frozen": partial(self._freeze, role) for role in ("bot", "worker")},
            "bot upgraded": self._upgrade_bot,
            "worker stopped": self._stop_worker,
            "database interrupted": self._interrupt_database,
            **({"S3 cut off": self._cut_off_s3} if machine.relay else {"disk full": self._fill_disk}),
            **{str(trouble): partial(self._spoil_calls, trouble) for trouble in Trouble},
            "socket dropped": self._drop_sockets,
            "status deleted": self._delete_statuses,
            "permissions lost": self._close_channel,
            "channel deleted": self._delete_channel,
        }

    async def deal(self, name, chance):
        await asyncio.sleep(chance.random() * 0.3)
        await self.by_name[name](chance, partial(self._recorded, name))

    @contextmanager
    def _recorded(self, name):
        started = time.perf_counter()
        yield
        self.blows.append(Blow(name, started, time.perf_counter()))

    async def _victim(self, role, chance):
        seat = chance.choice(self._machine.wanted(role))
        await until(lambda: seat.process and seat.process.is_alive(), PATIENCE_SECONDS)
        return seat

    async def _kill(self, role, chance, recorded):
        seat = await self._victim(role, chance)
        with recorded():
            seat.signal(signal.SIGKILL)

    async def _freeze(self, role, chance, recorded):
        seat = await self._victim(role, chance)
        with recorded():
            seat.signal(signal.SIGSTOP)
            await asyncio.sleep(chance.uniform(*OUTAGE_SECONDS))
            seat.signal(signal.SIGCONT)

    async def _stop_worker(self, chance, recorded):
        seat = await self._victim("worker", chance)
        with recorded():
            seat.signal(signal.SIGTERM)

    async def _upgrade_bot(self, chance, recorded):
        """A second bot starts, both serve for a while, and the first is asked to stop."""
        async with self._upgrading:
            with recorded():
                (old,) = self._machine.wanted("bot")
                self._machine.add("bot")
                await until(lambda: all(len(venue.server.sockets) > 1 for venue in self._venues), PATIENCE_SECONDS)
                await asyncio.sleep(chance.uniform(1, 4 * LEASE_SECONDS))
                old.is_wanted = False
                old.signal(signal.SIGTERM)
                if not await until(lambda: old not in self._machine.seats, 3 * PATIENCE_SECONDS):
                    raise TimeoutError("A bot that was asked to stop is still running.")

    async def _interrupt_database(self, chance, recorded):
        async with self._hardware:
            with recorded():
                await asyncio.to_thread(self._machine.interrupt_database, chance.uniform(*OUTAGE_SECONDS))

    async def _fill_disk(self, chance, recorded):
        async with self._hardware:
            with recorded(), self._machine.full_disk():
                await asyncio.sleep(chance.uniform(*OUTAGE_SECONDS))

    async def _cut_off_s3(self, chance, recorded):
        with recorded(), self._machine.relay.cut():
            await asyncio.sleep(chance.uniform(*OUTAGE_SECONDS))

    async def _spoil_calls(self, trouble, chance, recorded):
        forecast = chance.choice(self._venues).weather.forecast
        with recorded():
            forecast.extend([(trouble, chance.choice((500, 502, 503)))] * chance.randint(1, 6))
            await until(lambda: not forecast, PATIENCE_SECONDS)

    async def _drop_sockets(self, chance, recorded):
        sockets = chance.choice(self._venues).server.sockets
        await until(lambda: sockets, PATIENCE_SECONDS)
        with recorded():
            for request in list(sockets.values()):
                cut(request)

    async def _delete_statuses(self, chance, recorded):
        venue = chance.choice(self._venues)

        def statuses():
            return [post for post in venue.posts()[-30:] if venue.sighting(post).is_live_status]

        await until(statuses, PATIENCE_SECONDS)
        with recorded():
            for post in statuses():
                post.deleted = True

    async def _close_channel(self, chance, recorded):
        venue = chance.choice(self._venues)
        channel = chance.choice(self._channels[venue])
        with recorded():
            venue.set_closed(channel, True)
            await asyncio.sleep(chance.uniform(*OUTAGE_SECONDS))
            venue.set_closed(channel, False)

    async def _delete_channel(self, chance, recorded):
        venue = chance.choice(self._venues)
        channels = self._channels[venue]
        with recorded():
            self.deleted_channels.add(channel := channels.pop(chance.randrange(len(channels))))
            venue.delete_channel(channel)
            channels.append(venue.add_channel())
