"""The bot process as a whole: several platforms, expiry, and what it tells its operator."""

import asyncio
from contextlib import asynccontextmanager

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from atelier_bot import service
from atelier_bot.platform import Pace, Profile
from atelier_core.errors import UnavailableError
from atelier_core.queue import expiry, workers
from atelier_core.storage.tables import workers as workers_table
from tests.support.discord_chat import DiscordChat
from tests.support.jobs import submit
from tests.support.scenes import edited
from tests.support.servers import free_ports


class Listening:
    """An adapter that takes no requests, and notes what it is given to post."""

    def __init__(self, name):
        self.profile = Profile(name, Pace(60, 60, 60))
        self.lost = asyncio.Event()
        self.posts = asyncio.Queue()

    async def listen(self):
        await self.lost.wait()
        raise ConnectionError("The token was revoked.")

    async def post(self, place, message, *, nonce):
        self.posts.put_nowait(message)
        return nonce

    async def _nothing(self, *_):
        return None

    open = close = retire = update = _nothing


@asynccontextmanager
async def serving(storage, settings, *adapters):
    (port,) = free_ports(1)
    task = asyncio.create_task(
        service.serve(adapters, storage, settings.model_copy(update={"monitor_port": port}), print)
    )
    async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as client:
        while not task.done():
            try:
                await client.get("/health")
                break
            except aiohttp.ClientConnectionError:
                await asyncio.sleep(0.01)
        yield client
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


async def test_a_platform_that_fails_leaves_the_other_running_and_shows_in_health(storage, settings, easel):
    failing, sound = Listening("other"), Listening("test")
    async with serving(storage, settings, failing, sound) as client:
        assert (await client.get("/health")).status == 200
        failing.lost.set()
        job = submit(storage, "A")
        easel.finish_all()
        assert (await asyncio.wait_for(sound.posts.get(), 10)).job_id == job.id
        health = await client.get("/health")
        assert (health.status, (await health.json())["platforms"]) == (503, {"other": False, "test": True})


async def test_a_platform_that_is_away_at_start_up_holds_up_no_other(storage, settings, easel, monkeypatch):
    monkeypatch.setattr(service, "FIRST_PAUSE_SECONDS", 0.01)
    away, sound = Listening("other"), Listening("test")

    async def fail(_):
        raise UnavailableError("It could not be reached.")

    away.open = fail
    async with serving(storage, settings, away, sound) as client:
        job = submit(storage, "A")
        easel.finish_all()
        assert (await asyncio.wait_for(sound.posts.get(), 10)).job_id == job.id
        assert (await (await client.get("/health")).json())["platforms"] == {"other": False, "test": True}
        del away.open
        while (await client.get("/health")).status != 200:  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def test_metrics_count_the_queue_its_times_and_its_failures(storage, settings, easel):
    for member in "ABCD":
        submit(storage, member)
    easel.finish(easel.claim())
    easel.fail(easel.claim())
    async with serving(storage, settings, Listening("other")) as client:
        families = text_string_to_metric_families(await (await client.get("/metrics")).text())
    figures = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert figures["atelier_queue_jobs", "waiting"] == 2
    assert figures["atelier_jobs_total", "edit", "failed"] == figures["atelier_run_seconds_count", "edit", "done"] == 1
    assert figures["atelier_wait_seconds_sum", "edit", "done"] > 0
    assert (figures["atelier_workers",], figures["atelier_undelivered",]) == (1, 4)


@pytest.fixture
async def chat(storage, settings):
    async with DiscordChat(storage, settings) as chat:
        yield chat


async def test_members_are_told_while_no_worker_is_alive(chat, storage):
    storage.database.write(lambda db: db.execute(workers_table.delete()))
    assert "no worker is running" in (await chat.send("edit", prompt="sad")).text
    storage.database.write(workers.check_in, workers.Worker("back", "host", "cpu", is_ready=False), 60)
    await chat.until(lambda seen: "loading its models" in seen.text)
    storage.database.write(workers.check_in, workers.Worker("back", "host", "cpu", False, "/srv/models is full"), 60)
    assert "/srv" not in (await chat.until(lambda seen: "could not download" in seen.text)).text
    storage.database.write(workers.check_in, workers.Worker("back", "host", "cpu"), 60)
    await chat.until(lambda seen: "ready in" in seen.text)


async def test_an_expired_result_says_so_and_can_still_be_deleted(chat, storage, easel):
    _, result = await edited(chat, easel)
    await chat.eventually(lambda _: storage.database.write(expiry.expire_some, 0))
    assert "has expired" in (await chat.press(result, "Again")).text
    assert "no results" in (await chat.send("history")).text
    await chat.press(result, "Delete")
    await chat.eventually(lambda seen: not seen)
