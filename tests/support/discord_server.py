"""A stand-in for Discord on loopback, for bots in other processes: one server, its REST calls and a gateway."""

import asyncio
import itertools
import json
import time
from contextlib import suppress
from dataclasses import dataclass, field

import discord
from aiohttp import web
from yarl import URL

TOKEN = "loopback.discord.secret"
APPLICATION, SERVER = "11", "22"
BOT = {"id": APPLICATION, "username": "atelier", "discriminator": "0", "avatar": None, "bot": True}
ANSWER_SECONDS = 3
NONCE_SECONDS, NONCE_LENGTH = 120, 25
"""Discord says only "a few minutes"."""
DISPATCH, HEARTBEAT, IDENTIFY, RESUME, HELLO, HEARTBEAT_ACK = 0, 1, 2, 6, 10, 11
OPTION_TYPES = {str: 3, int: 4, bytes: 11}


def use_discord_at(url):
    """Call it before any client is built."""
    discord.http.Route.BASE = f"{url}/api/v10"
    discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = URL(f"{url}/gateway")


def reply(body, status=200):
    # discord.py wants this exact type, and takes a 429 without Via for a ban.
    headers = {"Content-Type": "application/json", "Via": "loopback"}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


class RefusedError(Exception):
    """An HTTP status, Discord's code and its words."""


@dataclass
class Post:
    id: str
    channel: str
    only_for: str | None = None
    versions: list = field(default_factory=list)
    """The components that it has held, in order."""
    files: dict = field(default_factory=dict)
    deleted: bool = False
    at: float = field(default_factory=time.perf_counter)


@dataclass
class Interaction:
    channel: str
    member: str
    original: Post | None = None
    answered: asyncio.Event = field(default_factory=asyncio.Event)


