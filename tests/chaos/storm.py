"""One seeded run: members keep asking while faults are dealt, and then all is left to settle.

The seed fixes the requests and the faults, in order. It cannot fix where in a process's work each fault lands.
"""

import asyncio
import itertools
import random
import time
from dataclasses import dataclass

from sqlalchemy import func, select

from atelier_core.queue.job import UNFINISHED
from atelier_core.storage.tables import jobs, outbox, tallies
from tests.chaos import children
from tests.chaos.faults import Faults
from tests.chaos.stage import staged, until
from tests.chaos.venues import FIRST_MEMBER, DiscordVenue, SlackVenue
from tests.chaos.verdict import judge

CHANNELS, WORKERS, ASKERS = 3, 2, 8
PROMPTS = {children.QUICK: 50, None: 35, children.SLOW: 10, children.REFUSED: 5}
DEADLY_EVERY, FIRST_DEADLY = 100, 3
WAITING_SECONDS = 4
"""How long a member waits for an outcome before the next one asks."""
SETTLING_SECONDS = 120


@dataclass
class Request:
    member: int
    venue: object
    channel: str
    prompt: str | None
    at: float
    had_bot: bool
    acknowledged: bool = False


class Storm:
    def __init__(self, machine, seed):
        self.requests = []
        self.venues = [DiscordVenue(), SlackVenue()]
        self._machine, self._seed = machine, seed
        self._channels = {venue: [venue.add_channel() for _ in range(CHANNELS)] for venue in self.venues}
        self.faults = Faults(machine, self.venues, self._channels)
        self._accepted, self._answered = set(), set()

    async def run(self, job_count, fault_count, seconds, kinds=None):
        """Stop asking once both counts are reached, or after `seconds`. Every kind of fault comes equally often."""
        async with staged(self._machine, self.venues, WORKERS) as database:
            watching = asyncio.create_task(self._watch())
            started, chance = time.perf_counter(), random.Random(self._seed)
            kinds = list(kinds or self.faults.by_name)
            rounds = (chance.sample(kinds, len(kinds)) for _ in itertools.count())
            names = list(itertools.islice(itertools.chain.from_iterable(rounds), fault_count))
            deadline = started + seconds
            dealing = asyncio.create_task(self._deal(names, job_count, deadline))

            def is_over():
                return time.perf_counter() > deadline or (dealing.done() and len(self._accepted) >= job_count)

            await asyncio.gather(dealing, *(self._keep_asking(is_over) for _ in range(ASKERS)))
            watching.cancel()
            for venue in self.venues:
                venue.weather.forecast.clear()
            for _ in range(2):  # a request that was still in hand may have become a job
                await until(lambda: not database.read(self._outstanding), SETTLING_SECONDS)
                await asyncio.sleep(0.5)
            rows = database.read(lambda db: db.execute(select(jobs)).all())
            endings = database.read(lambda db: db.scalar(select(func.sum(tallies.c.jobs))))
            return judge(self, rows, endings, time.perf_counter() - started)

    async def _deal(self, names, job_count, deadline):
        """Spread over the accepted jobs, so that a slow machine meets the same storm as a quick one."""
        async with asyncio.TaskGroup() as dealt:
            for number, name in enumerate(names):
                due = (number + 0.5) * job_count / len(names)
                if await until(lambda due=due: len(self._accepted) >= due, deadline - time.perf_counter()):
                    dealt.create_task(self.faults.deal(name, random.Random(f"{self._seed} fault {number}")))

    async def _keep_asking(self, is_over):
        while not is_over():
            number = len(self.requests)
            chance = random.Random(f"{self._seed} request {number}")
            venue, (prompt,) = chance.choice(self.venues), chance.choices(list(PROMPTS), PROMPTS.values())
            prompt = children.DEADLY if number % DEADLY_EVERY == FIRST_DEADLY else prompt
            channel, member = chance.choice(self._channels[venue]), FIRST_MEMBER + number
            request = Request(member, venue, channel, prompt, time.perf_counter(), bool(venue.server.sockets))
            self.requests.append(request)
            request.acknowledged = await venue.ask(channel, member, prompt)
            seconds = WAITING_SECONDS if request.acknowledged else 1
            await until(lambda member=member: member in self._answered, seconds, every=0.1)
            await asyncio.sleep(chance.random() * 0.2)

    async def _watch(self):
        read = dict.fromkeys(self.venues, 0)
        while True:
            for venue in self.venues:
                posts = venue.posts()
                for seen in map(venue.sighting, posts[max(0, read[venue] - ASKERS) :]):  # Discord's begin blank
                    if seen.showed_a_place:
                        self._accepted.add(seen.member)
                    if seen.outcome:
                        self._answered.add(seen.member)
                read[venue] = len(posts)
            await asyncio.sleep(0.1)

    def _outstanding(self, db):
        owed = select(outbox.c.job_id).join(jobs).where(jobs.c.channel.not_in(self.faults.deleted_channels))
        return db.execute(owed.union(select(jobs.c.id).where(jobs.c.state.in_(UNFINISHED)))).first()
