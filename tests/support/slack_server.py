"""A stand-in for Slack on loopback: its Web API, Socket Mode and file hosts, with its scopes and its limits."""

import asyncio
import itertools
import json
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from tests.support import block_kit

BOT_TOKEN, APP_TOKEN = "xoxb-loopback-secret", "xapp-loopback-secret"
BOT_USER, BOT_ID = "UBOT", "BBOT"
SCOPES = ("app_mentions:read", "chat:write", "commands", "files:read", "files:write", "im:history", "users:read")
METHODS = {  # the scope that each needs, and its calls a minute
    "auth.test": (None, 100),
    "apps.connections.open": (None, 100),
    "chat.postMessage": ("chat:write", 300),
    "chat.postEphemeral": ("chat:write", 100),
    "chat.update": ("chat:write", 50),
    "chat.delete": ("chat:write", 50),
    "conversations.history": ("im:history", 50),
    "conversations.replies": ("im:history", 50),
    "files.info": ("files:read", 100),
    "files.getUploadURLExternal": ("files:write", 100),
    "files.completeUploadExternal": ("files:write", 100),
    "files.delete": ("files:write", 50),
    "users.info": ("users:read", 100),
    "views.open": (None, 100),
    "views.update": (None, 100),
}
BURST = 2
"""Slack allows a channel one post a second, and "short bursts" whose size it does not give. This is the least."""
TRIGGER_SECONDS = 3
RESPONSES_PER_URL = 5


class RefusedError(Exception):
    """Becomes Slack's {"ok": false, "error": ...}."""


@dataclass(frozen=True)
class Call:
    at: float
    method: str
    arguments: dict = field(repr=False)
    error: str | None


@dataclass
class Post:
    channel: str
    ts: str
    thread: str | None
    content: dict = field(default_factory=dict)
    files: list = field(default_factory=list)
    only_for: str | None = None
    pinged: frozenset = frozenset()
    deleted: bool = False
    at: float = field(default_factory=time.perf_counter)


