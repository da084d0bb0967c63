"""Discord as its members use it: the real adapter and discord.py, on simcord.

Beyond `Chat`: `at="direct"` is a member's direct messages, `add_thread` makes more places, `expire_tokens` lets 16
minutes pass, `rush` sends many commands at once, and `calls` is every API call with its time.
"""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from unittest.mock import patch

import discord
import simcord
from pydantic import SecretStr
from simcord.backend.errors import SetupError
from simcord.builders import ChannelHandle
from simcord.components import walk_components
from simcord.interactions import base_payload
from simcord.results import InteractionResult, ResponseMessage

from atelier_bot.discord.adapter import DiscordAdapter
from atelier_bot.discord.permissions import NEEDED
from atelier_bot.platform import Pace
from atelier_bot.service import serve
from tests.support.chat import Chat, Picture, Seen, SeenFile

QUICK = {"pace": Pace(running=0.05, waiting=0.05, community=0), "calls_per_second": 10_000}
MARKUP = re.compile(
    r"\\(?P<escaped>[^\w\s]|_)|<@!?(?P<member>\d+)>|<#(?P<channel>\d+)>|<(?P<command>/[\w ]+):\d+>|<t:(?P<time>\d+):R>"
    r"|\[(?P<link>[^\]]*)\]\(\S+?\)|^(-#|#+|>|-) |[*_`]|~~|\|\|",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Call:
    at: float
    """By time.perf_counter."""
    method: str
    path: str
    json: object

    @property
    def uses_bot_token(self):
        """The others answer an interaction, and are free of the global rate limit."""
        return not self.path.startswith(("/interactions/", "/webhooks/"))


class TimedLog(list):
    def append(self, entry):
        super().append(Call(time.perf_counter(), entry.method, entry.path, entry.json))


class DiscordChat(Chat):
    def __init__(self, storage, settings, *, quick=True):
        """With `quick` off, the adapter keeps its real pace and rate limit."""
        self.storage, self.settings = storage, settings
        self.env = None
        self.calls = TimedLog()
        self._tuning = QUICK if quick else {}
        self._acting = asyncio.Lock()  # simcord takes one action at a time
        self._answers = {}
        self._tasks = []
        self._refusals = 0
        self._loopback = patch.object(discord.http.Route, "BASE", "http://127.0.0.1:0/api/v10")

    async def __aenter__(self):
        self._loopback.start()
        try:
            await self.start()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_):
        try:
            await self.stop()
        finally:
            await self.env.shutdown()
            self._loopback.stop()
        self.env.raise_errors()

    async def attach(self):
        """A new adapter that is wired to the simulator, but not yet open."""
        settings = self.settings.model_copy(update={"discord_token": SecretStr("a-token")})
        self.adapter = DiscordAdapter(settings, **self._tuning)
        client = self.adapter.client
        if self.env:
            await self.env.restart_bot(client)
        else:
            self.env = simcord.Env(client, approved_intents=discord.Intents.default())
            self.env.backend.http_requests = self.calls
            await self.env.start()
            self._build_cast()
            await self.env.settle()
        request = client.http.request

        async def refusing(route, *, files=None, **options):
            if files and route.method == "POST" and self._refusals:
                self._refusals -= 1
                self.env.backend.faults.append(
                    {"method": "POST", "path": "*", "status": 413, "code": 40005, "message": "Too large", "times": 1}
                )
            return await request(route, files=files, **options)

        client.http.request = refusing
        return self.adapter

    async def start(self):
        adapter, opened = await self.attach(), asyncio.get_running_loop().create_future()
        adapter.client.connect = asyncio.Event().wait  # simcord feeds the client in place of a gateway
        with self.env.time_context():
            serving = asyncio.create_task(serve([adapter], self.storage, self.settings, opened.set_result))
            await asyncio.wait([serving, opened], return_when=asyncio.FIRST_COMPLETED)
            self.announcement = opened.result() if opened.done() else serving.result()
            self._tasks = [serving, self._answer_on_the_real_clock(adapter.client)]

    async def stop(self):
        tasks, self._tasks = self._tasks, []
        for task in tasks:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    def refuse_uploads(self, times):
        self._refusals = times

    async def expire_tokens(self):
        async with self._acting:
            await self.env.advance_time(16 * 60)

    async def send(self, command, /, *, by="ann", at="art", community="home", **values):
        return self.answer_to(await self.act(self._slash(command, by, at, community, values)))

    async def rush(self, requests):
        """Send (command, values) pairs at once, each from a new member of "home".

        Returns the seconds from the start to each acknowledgement, once all have been dealt with.
        """
        names = [self.add_member(f"member{len(self.users)}") for _ in requests]
        art = self.place()
        commands = [self._unchecked(command, art, self._given(values, "home")) for command, values in requests]
        await self.env.settle()
        started = time.perf_counter()
        sent = [await self._forge(2, art.id, name, data) for name, data in zip(names, commands, strict=True)]
        await asyncio.gather(*map(self._dealt_with, sent))
        acknowledged = {call.path.split("/")[2]: call.at for call in self.calls if call.path.endswith("/callback")}
        return [acknowledged[str(result._interaction.id)] - started for result in sent]

    async def press(self, seen, label, /, *, by="ann", **answers):
        result = await self.click(seen, label, by=by)
        if result.modal:
            typed = {name: str(value) for name, value in answers.items()}
            result = await self.act(self._actor_in(seen.handle.channel_id, by).submit_modal(result, typed))
        return self.answer_to(result)

    async def click(self, seen, label, /, *, by="ann"):
        """Press, and return simcord's own result, which may hold a modal."""
        message, actor = seen.handle, self._actor_in(seen.handle.channel_id, by)
        kind, button_id = _controls(message.components)[label]
        try:
            return await self.act(
                actor.click(message, custom_id=button_id) if kind == "button" else actor.select(message, [button_id])
            )
        except SetupError:  # the message has gone, but a slow client may still show it
            return await self.act(self._forge(3, message.channel_id, by, {"custom_id": button_id, "component_type": 2}))

    async def forge_press(self, button_id, /, *, by="ann", at="art", community="home"):
        data = {"custom_id": button_id, "component_type": 2}
        return self.answer_to(await self.act(self._forge(3, self.place(at, community, by).id, by, data)))

    async def channel(self, at="art", community="home"):
        place = self.place(at, community)
        return self._posted_in([place, *place.threads])

    async def direct(self, member="ann"):
        return self._posted_in([self.users[member].dm_channel])

    def place(self, at="art", community="home", by="ann"):
        return self.users[by].dm_channel if at == "direct" else self.places[community, at]

    def add_member(self, name, *, moderator=False):
        self.users[name] = self.env.create_user(name)
        for community, server in self.servers.items():
            roles = [server.roles["moderators"]] if moderator else []
            self.members[community, name] = server.add_member(self.users[name], roles=roles)
        return name

    def add_thread(self, name, parent="art", **options):
        thread = self.env.backend.create_thread(self.place(parent).id, name, self.users["ann"].id, **options)
        self.places["home", name] = ChannelHandle(self.env, self.servers["home"], thread)
        return thread

    async def act(self, action):
        """Carry out one of simcord's actions, and return its result once the bot has dealt with it."""
        async with self._acting:
            result = await action
        await self._dealt_with(result)
        return result

    def answer_to(self, result):
        answer = result.response or next(iter(result.followups), None)
        return answer and self.see(self.env.backend.get_message(answer.channel_id, answer.id))

    def see(self, message):
        backend, parts = self.env.backend, list(walk_components(message.components))
        media = [item for part in parts for item in part.get("items", [part]) if "media" in item]
        files = [(item["media"]["url"], item.get("description")) for item in media]
        everyone = ["everyone"] if message.mention_everyone or message.ping_role_ids else []
        return Seen(
            text="\n".join(MARKUP.sub(self._as_read, part["content"]) for part in parts if "content" in part),
            files=tuple(SeenFile(url.rpartition("/")[2], backend.cdn.get(url), text) for url, text in files),
            buttons=tuple(_controls(message.components)),
            pinged=frozenset([*everyone, *(backend.users[user].name for user in message.ping_user_ids)]),
            handle=ResponseMessage(self.env, message),
        )

    def _as_read(self, match):
        backend = self.env.backend
        if match["member"]:
            return f"@{getattr(backend.users.get(int(match['member'])), 'name', 'unknown-user')}"
        if match["channel"]:
            return f"#{getattr(backend.channels.get(int(match['channel'])), 'name', 'unknown')}"
        if match["time"]:
            hours = round((int(match["time"]) - time.time()) / 3600)
            return f"in {hours} hours" if hours > 0 else f"{-hours} hours ago"
        return match["escaped"] or match["command"] or match["link"] or ""

    def _build_cast(self):
        self.servers = {name: self.env.create_guild(name) for name in ("home", "away")}
        self.users, self.members, self.places = {}, {}, {}
        backend = self.env.backend
        for community, server in self.servers.items():
            (role,) = backend.guilds[server.id].members[backend.bot_user.id].role_ids
            invited = discord.Permissions(**dict.fromkeys(NEEDED, True))
            backend.edit_role(server.id, role, {"permissions": invited.value})
            server.create_role("moderators", permissions=discord.Permissions(manage_messages=True))
            self.places |= {(community, name): server.create_text_channel(name) for name in ("art", "other", "mods")}
        for name in ("ann", "bob", "cat", "mod"):
            self.add_member(name, moderator=name == "mod")

    def _answer_on_the_real_clock(self, client):
        """simcord stops the clock for the tasks that it starts, and these share locks and timers with delivery."""
        handle, arrivals = client.on_interaction, asyncio.Queue()

        async def relay():
            while True:
                interaction = await arrivals.get()
                self._answer(interaction.id).set_result(asyncio.create_task(handle(interaction)))

        client.on_interaction = arrivals.put
        return asyncio.create_task(relay())

    def _answer(self, interaction_id):
        return self._answers.setdefault(interaction_id, asyncio.get_running_loop().create_future())

    async def _dealt_with(self, result):
        async with asyncio.timeout(60):
            await (await self._answer(result._interaction.id))

    def _actor_in(self, channel_id, name):
        server_id = self.env.backend.channels[channel_id].guild_id
        community = next((community for community, server in self.servers.items() if server.id == server_id), None)
        return self.members[community, name] if community else self.users[name]

    def _given(self, values, community):
        given = {
            name: (value.name, value.data) if isinstance(value, Picture) else value
            for name, value in values.items()
            if value is not None
        }
        if "member" in given:
            given["member"] = self.members[community, given["member"]]
        if "channel" in given:
            given["channel"] = self.place(given["channel"], community)
        return given

    async def _slash(self, command, by, at, community, values):
        place, given = self.place(at, community, by), self._given(values, community)
        try:
            if at == "direct":
                return await self.users[by].slash(command, **given)
            return await self.members[community, by].slash(place, command, **given)
        except SetupError:  # Discord's app would not send it, but one that holds older definitions would
            return await self._forge(2, place.id, by, self._unchecked(command, place, given))

    def _unchecked(self, command, place, values):
        backend, options, files = self.env.backend, [], {}
        for name, value in values.items():
            if isinstance(value, tuple):
                file = backend.cdn.store_attachment(backend.snowflake(), place.id, *value, None)
                files[file["id"]] = file
                options.append({"name": name, "type": 11, "value": file["id"]})
            else:
                options.append({"name": name, "type": 3, "value": str(getattr(value, "id", value))})
        word, _, rest = command.partition(" ")
        options = [{"name": rest, "type": 1, "options": options}] if rest else options
        return {"id": "1", "type": 1, "name": word, "options": options, "resolved": {"attachments": files}}

    async def _forge(self, kind, channel_id, by, data):
        backend = self.env.backend
        where = {"channel_id": channel_id, "guild_id": backend.channels[channel_id].guild_id}
        record, payload = base_payload(backend, type=kind, user_id=self.users[by].id, data=data, **where)
        backend.emit("INTERACTION_CREATE", payload)
        return InteractionResult(self.env, record)

    def _posted_in(self, places):
        backend = self.env.backend
        messages = [message for place in places for message in backend.messages[place.id].values()]
        own = [message for message in messages if message.author_id == backend.bot_user.id and not message.is_ephemeral]
        return [self.see(message) for message in sorted(own, key=lambda message: message.id)]


def _controls(components):
    """By label, whether it is a button or under More, and its id."""
    found = {}
    for part in walk_components(components):
        if part["type"] == discord.ComponentType.button.value:
            found[part["label"]] = ("button", part["custom_id"])
        found |= {option["label"]: ("menu", option["value"]) for option in part.get("options", ())}
    return found
