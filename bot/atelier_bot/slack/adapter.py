"""The Slack adapter's life, from its tokens to its socket."""

import asyncio
from contextlib import AsyncExitStack, suppress

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler

from atelier_bot.adapter import Finding
from atelier_bot.conversation.conversation import Conversation
from atelier_bot.messages import Message
from atelier_bot.platform import Pace, Place, Profile, StatusGoneError
from atelier_bot.slack import tokens
from atelier_bot.slack.link import Link
from atelier_bot.slack.listeners import Listeners
from atelier_bot.slack.people import People
from atelier_bot.slack.posts import Posts
from atelier_bot.slack.receipts import Receipt
from atelier_bot.slack.tokens import APP_TOKEN, BOT_TOKEN, OfflineError, SetUpError
from atelier_bot.slack.transfers import Transfers
from atelier_bot.slack.web import Web
from atelier_bot.slack.workspace import MAIN_COMMAND
from atelier_core.errors import UnavailableError
from atelier_core.settings import BotSettings

# Of the 50 edits a minute that Slack allows, this leaves 20 for the statuses of jobs that have ended.
PACE = Pace(running=5, waiting=20, community=2)
CONNECT_SECONDS = 30
PING_SECONDS = 5
"""A dropped socket is replaced only at the next ping, and Slack does not send a missed slash command again."""


class SlackAdapter:
    """Delivery may call it only once it is open."""

    listeners: Listeners
    _posts: Posts
    _web: Web
    _socket: AsyncSocketModeHandler

    def __init__(
        self,
        settings: BotSettings,
        *,
        api_url: str = "https://slack.com/api/",
        download_origin: str = "https://files.slack.com",
        pace: Pace = PACE,
        minute_seconds: float = 60,
    ) -> None:
        self.profile = Profile("slack", pace, settings.slack_workspaces)
        self._settings = settings
        self._api_url = api_url
        self._download_origin = download_origin
        self._minute_seconds = minute_seconds
        self._closing = AsyncExitStack()

    async def open(self, conversation: Conversation) -> str:
        try:
            return await self._connect(conversation)
        except OfflineError as error:
            await self.close()
            raise UnavailableError(error.finding.detail) from None

    async def _connect(self, conversation: Conversation) -> str:
        web = self._web = self._open_web(BOT_TOKEN.read(self._settings.slack_bot_token))
        workspace = await tokens.sign_in(web.client, self._settings)
        url = await tokens.socket_url(web.client, self._settings)
        people = People(web, self._settings.slack_moderators)
        transfers = Transfers(web, self._download_origin, conversation.read_file)
        self._closing.callback(people.close)
        self._posts = Posts(web, workspace, people, transfers)
        self.listeners = Listeners(conversation, Link(web, workspace, people, transfers, self._posts))
        self._closing.push_async_callback(self.listeners.in_hand.finish)

        app_token = APP_TOKEN.read(self._settings.slack_app_token)
        self._socket = AsyncSocketModeHandler(
            self.listeners.app, app_token, web_client=web.client, ping_interval=PING_SECONDS
        )
        self._closing.push_async_callback(self._socket.close_async)
        self._socket.client.wss_uri = url
        try:
            await asyncio.wait_for(self._socket.connect_async(), CONNECT_SECONDS)
        except TimeoutError:
            raise OfflineError from None
        invite, helping = f"/invite @{workspace.bot_name}", f"{workspace.slash(MAIN_COMMAND)} help"
        return f"Slack: connected to {workspace.name}. In a channel, send {invite} and then {helping}."

    async def listen(self) -> None:
        """The SDK reconnects by itself, but would retry an expired address or a revoked token for ever."""
        while True:
            await asyncio.sleep(self._minute_seconds)
            if not await self._socket.client.is_connected():
                with suppress(OfflineError):
                    self._socket.client.wss_uri = await tokens.socket_url(self._web.client, self._settings)

    async def close(self) -> None:
        await self._closing.aclose()

    async def diagnose(self) -> list[Finding]:
        client = self._open_web("").client
        try:
            workspace = await tokens.sign_in(client, self._settings)
            found = Finding(BOT_TOKEN.subject, f"@{workspace.bot_name} in {workspace.name} ({workspace.id})")
        except SetUpError as error:
            found = error.finding
        try:
            await tokens.socket_url(client, self._settings)
        except SetUpError as error:
            return list(dict.fromkeys([found, error.finding]))
        return [found, Finding(APP_TOKEN.subject, "opens Socket Mode")]

    async def post(self, place: Place, message: Message, *, nonce: str) -> str:
        return str(await self._posts.deliver(place, message, nonce))

    async def update(self, status: str, message: Message) -> None:
        await self._posts.update(status, message)

    async def retire(self, status: str, summary: Message) -> None:
        """The status stays, shortened, because it may head the result's thread."""
        with suppress(StatusGoneError):
            await self._posts.update(status, summary)

    async def remove(self, receipt: str) -> None:
        await self._posts.remove(Receipt.parse(receipt))

    def _open_web(self, token: str) -> Web:
        web = Web(token, self._api_url, self._minute_seconds)
        self._closing.push_async_callback(web.session.close)
        return web
