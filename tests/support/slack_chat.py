"""Members of a Slack workspace, using the real adapter and Bolt against the loopback server."""

import asyncio
import os
import re
import time
from contextlib import suppress
from unittest import mock
from xml.sax.saxutils import escape

from pydantic import SecretStr

from atelier_bot.platform import Pace
from atelier_bot.service import serve
from atelier_bot.slack.adapter import PACE, SlackAdapter
from tests.support import block_kit
from tests.support.chat import Chat, Picture, Seen, SeenFile
from tests.support.slack_server import APP_TOKEN, BOT_ID, BOT_TOKEN, BOT_USER, SlackServer

QUICK_PACE = Pace(running=0.05, waiting=0.05, community=0)
COMMUNITIES, CHANNELS, MEMBERS = ("home", "away"), ("art", "other", "mods"), ("ann", "bob", "cat", "mod")
NO_PROXY = dict.fromkeys(("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"), "")  # the SDK ignores NO_PROXY


def team_id(community):
    return f"T{community.upper()}"


def user_id(member):
    return f"U{member.upper()}"


def channel_id(at, community="home"):
    return f"C{community.upper()}{at.upper()}"


def direct_id(member):
    return f"D{member.upper()}"


class SlackChat(Chat):
    """With `minute_seconds=60`, the adapter and the server both keep Slack's real limits, and the real pace.

    Only an app installed for a whole `organisation` meets a second workspace, such as "away".
    """

    def __init__(self, storage, settings, *, minute_seconds=0, organisation=True):
        tokens = {"slack_bot_token": SecretStr(BOT_TOKEN), "slack_app_token": SecretStr(APP_TOKEN)}
        self.storage, self.settings = storage, settings.model_copy(update=tokens)
        self.server = SlackServer(minute_seconds)
        self.server.identity["is_enterprise_install"] = organisation
        self.names = {channel_id(at, community): at for at in CHANNELS for community in COMMUNITIES}
        self.server.channels.update(self.names)
        for member in MEMBERS:
            self.add_member(member, is_admin=member == "mod")
        self._serving = None
        self._answered = set()

    async def __aenter__(self):
        await self.server.start()
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()
        await self.server.close()
        assert not self.server.faults

    def add_member(self, name, **facts):
        self.names[user_id(name)] = name
        teams = {"team_id": team_id("home"), "enterprise_user": {"teams": [team_id(each) for each in COMMUNITIES]}}
        self.server.users[user_id(name)] = {"id": user_id(name), "profile": {"display_name": name}, **teams, **facts}

    def new_adapter(self):
        minute = self.server.minute_seconds
        paces = {"pace": PACE if minute == 60 else QUICK_PACE, "minute_seconds": minute or 0.05}
        return SlackAdapter(self.settings, api_url=f"{self.server.url}/api/", download_origin=self.server.url, **paces)

    async def start(self):
        self.adapter, opened = self.new_adapter(), asyncio.get_running_loop().create_future()
        with mock.patch.dict(os.environ, NO_PROXY):
            self._serving = asyncio.create_task(serve([self.adapter], self.storage, self.settings, opened.set_result))
            done, _ = await asyncio.wait([self._serving, opened], return_when=asyncio.FIRST_COMPLETED)
        self.greeting = done.pop().result()

    async def stop(self):
        if self._serving and self._serving.cancel():
            with suppress(asyncio.CancelledError):
                await self._serving

    def refuse_uploads(self, times):
        self.server.errors["upload"].extend([413] * times)

    async def send(self, command, /, *, by="ann", at="art", community="home", **values):
        pictures = [value for value in values.values() if isinstance(value, Picture)]
        typed = [_typed(name, value, community) for name, value in values.items() if not isinstance(value, Picture)]
        text = " ".join([f"<@{BOT_USER}>", escape(command), *typed])
        return await self.mention(text, *pictures, by=by, at=at, community=community)

    async def press(self, seen, label, /, *, by="ann", **answers):
        action, forms = block_kit.controls(seen.handle.content)[label], len(self.server.views)
        answer = await self._act(action, seen.handle.channel, by, seen.handle)
        if len(self.server.views) == forms:
            return answer
        return await self.submit(self.server.views[-1], by=by, community=_community(seen.handle.channel), **answers)

    async def forge_press(self, button_id, /, *, by="ann", at="art", community="home"):
        action = {"type": "button", "action_id": f"press:{button_id}", "value": button_id}
        return await self._act(action, channel_id(at, community), by)

    async def channel(self, at="art", community="home"):
        return self._seen_in(channel_id(at, community))

    async def direct(self, member="ann"):
        return self._seen_in(direct_id(member))

    def message_event(self, text, *files, by="ann", at="art", community="home", **fields):
        """A mention in a channel or, where `at` is None, a direct message. A file is a Picture or Slack's own dict."""
        kind = {"type": "app_mention", "channel": channel_id(at, community)} if at else {}
        event = kind or {"type": "message", "channel": direct_id(by), "channel_type": "im"}
        event.update({"user": user_id(by), "text": text, "ts": self.server.new_ts(), **fields})
        if files:
            event["files"] = [self._attached(file, by) for file in files]
            event.update({} if at else {"subtype": "file_share"})
        return {"type": "event_callback", "team_id": team_id(community), "event": event}

    async def mention(self, text, *files, **where):
        """Send text as Slack encodes it, and return the first answer, if any."""
        return await self.deliver(self.message_event(text, *files, **where))

    async def deliver(self, payload, **envelope):
        event = payload["event"]
        return await self._ask(
            "events_api", payload, event.get("user"), event.get("thread_ts", event["ts"]), **envelope
        )

    def slash_payload(self, line, *, by="ann", at="art", community="home"):
        command, _, text = line.partition(" ")
        channel = channel_id(at, community) if at else direct_id(by)
        asker = {"team_id": team_id(community), "channel_id": channel, "user_id": user_id(by)}
        return {"command": command, "text": text, **asker, **self._ways_back(channel, by)}

    async def slash(self, line, **where):
        payload = self.slash_payload(line, **where)
        return await self._ask("slash_commands", payload, payload["user_id"])

    async def shortcut(self, callback_id, *files, by="ann", poster="bob", **fields):
        message = {
            "user": user_id(poster),
            "ts": self.server.new_ts(),
            "files": [self._attached(file, poster) for file in files],
            **fields,
        }
        payload = {"type": "message_action", "callback_id": callback_id, "message": message}
        return await self._interact(payload, channel_id("art"), by)

    async def submit(self, view, /, *, by="ann", community="home", **answers):
        """Fill in a modal. What is not answered keeps its initial value."""
        elements = {block["block_id"]: block["element"] for block in view["blocks"] if block["type"] == "input"}
        assert answers.keys() <= elements.keys()
        state = {
            name: {element["action_id"]: {"type": element["type"], **self._filled(element, answers.get(name), by)}}
            for name, element in elements.items()
        }
        payload = {"type": "view_submission", "view": {**view, "state": {"values": state}}}
        return await self._ask("interactive", {**payload, **_asker(by, community)}, user_id(by))

    async def press_in_form(self, view, label):
        payload = {"type": "block_actions", "view": view, "actions": [block_kit.controls(view)[label]]}
        return await self._ask("interactive", {**payload, **_asker("ann", "home")}, user_id("ann"))

    async def rush(self, count=100, line="/edit A really sad face", channels=("art",)):
        """Send a command from `count` new members at once, and return the seconds to each acknowledgement.

        `settle` then waits for the answers, and `server.calls` has every API call with its time and any error.
        """
        payloads = []
        for number in range(count):
            self.add_member(f"guest{number}")
            payloads.append(self.slash_payload(line, by=f"guest{number}", at=channels[number % len(channels)]))
        began = time.perf_counter()

        async def acknowledged(payload):
            await self.server.push("slash_commands", payload)
            return time.perf_counter() - began

        return await asyncio.gather(*map(acknowledged, payloads))

    async def settle(self):
        """Wait until every acknowledged request has been dealt with."""
        while tasks := self.adapter.listeners.in_hand.tasks:
            await asyncio.wait(tasks)
            await asyncio.sleep(0)

    def _attached(self, file, by):
        if isinstance(file, Picture):
            file = self.server.new_file(file.name, file.data)
            file["user"] = user_id(by)
        return file

    def _filled(self, element, answer, by):
        match element["type"]:
            case "file_input":
                return {"files": [self._attached(answer, by)] if answer else []}
            case "checkboxes":
                return {"selected_options": element["options"] if answer else element.get("initial_options", [])}
            case "static_select":
                offered = {option["value"]: option for option in element["options"]}
                return {"selected_option": offered[answer] if answer else element.get("initial_option")}
            case "users_select":
                return {"selected_user": answer and user_id(answer)}
        return {"value": element.get("initial_value") if answer is None else str(answer)}

    def _ways_back(self, channel, by, original=None):
        hook = self.server.new_hook(channel, user_id(by), original)
        return {"trigger_id": self.server.new_trigger(), "response_url": hook}

    async def _act(self, action, channel, by, post=None):
        payload = {"type": "block_actions", "actions": [action], "container": {"type": "message"}}
        if post and not post.only_for:
            thread = {"thread_ts": post.thread} if post.thread else {}
            payload["message"] = {"ts": post.ts, "bot_id": BOT_ID, **thread, **post.content}
        return await self._interact(payload, channel, by, post)

    async def _interact(self, payload, channel, by, original=None):
        context = {"channel": {"id": channel}, **_asker(by, _community(channel))}
        payload = {**payload, **context, **self._ways_back(channel, by, original)}
        return await self._ask("interactive", payload, user_id(by))

    async def _ask(self, kind, payload, user, thread=None, **envelope):
        earlier = len(self.server.posts)
        await self.server.push(kind, payload, **envelope)
        await self.settle()
        new = [post for post in self.server.posts[earlier:] if post.content and post.ts not in self._answered]
        unprompted = [post for post in new if not post.pinged]  # a result pings, and may arrive at any time
        directs = [post for post in unprompted if post.channel == f"D{user[1:]}" and not post.only_for] if user else []
        answers = [
            *(post for post in unprompted if thread and post.thread == thread and not post.only_for),
            *(post for post in directs if self._see(post).files),
            *(post for post in new if post.only_for == user),
            *unprompted,
        ]
        if not answers:
            return None
        self._answered.add(answers[0].ts)
        return self._see(answers[0])

    def _seen_in(self, channel):
        """Slack shows a post's files as one message and its words as the next. A reader takes the two as one."""
        posts = [post for post in self.server.posts if post.channel == channel and not post.only_for]
        captions = self._captions(channel)

        def is_shown(post):
            if not post.files:
                return True
            caption = captions[post.ts]
            return caption.deleted if caption else self._is_preview(post) or time.perf_counter() - post.at > 2

        return [self._see(post, captions) for post in posts if not post.deleted and is_shown(post)]

    def _is_preview(self, upload):
        return all("-progress." in file.name for file in self._files(upload))

    def _captions(self, channel):
        posts = [post for post in self.server.posts if post.channel == channel]
        worded = [(post, block_kit.reading(post.content, {})) for post in posts if post.content]
        return {post.ts: self._caption(post, worded) for post in posts if post.files}

    def _caption(self, upload, worded):
        """The words that go with some files: a running job's status for a preview, or else the next message."""
        names = " ".join(file.name for file in self._files(upload))
        job = re.match(r"atelier-(\d+)", names)
        place = [post for post, words in worded if not job or re.search(rf"#{job[1]}\b", words)]
        if self._is_preview(upload):
            return next((post for post in place if job and "Cancel" in block_kit.controls(post.content)), None)
        return next((post for post in place if post.ts > upload.ts and post.thread == upload.thread), None)

    def _files(self, post):
        kept = [self.server.files[file] for file in post.files if file in self.server.files]
        return tuple(SeenFile(file["info"]["name"], file["data"], file["info"]["alt_txt"]) for file in kept)

    def _see(self, post, captions=None):
        captions = self._captions(post.channel) if captions is None else captions
        near = [each for each in self.server.posts if each.files and each.channel == post.channel and not each.deleted]
        uploads = [post] if post.files else [each for each in near if captions[each.ts] is post]
        return Seen(
            text=block_kit.reading(post.content, self.names),
            files=self._files(uploads[-1]) if uploads else (),
            buttons=tuple(block_kit.controls(post.content)),
            pinged=frozenset(self.names.get(pinged, pinged) for pinged in post.pinged),
            handle=post,
        )


def _community(channel):
    return "away" if channel.startswith(channel_id("", "away")) else "home"


def _asker(by, community):
    return {"user": {"id": user_id(by), "team_id": team_id(community)}, "team": {"id": team_id(community)}}


def _typed(name, value, community):
    if name == "member":
        return f"member=<@{user_id(value)}>"
    if name == "channel":
        return f"channel=<#{channel_id(value, community)}|{value}>"
    text = "" if value is None else escape(str(value))
    quote = "'" if re.search('["“”„«»]', text) else '"'
    return f"{name}={quote}{text}{quote}"
