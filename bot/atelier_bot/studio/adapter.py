"""The studio as a platform: a web server on this machine alone."""

import asyncio
import os
import socket
import sys
import threading
import webbrowser

import aiohttp
from aiohttp import web

from atelier_bot.adapter import Finding
from atelier_bot.conversation.conversation import Conversation
from atelier_bot.messages import Message
from atelier_bot.platform import Pace, Place, Profile
from atelier_bot.studio.feed import Feed
from atelier_bot.studio.routes import Routes
from atelier_bot.studio.visit import COMMUNITY
from atelier_core.commands.stylize import MAX_SIZE
from atelier_core.community.rules import Rules
from atelier_core.errors import RefusalError
from atelier_core.settings import BotSettings

LOOPBACK = "127.0.0.1"
PACE = Pace(running=0.2, waiting=1, community=0)
FIRST_RULES = Rules(jobs_at_once=100, jobs_per_day=10_000, largest_size=MAX_SIZE)
PARTING_SECONDS = 2
LOOK_SECONDS = 0.5
PORT_REMEDY = "stop the program that has it, which may be another Atelier, or set ATELIER_STUDIO_PORT to another port"


class StudioAdapter:
    """It keeps no messages: the database is the truth, and delivery only tells open pages which job to look at."""

    def __init__(self, settings: BotSettings, *, pace: Pace = PACE) -> None:
        self.profile = Profile("studio", pace, (COMMUNITY,), advanced_options=True, first_rules=FIRST_RULES)
        self._port = settings.studio_port
        self._open_browser = settings.open_browser
        self._feed = Feed()
        self._runner: web.AppRunner | None = None

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self._port}"

    async def open(self, conversation: Conversation) -> str:
        try:
            listener = socket.create_server((LOOPBACK, self._port))
        except OSError:
            raise RefusalError(f"The studio cannot use port {self._port}; {PORT_REMEDY}.") from None
        self._port = listener.getsockname()[1]
        application = Routes(conversation, self._feed).application()
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=PARTING_SECONDS)
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()
        return f"The studio is at {self.address}"

    async def listen(self) -> None:
        if self._open_browser and _has_desktop():
            # Some browsers return only when they quit, which must not hold up Atelier's own exit.
            threading.Thread(target=webbrowser.open, args=(self.address,), daemon=True).start()
        await asyncio.Event().wait()

    async def close(self) -> None:
        if self._runner:
            await self._runner.cleanup()

    async def diagnose(self) -> list[Finding]:
        try:
            socket.create_server((LOOPBACK, self._port)).close()
        except OSError:
            if await _is_studio(self.address):
                return [Finding("Studio", f"{self.address}: already running")]
            return [Finding("Studio", f"{self.address}: the port is taken", f"To start the studio, {PORT_REMEDY}.")]
        return [Finding("Studio", f"{self.address}: the port is free" if self._port else "on any free port")]

    async def post(self, place: Place, message: Message, *, nonce: str) -> str:
        return self._feed.show(message)

    async def update(self, status: str, message: Message) -> None:
        self._feed.touch(status)

    async def retire(self, status: str, summary: Message) -> None:
        self._feed.touch(status)

    async def remove(self, receipt: str) -> None:
        self._feed.touch(receipt)


async def _is_studio(address: str) -> bool:
    try:
        async with asyncio.timeout(LOOK_SECONDS), aiohttp.request("GET", address, allow_redirects=False) as page:
            return b"<title>Atelier</title>" in await page.read()
    except aiohttp.ClientError, TimeoutError:
        return False


def _has_desktop() -> bool:
    """Without one, Python would start a text browser in the operator's terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
