"""Discord and Slack behind one face: members ask, things go wrong, and what was posted is read back."""

import asyncio
import json
import random
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from aiohttp import WSMsgType, web

from tests.chaos.weather import Weather
from tests.support.discord_server import DiscordServer, reply
from tests.support.easel import picture_bytes
from tests.support.slack_server import BOT_USER, RefusedError, SlackServer

FIRST_MEMBER = 700_000_000
"""Each request comes from a member of its own, so a post that names a member names a request."""
MEMBER = re.compile(r"(?<![\d.])7\d{8}(?!\d)")
SLACK_RETRY_SECONDS = (0, 0, 2, 4)
"""Slack sends an unacknowledged event again at once, after a minute and after five."""


@dataclass(frozen=True)
class Sighting:
    """A post, as members of its channel have seen it."""

    channel: str
    at: float
    first: str
    last: str
    files: dict
    deleted: bool
    only_for: str | None

    @property
    def member(self):
        named = MEMBER.search(self.only_for or self.first)
        return int(named[0]) if named else None

    @property
    def showed_a_place(self):
        return "cancel:" in self.first

    @property
    def is_live_status(self):
        return "cancel:" in self.last and not self.deleted

    @property
    def outcome(self):
        return "done" if "again:" in self.first else "failed" if "against your quota" in self.first else None


def pictures_for(member, photo):
    return {"photo": photo or picture_bytes(f"#{member % 2**24:06x}"), "painting": picture_bytes("gold")}


class DiscordVenue:
    name = "Discord"

    def __init__(self):
        self.weather = Weather(lambda: reply({"retry_after": 0.3, "global": False}, 429))

        @web.middleware
        async def in_weather(request, handler):
            return await self.weather.through(request, handler)

        self.server = DiscordServer(in_weather)
        self.add_channel = self.server.add_channel

    async def ask(self, channel, member, prompt, photo=None):
        """Say whether a bot acknowledged it. Without a prompt, it is a stylize with two uploads."""
        command, values = ("edit", {"prompt": prompt}) if prompt else ("stylize", pictures_for(member, photo))
        return await self.server.slash(channel, str(member), command, seed=member, **values)

    def set_closed(self, channel, is_closed):
        (self.server.closed.add if is_closed else self.server.closed.discard)(channel)

    def delete_channel(self, channel):
        self.server.channels.remove(channel)

    def posts(self):
        return list(self.server.posts.values())

    def sighting(self, post):
        shown = [json.dumps(version) for version in post.versions if version] or [""]
        return Sighting(post.channel, post.at, shown[0], shown[-1], post.files, post.deleted, post.only_for)


class StormySlack(SlackServer):
    """It takes several sockets, and sends each envelope down any one of them, as Slack does."""

    def __init__(self, weather):
        super().__init__()
        self.sockets, self.first_contents, self.gone = {}, {}, set()
        self._choose = random.Random(0).choice
        for route in ("_api", "_connect", "_upload", "_download", "_hook"):
            setattr(self, route, partial(weather.through, handler=getattr(self, route)))

    async def is_acknowledged(self, kind, payload, **envelope):
        with suppress(TimeoutError, ConnectionError):
            if self.sockets:
                self._socket = self._choose(list(self.sockets))
                return bool(await self.push(kind, payload, **envelope))
        return False

    async def _connect(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        try:
            await socket.send_json({"type": "hello"})
            self.sockets[socket] = request
            async for message in socket:
                if message.type is WSMsgType.TEXT and not (ack := self._acks[message.json()["envelope_id"]]).done():
                    ack.set_result(message.json())
        finally:
            self.sockets.pop(socket, None)
        return socket

    def _joined(self, channel):
        if channel in self.gone:
            raise RefusedError("channel_not_found")
        return super()._joined(channel)

    def _add(self, channel, arguments, **more):
        post = super()._add(channel, arguments, **more)
        self.first_contents[post.ts] = post.content
        return post


class SlackVenue:
    name = "Slack"

    def __init__(self):
        refusal = {"ok": False, "error": "ratelimited"}
        self.weather = Weather(lambda: web.json_response(refusal, status=429, headers={"Retry-After": "1"}))
        self.server = StormySlack(self.weather)

    def add_channel(self):
        self.server.channels.add(channel := f"C{self.server.new_ts()[-6:]}")
        return channel

    async def ask(self, channel, member, prompt, photo=None):
        """An edit is a slash command, which Slack sends once. A stylize is a mention, which it retries."""
        server, user, team = self.server, f"U{member}", self.server.identity["team_id"]
        server.users[user] = {"id": user, "team_id": team, "profile": {"display_name": user}}
        if prompt:
            asker = {"team_id": team, "channel_id": channel, "user_id": user}
            ways_back = {"trigger_id": server.new_trigger(), "response_url": server.new_hook(channel, user)}
            command = {"command": "/edit", "text": f"{prompt} seed={member}"}
            return await server.is_acknowledged("slash_commands", {**command, **asker, **ways_back})
        files = [server.new_file(f"{name}.png", data) for name, data in pictures_for(member, photo).items()]
        event = {"type": "app_mention", "channel": channel, "user": user, "ts": server.new_ts(), "files": files}
        event["text"] = f"<@{BOT_USER}> stylize seed={member}"
        payload = {"type": "event_callback", "team_id": team, "event": event}
        for attempt, seconds in enumerate(SLACK_RETRY_SECONDS):
            await asyncio.sleep(seconds)
            if await server.is_acknowledged("events_api", payload, retry_attempt=attempt):
                return True
        return False

    def set_closed(self, channel, is_closed):
        (self.server.channels.discard if is_closed else self.server.channels.add)(channel)

    def delete_channel(self, channel):
        self.server.gone.add(channel)

    def posts(self):
        return self.server.posts

    def sighting(self, post):
        kept = [self.server.files[file] for file in post.files if file in self.server.files]
        files = {file["info"]["name"]: file["data"] for file in kept}
        first, last = json.dumps(self.server.first_contents[post.ts]), json.dumps(post.content)
        only_for = f"U{post.channel[1:]}" if post.channel.startswith("D") else post.only_for
        return Sighting(post.channel, post.at, first, last, files, post.deleted, only_for)