class SlackServer:
    """`minute_seconds` is how long a minute of its rate limits lasts; at 0 there are none."""

    def __init__(self, minute_seconds=0):
        self.minute_seconds = minute_seconds
        self.identity = {"team_id": "THOME", "team": "Home", "user_id": BOT_USER, "bot_id": BOT_ID, "user": "atelier"}
        self.scopes = set(SCOPES)
        self.app_token = APP_TOKEN
        self.users = {}
        self.channels = set()  # those that the app is a member of
        self.posts, self.calls, self.views, self.downloads = [], [], [], []
        self.files = {}
        self.faults = []  # what Slack's Block Kit would have refused
        self.errors = defaultdict(deque)  # by method or "upload": error codes, or HTTP statuses, to answer with next
        self.connections = 0
        self._numbers = itertools.count(1)
        self._recent = defaultdict(deque)
        self._acks, self._triggers, self._hooks = {}, {}, {}
        self._socket = None

    async def start(self):
        app = web.Application(client_max_size=2**27)
        app.router.add_route("*", "/api/{method}", self._api)
        app.add_routes([web.get("/ws", self._connect), web.get("/files/{id}", self._download)])
        app.add_routes([web.post("/upload/{id}", self._upload), web.post("/hook/{id}", self._hook)])
        app.router.add_get("/signed/{id}", self._download_signed)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        for _ in range(2):  # a second port is a second origin
            await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url, self._signed_url = (f"http://127.0.0.1:{port}" for _, port in self._runner.addresses)

    async def close(self):
        await self._runner.cleanup()

    async def push(self, kind, payload, **envelope):
        """Send an envelope, and return its acknowledgement."""
        envelope_id = f"envelope-{next(self._numbers)}"
        self._acks[envelope_id] = asyncio.get_running_loop().create_future()
        await self._socket.send_json({"envelope_id": envelope_id, "type": kind, "payload": payload, **envelope})
        return await asyncio.wait_for(self._acks[envelope_id], 3)  # as long as Slack waits

    async def ask_to_reconnect(self):
        await self._socket.send_json({"type": "disconnect", "reason": "refresh_requested"})

    def new_ts(self):
        return f"1700000000.{next(self._numbers):06}"

    def new_trigger(self, age=0):
        trigger = f"trigger-{next(self._numbers)}"
        self._triggers[trigger] = time.perf_counter() - age
        return trigger

    def new_hook(self, channel, user, original=None, uses=RESPONSES_PER_URL):
        hook = str(next(self._numbers))
        self._hooks[hook] = {"channel": channel, "user": user, "original": original, "uses": uses}
        return f"{self.url}/hook/{hook}"

    def new_file(self, name, data, mimetype="image/png"):
        """A member's upload, as payloads describe it."""
        file_id = f"F{next(self._numbers)}"
        info = {"id": file_id, "name": name, "size": len(data), "mimetype": mimetype}
        info["url_private"] = f"{self.url}/files/{file_id}"
        self.files[file_id] = {"info": info, "data": data}
        return info

    def called(self, method):
        return [call for call in self.calls if call.method == method]

    async def _connect(self, request):
        socket = self._socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.connections += 1
        async for message in socket:
            if message.type is WSMsgType.TEXT:
                self._acks[message.json()["envelope_id"]].set_result(message.json())
        return socket

    async def _api(self, request):
        method = request.match_info["method"]
        body = await request.json() if request.content_type == "application/json" else await request.post()
        arguments, headers = {**request.query, **body}, {"x-oauth-scopes": ",".join(self.scopes)}
        try:
            self._admit(method, arguments, request.headers.get("Authorization"))
            answer = {"ok": True, **getattr(self, f"_{method.replace('.', '_').lower()}")(arguments)}
        except RefusedError as refusal:
            answer = {"ok": False, "error": refusal.args[0]}
        self.calls.append(Call(time.perf_counter(), method, arguments, answer.get("error")))
        if answer.get("error") == "ratelimited":
            return web.json_response(answer, status=429, headers={"Retry-After": "0"})
        if isinstance(answer.get("error"), int):
            return web.Response(status=answer["error"], text="<html>Trouble</html>", content_type="text/html")
        return web.json_response(answer, headers=headers)

    def _admit(self, method, arguments, authorization):
        scope, per_minute = METHODS[method]
        if authorization != f"Bearer {self.app_token if method == 'apps.connections.open' else BOT_TOKEN}":
            raise RefusedError("invalid_auth")
        if scope and scope not in self.scopes:
            raise RefusedError("missing_scope")
        self._count(method, per_minute, self.minute_seconds)
        if method == "chat.postMessage":
            self._count(self._joined(arguments["channel"]), BURST, BURST * self.minute_seconds / 60)
        if self.errors[method]:
            raise RefusedError(self.errors[method].popleft())

    def _count(self, budget, most, seconds):
        recent, now = self._recent[budget], time.perf_counter()
        while recent and now - recent[0] >= seconds:
            recent.popleft()
        if len(recent) >= most:
            raise RefusedError("ratelimited")
        recent.append(now)

    def _checked(self, surface):
        if faults := list(block_kit.faults(surface)):
            self.faults.extend(faults)
            raise RefusedError("invalid_blocks")
        return surface

    def _joined(self, channel):
        if channel in self.users or f"U{channel[1:]}" in self.users:
            return f"D{channel[1:]}"
        if channel not in self.channels:
            raise RefusedError("not_in_channel")
        return channel

    def _add(self, channel, arguments, **more):
        thread = arguments.get("thread_ts")
        if any(post.ts == thread and post.thread for post in self.posts):
            self.faults.append("a reply's ts was used as a thread")
        content = {key: arguments[key] for key in ("text", "blocks") if key in arguments}
        self.posts.append(Post(channel, self.new_ts(), thread, content and self._checked(content), **more))
        return self.posts[-1]

    def _find(self, arguments):
        wanted = (self._joined(arguments["channel"]), arguments["ts"], False)
        for post in self.posts:
            if (post.channel, post.ts, post.deleted) == wanted:
                return post
        raise RefusedError("message_not_found")

    def _file(self, file_id):
        if file_id not in self.files:
            raise RefusedError("file_not_found")
        return self.files[file_id]

    def _auth_test(self, _):
        return {**self.identity, "url": "https://home.slack.example/"}

    def _apps_connections_open(self, _):
        return {"url": f"{self.url.replace('http', 'ws')}/ws"}

    def _chat_postmessage(self, arguments):
        post = self._add(self._joined(arguments["channel"]), arguments, pinged=block_kit.mentioned(arguments))
        return {"channel": post.channel, "ts": post.ts}

    def _chat_postephemeral(self, arguments):
        return {"message_ts": self._add(self._joined(arguments["channel"]), arguments, only_for=arguments["user"]).ts}

    def _chat_update(self, arguments):
        self._find(arguments).content = self._checked({"text": arguments["text"], "blocks": arguments["blocks"]})
        return {}

    def _chat_delete(self, arguments):
        self._find(arguments).deleted = True
        return {}

    def _conversations_history(self, arguments):
        if not arguments["channel"].startswith("D"):
            raise RefusedError("missing_scope")
        where = (arguments["channel"], arguments.get("ts"), False)
        found = [post for post in self.posts if (post.channel, post.thread, post.deleted) == where]
        return {"messages": [{"ts": post.ts, **post.content} for post in found]}

    _conversations_replies = _conversations_history

    def _files_info(self, arguments):
        info = self._file(arguments["file"])["info"]
        shares = {post.channel: [{"ts": post.ts}] for post in self.posts if arguments["file"] in post.files}
        return {"file": {**info, "shares": {"public": shares}}}

    def _files_getuploadurlexternal(self, arguments):
        info = self.new_file(arguments["filename"], b"")
        info.update(size=int(arguments["length"]), alt_txt=arguments.get("alt_txt", ""), user=BOT_USER)
        if len(info["alt_txt"]) > 1000:
            raise RefusedError("alt_txt_too_large")
        return {"file_id": info["id"], "upload_url": f"{self.url}/upload/{info['id']}"}

    def _files_completeuploadexternal(self, arguments):
        if arguments.get("channel_id", "C")[0] not in "CGDZ":
            raise RefusedError("invalid_arguments")
        ids = [file["id"] for file in json.loads(arguments["files"])]
        if any(len(self._file(each)["data"]) != self._file(each)["info"]["size"] for each in ids):
            raise RefusedError("file_not_found")
        self._add(self._joined(arguments.get("channel_id") or arguments["channels"]), arguments, files=ids)
        return {"files": [{"id": each} for each in ids]}

    def _files_delete(self, arguments):
        self._file(arguments["file"])
        del self.files[arguments["file"]]
        return {}

    def _users_info(self, arguments):
        if arguments["user"] not in self.users:
            raise RefusedError("user_not_found")
        return {"user": self.users[arguments["user"]]}

    def _views_open(self, arguments):
        if time.perf_counter() - self._triggers.pop(arguments["trigger_id"]) > TRIGGER_SECONDS:
            raise RefusedError("expired_trigger_id")
        self.views.append({**self._checked(arguments["view"]), "id": f"V{next(self._numbers)}"})
        return {"view": self.views[-1]}

    def _views_update(self, arguments):
        self.views.append({**self._checked(arguments["view"]), "id": arguments["view_id"]})
        return {"view": self.views[-1]}

    async def _upload(self, request):
        data = await request.read()
        if self.errors["upload"]:
            return web.Response(status=self.errors["upload"].popleft())
        self.files[request.match_info["id"]]["data"] = data
        return web.Response(text=f"OK - {len(data)}")

    async def _download(self, request):
        self.downloads.append(request.match_info["id"])
        if request.match_info["id"] == "login":
            return web.Response(text="<html>Sign in</html>", content_type="text/html")
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}" or "files:read" not in self.scopes:
            raise web.HTTPFound("/files/login")
        if request.match_info["id"] not in self.files:
            raise web.HTTPNotFound
        if self.files[request.match_info["id"]].get("is_moved"):
            raise web.HTTPFound(f"{self._signed_url}/signed/{request.match_info['id']}")
        return self._contents(request)

    async def _download_signed(self, request):
        if "Authorization" in request.headers:
            self.faults.append("the token left the file host")
        return self._contents(request)

    def _contents(self, request):
        file = self.files[request.match_info["id"]]
        return web.Response(body=file["data"], content_type=file["info"]["mimetype"])

    async def _hook(self, request):
        hook, message = self._hooks[request.match_info["id"]], await request.json()
        hook["uses"] -= 1
        if hook["uses"] < 0:
            return web.Response(status=404, text="expired_url")
        self.calls.append(Call(time.perf_counter(), "response_url", message, None))
        if hook["original"] and message.get("replace_original", True):
            hook["original"].content = self._checked({"text": message["text"], "blocks": message["blocks"]})
        else:
            is_public = message.get("response_type") == "in_channel"
            self._add(hook["channel"], message, only_for=None if is_public else hook["user"])
        return web.Response(text="ok")
