"""Overlapping bots and broken connections, over real sockets."""

import asyncio
import logging
from contextlib import AsyncExitStack, suppress
from unittest import mock

import discord
import pytest
from aiohttp import web
from pydantic import SecretStr

from atelier_bot.discord.adapter import DiscordAdapter
from atelier_bot.service import serve
from atelier_core.errors import RefusalError
from tests.support.discord_server import TOKEN, DiscordServer, use_discord_at


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


@pytest.fixture
async def server(monkeypatch, settings, storage):
    """Each of `drops` cuts the next call whose path ends so: (ending, whether it takes effect first, any 5xx)."""

    @web.middleware
    async def dropping(request, handler):
        if not (server.drops and request.path.endswith(server.drops[0][0])):
            return await handler(request)
        _, takes_effect, *status = server.drops.pop(0)
        if takes_effect:
            await handler(request)
        if status:
            return web.Response(status=status[0], text="Trouble")
        request.transport.abort()
        return web.Response()

    async def stop(bot):
        bot.cancel()
        with suppress(asyncio.CancelledError):
            await bot

    async def add_bot():
        connected = len(server.sockets)
        adapter = DiscordAdapter(settings.model_copy(update={"discord_token": SecretStr(TOKEN)}))
        stack.push_async_callback(stop, asyncio.create_task(serve([adapter], storage, settings, print)))
        await until(lambda: len(server.sockets) > connected)

    server = DiscordServer(dropping)
    server.drops, server.add_bot, server.art = [], add_bot, server.add_channel()
    await server.start()
    for owner, name in ((discord.http.Route, "BASE"), (discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY")):
        monkeypatch.setattr(owner, name, getattr(owner, name))  # to be put back afterwards
    use_discord_at(server.url)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(server.close)
        yield server


def showing(server, words):
    return [post for post in server.posts.values() if not post.deleted and words in str(post.versions[-1])]


async def test_of_two_bots_one_answers_and_the_other_keeps_quiet(server, easel, caplog):
    await server.add_bot()
    await server.add_bot()
    await server.slash(server.art, "5", "edit", prompt="sad")
    await server.slash(server.art, "5", "edit", prompt="sad", seed=-1)
    await until(lambda: showing(server, "cancel:1") and showing(server, "Seed must"))
    await until(easel.finish_all)  # the status shows a moment before the job may start
    await until(lambda: showing(server, "again:1") and not showing(server, "cancel:1"))
    assert len(server.posts) == 3
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


@pytest.mark.parametrize("took_effect", [False, True])
@pytest.mark.parametrize("call", ["/callback", "/@original", "/messages"])
async def test_a_dropped_connection_loses_no_job_and_repeats_no_result(server, easel, monkeypatch, call, took_effect):
    monkeypatch.setattr("atelier_core.queue.outbox.LONGEST_BACKOFF_SECONDS", 0)
    await server.add_bot()
    server.drops.append((call, took_effect))
    await server.slash(server.art, "5", "edit", prompt="sad")
    await until(easel.finish_all)
    await until(lambda: showing(server, "again:1") and not showing(server, "cancel:1") and not server.drops)
    await until(lambda: server.repeated_nonces == (call == "/messages" and took_effect))
    assert len(showing(server, "again:1")) == 1


@pytest.mark.parametrize("drops", [[("/callback", True, 502)], [("/callback", False), ("/callback", True)] * 2])
async def test_an_acknowledgement_that_arrived_in_spite_of_its_errors_still_gets_a_place(server, drops):
    await server.add_bot()
    server.drops += drops
    await server.slash(server.art, "5", "edit", prompt="sad")
    await until(lambda: showing(server, "cancel:1"))


@pytest.mark.parametrize("call", ["/@original", tuple("0123456789")], ids=["the blank", "the follow-up"])
async def test_a_refusal_outlasts_a_dropped_connection(server, monkeypatch, call):
    monkeypatch.setattr("atelier_bot.conversation.submitting.complete", mock.AsyncMock(side_effect=RefusalError("Nay")))
    await server.add_bot()
    server.drops.append((call, False))
    await server.slash(server.art, "5", "edit", prompt="sad")
    await until(lambda: showing(server, "Nay") and not showing(server, "…") and not server.drops)


@pytest.mark.parametrize("call", ["/users/@me", "/commands"])
async def test_a_discord_that_is_away_at_start_up_is_tried_again(server, monkeypatch, caplog, call):
    monkeypatch.setattr("atelier_bot.service.FIRST_PAUSE_SECONDS", 0.01)
    server.drops += [(call, False)] * 4
    await server.add_bot()
    assert await server.slash(server.art, "5", "queue")
    assert "Discord could not be reached" in caplog.text
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


async def test_a_gateway_that_is_down_at_start_up_is_tried_again(server, monkeypatch):
    monkeypatch.setattr(discord.backoff.ExponentialBackoff, "delay", lambda _: 0)
    server.drops += [("/gateway", False)] * 3
    await server.add_bot()
    assert await server.slash(server.art, "5", "queue")