class DiscordServer:
    def __init__(self, *middlewares):
        self.channels = set()
        self.closed = set()  # channels in which the bot has lost its permissions
        self.posts = {}
        self.sockets = {}  # each with the request that opened it
        self.repeated_nonces = 0
        self._middlewares = middlewares
        self._ids = itertools.count(10**17)
        self._sequence = itertools.count(1)
        self._interactions, self._nonces, self._attachments = {}, {}, {}

    async def start(self):
        app = web.Application(client_max_size=2**25, middlewares=self._middlewares)
        app.add_routes([web.get("/gateway", self._gateway), web.get("/attachments/{id}", self._download)])
        original, message = "/webhooks/{_}/{token}/messages/@original", "/channels/{channel}/messages/{message}"
        for method, path, act in (
            ("GET", "/users/@me", lambda *_: BOT),
            ("GET", "/oauth2/applications/@me", self._application),
            ("PUT", "/applications/{_}/commands", self._register),
            ("GET", "/channels/{channel}", lambda names, *_: self._channel(names["channel"])),
            ("POST", "/channels/{channel}/messages", self._post),
            ("PATCH", message, self._edit),
            ("DELETE", message, self._delete),
            ("POST", "/interactions/{_}/{token}/callback", self._answer),
            ("POST", "/webhooks/{_}/{token}", self._follow_up),
            ("PATCH", original, self._edit),
            ("DELETE", original, self._delete),
        ):
            app.router.add_route(method, f"/api/v10{path}", self._handler(act))
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def close(self):
        await self._runner.cleanup()

    def add_channel(self):
        self.channels.add(channel := str(next(self._ids)))
        return channel

    async def slash(self, channel, member, name, **values):
        """Say whether it was answered in time. Every connected bot is sent it. Bytes become an attachment."""
        token, options, attachments = str(next(self._ids)), [], {}
        for option, value in values.items():
            kind = OPTION_TYPES[type(value)]
            if isinstance(value, bytes):
                self._attachments[file_id := str(next(self._ids))] = value
                url = f"{self.url}/attachments/{file_id}"
                attachments[file_id] = {"id": file_id, "filename": f"{option}.png", "size": len(value), "url": url}
                value = file_id
            options.append({"name": option, "type": kind, "value": value})
        user = {"id": member, "username": member, "discriminator": "0", "avatar": None}
        payload = {
            "id": token,
            "token": token,
            "application_id": APPLICATION,
            "type": 2,
            "version": 1,
            "guild_id": SERVER,
            "channel": self._channel(channel),
            "attachment_size_limit": 10 * 2**20,
            "member": {"user": user, "roles": [], "flags": 0, "permissions": "0"},
            "app_permissions": str(0 if channel in self.closed else discord.Permissions.text().value | 1024),
            "data": {"name": name, "type": 1, "options": options, "resolved": {"attachments": attachments}},
        }
        interaction = self._interactions[token] = Interaction(channel, member)
        for socket in list(self.sockets):
            await self._dispatch(socket, "INTERACTION_CREATE", payload)
        with suppress(TimeoutError):
            await asyncio.wait_for(interaction.answered.wait(), ANSWER_SECONDS)
        if not interaction.answered.is_set():
            del self._interactions[token]
        return interaction.answered.is_set()

    async def _gateway(self, request):
        """Unlike Discord's, it replays nothing to a session that resumes."""
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        try:
            await socket.send_json({"op": HELLO, "d": {"heartbeat_interval": 41_250}})
            async for frame in socket:
                operation = frame.json()["op"]
                if operation == HEARTBEAT:
                    await socket.send_json({"op": HEARTBEAT_ACK})
                elif operation in (IDENTIFY, RESUME):
                    await (self._welcome(socket) if operation == IDENTIFY else self._dispatch(socket, "RESUMED", {}))
                    self.sockets[socket] = request
        except ConnectionError:
            pass
        finally:
            self.sockets.pop(socket, None)
        return socket

    async def _welcome(self, socket):
        session = {"session_id": str(next(self._ids)), "resume_gateway_url": f"{self.url}/gateway"}
        await self._dispatch(socket, "READY", {"user": BOT, "guilds": [{"id": SERVER, "unavailable": True}], **session})
        channels = [self._channel(channel) for channel in self.channels]
        await self._dispatch(socket, "GUILD_CREATE", {"id": SERVER, "unavailable": False, "channels": channels})

    async def _dispatch(self, socket, event, payload):
        with suppress(ConnectionError):
            await socket.send_json({"op": DISPATCH, "t": event, "s": next(self._sequence), "d": payload})

    async def _download(self, request):
        return web.Response(body=self._attachments[request.match_info["id"]], content_type="image/png")

    def _handler(self, act):
        async def handle(request):
            names, files = request.match_info, {}
            if request.content_type == "multipart/form-data":
                form = dict(await request.post())
                body = json.loads(form.pop("payload_json"))
                files = {part.filename: part.file.read() for part in form.values()}
            else:
                body = json.loads(await request.read() or "null")
            try:
                self._admit(names, request.headers.get("Authorization"))
                answer = act(names, body, files)
            except RefusedError as refusal:
                status, code, words = refusal.args
                return reply({"code": code, "message": words}, status)
            return web.Response(status=204) if answer is None else reply(answer)

        return handle

    def _admit(self, names, authorization):
        if "token" in names:
            if names["token"] not in self._interactions:
                raise RefusedError(404, 10062, "Unknown interaction")
        elif authorization != f"Bot {TOKEN}":
            raise RefusedError(401, 0, "401: Unauthorized")
        elif "channel" in names and names["channel"] not in self.channels:
            raise RefusedError(404, 10003, "Unknown Channel")
        elif names.get("channel") in self.closed:
            raise RefusedError(403, 50001, "Missing Access")

    def _application(self, *_):
        flags = {"bot_public": False, "bot_require_code_grant": False}
        return {"id": APPLICATION, "name": "", "description": "", "icon": None, "owner": BOT, "verify_key": "", **flags}

    def _register(self, _, commands, __):
        return [{**command, "id": str(next(self._ids))} for command in commands]

    def _channel(self, channel):
        return {"id": channel, "guild_id": SERVER, "type": 0, "name": "art", "position": 0}

    def _post(self, names, body, files):
        nonce = body.get("nonce")
        if len(nonce or "") > NONCE_LENGTH:
            raise RefusedError(400, 50035, "Invalid Form Body")
        earlier = self._nonces.get(nonce) if nonce and body.get("enforce_nonce") else None
        if earlier and time.perf_counter() - earlier.at < NONCE_SECONDS:
            self.repeated_nonces += 1
            return self._described(self._standing(earlier))
        self._nonces[nonce] = post = self._add(names["channel"])
        return self._write(post, body, files)

    def _edit(self, names, body, files):
        return self._write(self._find(names), body, files)

    def _delete(self, names, *_):
        self._find(names).deleted = True

    def _answer(self, names, body, files):
        interaction = self._interactions[names["token"]]
        if interaction.answered.is_set():
            raise RefusedError(400, 40060, "Interaction has already been acknowledged.")
        interaction.original = self._add_answer(interaction, body.get("data", {}), files)
        interaction.answered.set()
        return {"interaction": {"id": names["token"], "type": 2}}

    def _follow_up(self, names, body, files):
        return self._described(self._add_answer(self._interactions[names["token"]], body, files))

    def _add_answer(self, interaction, body, files):
        is_private = body.get("flags", 0) & discord.MessageFlags.ephemeral.flag
        post = self._add(interaction.channel, interaction.member if is_private else None)
        self._write(post, body, files)
        return post

    def _add(self, channel, only_for=None):
        post = Post(str(next(self._ids)), channel, only_for)
        return self.posts.setdefault(post.id, post)

    def _find(self, names):
        is_answer = "token" in names
        post = self._interactions[names["token"]].original if is_answer else self.posts.get(names["message"])
        return self._standing(post)

    def _standing(self, post):
        if post is None or post.deleted:
            raise RefusedError(404, 10008, "Unknown Message")
        return post

    def _write(self, post, body, files):
        post.versions.append(body.get("components", []))
        post.files = files
        return self._described(post)

    def _described(self, post):
        return {"id": post.id, "channel_id": post.channel, "type": 0, "content": "", "author": BOT}
