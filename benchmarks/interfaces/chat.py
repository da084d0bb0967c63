"""Runs the script through Discord, Slack and the studio, at their real pace, against a real worker."""

import asyncio
import time
from collections import defaultdict
from dataclasses import replace
from functools import partial

from sqlalchemy import select

from atelier_bot.wording.buttons import button
from atelier_core.commands.catalogue import REQUESTS
from atelier_core.commands.remix import Remix
from atelier_core.queue.job import find_job
from atelier_core.queue.workers import living_workers
from atelier_core.settings import BotSettings
from atelier_core.storage.opening import open_storage
from atelier_core.storage.tables import jobs
from benchmarks.interfaces import inputs, script
from benchmarks.interfaces.timing import Timing, peak_bytes, reset_peak
from tests.support.chat import Picture
from tests.support.discord_chat import DiscordChat
from tests.support.processes import running, wait_until
from tests.support.slack_chat import SlackChat
from tests.support.studio_chat import StudioChat

DRIVERS = {
    "discord": partial(DiscordChat, quick=False),
    "slack": partial(SlackChat, minute_seconds=60),
    "studio": partial(StudioChat, quick=False),
}
REST_SECONDS = {"discord": 0.5, "slack": 2.2, "studio": 0.2}
"""Before a public post, so that it finds the system idle and the platform's budgets refilled."""
PATIENCE_SECONDS = 300
REMIX_LABELS = {button(remix).label for remix in Remix}
HANDOVER = "From a 12 MP edit's last step to the next job's start"


def measure(platform, record):
    async def visit():
        async with DRIVERS[platform](storage, settings) as chat:
            await Visitor(platform, chat, storage.database, worker.pid, record).follow_script()

    def is_ready():
        assert worker.poll() is None, "the worker has ended"
        return any(each.is_ready for each in storage.database.read(living_workers))

    settings = BotSettings()
    with open_storage(settings) as storage, running("worker") as worker:
        wait_until(is_ready, PATIENCE_SECONDS)
        asyncio.run(visit())


class Deliveries:
    """When the platform had each job's first preview and its result. Watching the channel would slow the engine."""

    def __init__(self, adapter):
        self.previews = {}
        self.results = defaultdict(asyncio.get_running_loop().create_future)
        adapter.post, adapter.update = self._watching(adapter.post), self._watching(adapter.update)

    def _watching(self, call):
        async def watched(where, message, **options):
            receipt = await call(where, message, **options)
            if message.notify:
                self.results[message.job_id].set_result(time.time())
            elif message.files and message.progress is not None:
                self.previews.setdefault(message.job_id, time.time())
            return receipt

        return watched


class Visitor:
    def __init__(self, platform, chat, database, worker_pid, record):
        self.platform, self.chat, self.database = platform, chat, database
        self.worker_pid, self.record = worker_pid, record
        self.deliveries = Deliveries(chat.adapter)
        self.answers, self.job_ids = {}, {}  # by label

    async def follow_script(self):
        await self.time_all(script.CHAT)
        if self.platform == "discord":  # the platform plays no part in it
            await self.time_handover()
        else:
            await self.start_print()
        await self.time_all(script.DURING_PRINT + script.CLOSING)

    async def time_all(self, steps):
        for step in steps:
            if not (step.needs_others if self.platform == "studio" else step.is_advanced):
                self.record(await self.time(step))

    async def time(self, step):
        ask, earlier_job = await self.prepare(step), self.latest_job().id if self.job_ids else None
        if makes_a_job(step) or step.action == "style feature":
            await asyncio.sleep(REST_SECONDS[self.platform])
        reset_peak(self.worker_pid)
        started = time.time()
        answer = self.answers[step.label] = await ask()
        answered = time.time() - started
        assert answer, f"{step.label} had no answer"
        if not makes_a_job(step):
            return Timing(self.platform, step.label, answered)

        number = self.job_ids[step.label] = self.latest_job().id
        assert number != earlier_job, answer.text
        posted, engine = await self.await_result(number)
        previewed = self.deliveries.previews.get(number)
        preview = previewed and previewed - self.latest_job().started_at
        peak = peak_bytes(self.worker_pid)
        return Timing(self.platform, step.label, answered, preview, posted - started, engine, peak)

    async def prepare(self, step):
        """The request as a call, with its pictures made and its button found beforehand."""
        values = {name: Picture(inputs.jpeg(v), v) if inputs.is_picture(v) else v for name, v in step.values.items()}
        if step.on is None:
            return partial(self.chat.send, step.action, by=step.by, **values)
        message = self.answers[step.on.label]
        if number := self.job_ids.get(step.on.label):
            direct = step.on.by if step.on.values.get("private") else None
            message = await self.chat.until(
                lambda seen: "Details" in seen.buttons and f"#{number}" in seen.text.split(), direct=direct
            )
        label = next(label for label in message.buttons if label.startswith(step.action))
        return partial(self.chat.press, message, label, by=step.by, **values)

    async def await_result(self, number):
        """When it was posted, and the engine's own seconds."""
        posted = await asyncio.wait_for(self.deliveries.results[number], PATIENCE_SECONDS)
        job = self.database.read(find_job, number)
        assert job.outcome, job.failure
        return posted, job.outcome.seconds

    async def time_handover(self):
        """To the print, which is too long to pass it. An upper bound, since decoding the photo counts towards it."""
        await (await self.prepare(replace(script.LARGE_PHOTO, by="bob")))()
        first = self.latest_job().id
        await self.start_print()
        _, engine = await self.await_result(first)
        starts = self.database.read(lambda db: db.scalars(select(jobs.c.started_at).where(jobs.c.id >= first)).all())
        self.record(Timing(self.platform, HANDOVER, max(starts) - min(starts) - engine))

    async def start_print(self):
        self.answers[script.PRINT.label] = await (await self.prepare(script.PRINT))()
        await asyncio.to_thread(wait_until, lambda: self.latest_job().started_at)

    def latest_job(self):
        return self.database.read(lambda db: db.execute(select(jobs).order_by(jobs.c.id.desc()).limit(1)).one())


def makes_a_job(step):
    return step.action in REQUESTS or step.action in REMIX_LABELS
