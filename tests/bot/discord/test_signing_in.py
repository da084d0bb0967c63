"""Start-up and diagnosis. What simcord leaves out, discord.py's own transport, runs against a loopback server."""

import asyncio
import json
import logging

import discord
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from pydantic import SecretStr
from simcord.backend import Backend
from simcord.backend.models import Overwrite
from simcord.enums import OverwriteType
from simcord.http.router import dispatch
from simcord.interactions import base_payload

from atelier_bot.conversation.conversation import Conversation
from atelier_bot.discord.adapter import DiscordAdapter
from atelier_bot.messages import File, Message
from atelier_bot.platform import Place
from atelier_bot.records import Records
from atelier_core.errors import RefusalError
from atelier_core.queue.job import Role

TOKEN = "the.right.token"


def reply(body, status=200):
    headers = {"Content-Type": "application/json", "Via": "a test"}  # without Via, a 429 is taken for a ban
    return web.Response(body=json.dumps(body), status=status, headers=headers)


@pytest.fixture
async def api(monkeypatch):
    """It checks the token, and turns away the first upload as too soon."""

    async def handle(request):
        if "/interactions/" not in request.path and request.headers["Authorization"] != f"Bot {TOKEN}":
            return reply({"code": 0, "message": "401: Unauthorized"}, 401)
        if request.content_type != "multipart/form-data":
            body = await request.json() if request.can_read_body else None
        else:
            server.uploads.append((await request.post())["files[0]"].file.read())
            if len(server.uploads) == 1:
                return reply({"retry_after": 0.05, "global": False}, 429)
            body = {"content": "A picture"}
        return reply(dispatch(server.backend, request.method, f"/{request.match_info['path']}", json=body))

    async def gateway(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 60_000}})
        async for frame in socket:
            if frame.json()["op"] == 2:
                server.identified.put_nowait((socket, frame.json()["d"]))
        return socket

    app = web.Application()
    app.router.add_get("/gateway", gateway)
    app.router.add_route("*", "/api/v10/{path:.*}", handle)
    async with TestServer(app, host="127.0.0.1") as server:
        server.backend, server.uploads, server.identified = Backend(), [], asyncio.Queue()
        monkeypatch.setattr(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", server.make_url("/gateway"))
        monkeypatch.setattr(discord.http.Route, "BASE", str(server.make_url("/api/v10")))
        yield server


@pytest.fixture
async def build(api, settings, storage):
    built = []

    def build(token):
        built.append(adapter := DiscordAdapter(settings.model_copy(update={"discord_token": SecretStr(token)})))
        return adapter, Conversation(adapter, Records(storage), settings)

    yield build
    for adapter in built:
        await adapter.close()


async def problems(chat):
    await chat.stop()
    adapter = await chat.attach()
    with chat.env.time_context():
        return [finding for finding in await adapter.diagnose() if finding.remedy]


@pytest.mark.parametrize("token", [TOKEN, f"Bot {TOKEN}"])
async def test_opening_gives_the_invite_link(api, build, token):
    adapter, conversation = build(token)
    link = f"client_id={api.backend.application_id}&scope=bot+applications.commands&permissions=274878024704"
    assert (await adapter.open(conversation)).endswith(link)


@pytest.mark.parametrize("token", ["a.wrong.token", "“a.wrong.token”", "a.wrong\n.token"])
async def test_a_wrong_token_is_named_and_never_shown(build, caplog, token):
    caplog.set_level(logging.INFO)
    adapter, conversation = build(token)
    with pytest.raises(RefusalError, match="ATELIER_DISCORD_TOKEN") as refusal:
        await adapter.open(conversation)
    (finding,) = await build(token)[0].diagnose()
    assert "ATELIER_DISCORD_TOKEN" in finding.detail
    assert "Reset Token" in finding.remedy
    assert "a.wrong" not in f"{refusal.value}{finding}{caplog.text}"


async def test_an_unreachable_discord_is_not_blamed_on_the_token(api, build):
    await api.close()
    (finding,) = await build(TOKEN)[0].diagnose()
    assert "reach discord.com" in finding.remedy


async def test_a_bot_in_no_server_is_given_its_invite_link(build):
    (problem,) = [finding for finding in await build(TOKEN)[0].diagnose() if finding.remedy]
    assert "permissions=274878024704" in problem.remedy


async def test_an_upload_is_sent_again_in_full_after_a_rate_limit(api, build, storage):
    server = api.backend.create_guild("home")
    channel = api.backend.create_channel(server.id, "art")
    adapter, conversation = build(TOKEN)
    await adapter.open(conversation)
    file = File("a.png", storage.files.put(b"some pixels"), Role.PICTURE, "A picture", 1, 1)
    receipt = await adapter.post(Place(str(channel.id)), Message((("Hello",),), files=(file,)), nonce="n")
    assert api.uploads == [b"some pixels"] * 2
    assert receipt.startswith(f"{server.id}/{channel.id}/")


async def test_it_answers_over_a_real_socket_until_discord_revokes_the_token(api, build):
    backend, (adapter, conversation) = api.backend, build(TOKEN)
    server = backend.create_guild("home")
    where = {"guild_id": server.id, "channel_id": backend.create_channel(server.id, "art").id}
    await adapter.open(conversation)
    listening = asyncio.create_task(adapter.listen())
    async with asyncio.timeout(20):
        socket, identity = await api.identified.get()
        assert identity["intents"] == discord.Intents.guilds.flag
        press = {"custom_id": "again:1", "component_type": 2}
        record, payload = base_payload(backend, type=3, user_id=server.owner_id, data=press, **where)
        answered = asyncio.Event()
        record.respond_with_message = lambda *_, **__: answered.set()
        await socket.send_json({"op": 0, "s": 1, "t": "INTERACTION_CREATE", "d": payload})
        await answered.wait()
        assert "has been deleted" in str(backend.http_requests[-1].json)
        await socket.close(code=4004)
        with pytest.raises(discord.ConnectionClosed):
            await listening


async def test_missing_permissions_are_diagnosed(chat):
    assert await problems(chat) == []
    backend, home = chat.env.backend, chat.servers["home"]
    denial = Overwrite(backend.bot_user.id, OverwriteType.MEMBER, 0, discord.Permissions.embed_links.flag)
    for channel in home.channels.values():
        backend.set_overwrite(channel.id, denial)
    (problem,) = await problems(chat)
    assert "home" in problem.subject
    assert "#art lacks Embed Links" in problem.detail

    for role in backend.guilds[home.id].roles.values():
        role.permissions &= ~discord.Permissions.attach_files.flag
    (problem,) = await problems(chat)
    assert "Attach Files" in problem.detail
    assert "oauth2/authorize" in problem.remedy


async def test_an_allowed_server_that_lacks_the_bot_is_diagnosed(chat):
    chat.settings = chat.settings.model_copy(update={"discord_servers": (str(chat.servers["home"].id), "1234")})
    (problem,) = await problems(chat)
    assert "1234" in problem.subject
