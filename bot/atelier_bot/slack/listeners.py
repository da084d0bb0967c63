"""The Bolt app. It acknowledges each envelope in time, and deals with it in a task of its own."""

import asyncio
import re
from collections import deque
from collections.abc import Awaitable, Callable

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltContext
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.web.async_client import AsyncWebClient

from atelier_bot.conversation.answering import InHand
from atelier_bot.conversation.conversation import Conversation
from atelier_bot.slack.blocks import PRESS
from atelier_bot.slack.exchange import SlackExchange
from atelier_bot.slack.forms import FORM, SWITCH_COMMAND, Memo
from atelier_bot.slack.link import Link
from atelier_bot.slack.requests import SHORTCUTS, Requests
from atelier_bot.slack.workspace import MAIN_COMMAND, OWN_COMMANDS, Json

type Handler = Callable[[Json, SlackExchange], Awaitable[None]]

EVENTS = ("app_mention", "message.im")
TYPED_SUBTYPES = (None, "file_share", "thread_broadcast")
REMEMBERED_MESSAGES = 1000
HOLDING_SECONDS = 1.5
"""Half the time that Slack allows for an acknowledgement."""


class Listeners:
    def __init__(self, conversation: Conversation, link: Link) -> None:
        self._link = link
        self._requests = Requests(conversation, link)
        self._heard: deque[int] = deque(maxlen=REMEMBERED_MESSAGES)
        self.in_hand = InHand()
        self.app = _new_app(link)
        for event in EVENTS:
            self.app.event(event.partition(".")[0])(self._on_message)
        for word in (MAIN_COMMAND, *OWN_COMMANDS):
            self.app.command(link.workspace.slash(word))(self._on_command)
        self.app.command(re.compile(""))(self._on_misnamed_command)
        for shortcut in SHORTCUTS:
            self.app.message_shortcut(shortcut)(self._on_shortcut)
        self.app.action(re.compile(f"^{PRESS}:"))(self._on_press)
        self.app.action(re.compile(f"^{SWITCH_COMMAND}:"))(self._on_form)
        self.app.view(FORM)(self._on_form)

    async def _on_message(self, body: Json, event: Json, context: AsyncBoltContext) -> None:
        if event.get("subtype") not in TYPED_SUBTYPES or "bot_id" in event or "user" not in event:
            return
        if event["type"] == "message" and event.get("channel_type") != "im":
            return
        # The queue refuses a second job for a message. This keeps a retry from repeating any other answer.
        key = f"{event['channel']}:{event['ts']}"
        if (version := hash((key, event.get("text"), len(event.get("files", []))))) in self._heard:
            return
        self._heard.append(version)
        where = (self._community(body, context), event["channel"], event["user"], event.get("thread_ts"))
        exchange = SlackExchange(self._link, key, *where, message=event["ts"])
        # Bolt acknowledges when this returns. Until then, Slack sends the event again if the bot dies.
        await asyncio.wait([self._start(self._requests.message, event, exchange)], timeout=HOLDING_SECONDS)

    async def _on_command(self, ack: AsyncAck, body: Json, context: AsyncBoltContext) -> None:
        await ack()
        where = (self._community(body, context), body["channel_id"], body["user_id"])
        exchange = SlackExchange(self._link, body["trigger_id"], *where, response_url=body["response_url"])
        self._start(self._requests.command, body, exchange)

    async def _on_misnamed_command(self, ack: AsyncAck) -> None:
        await ack("Whoever runs Atelier must make ATELIER_SLACK_COMMAND_PREFIX agree with this command's name.")

    async def _on_shortcut(self, ack: AsyncAck, body: Json, context: AsyncBoltContext) -> None:
        await ack()
        self._start(self._requests.shortcut, body, self._under_message(body, context))

    async def _on_press(self, ack: AsyncAck, body: Json, context: AsyncBoltContext) -> None:
        await ack()
        self._start(self._requests.press, body, self._under_message(body, context))

    async def _on_form(self, ack: AsyncAck, body: Json, context: AsyncBoltContext) -> None:
        await ack()
        memo = Memo.of(body["view"])
        where = (self._community(body, context), memo.channel, body["user"]["id"], memo.thread)
        exchange = SlackExchange(self._link, body["view"]["id"], *where, response_url=memo.response_url)
        self._start(self._requests.switch if "actions" in body else self._requests.submission, body, exchange)

    def _under_message(self, body: Json, context: AsyncBoltContext) -> SlackExchange:
        thread = body.get("message", {}).get("thread_ts") or body.get("container", {}).get("thread_ts")
        where = (self._community(body, context), body["channel"]["id"], body["user"]["id"], thread)
        return SlackExchange(self._link, body["trigger_id"], *where, response_url=body.get("response_url"))

    def _community(self, body: Json, context: AsyncBoltContext) -> str:
        """The workspace that installed the app. In a shared channel a payload may name its sender's instead."""
        workspace = self._link.workspace
        named = body.get("context_team_id") or context.team_id
        return named if workspace.is_organisation and named else workspace.id

    def _start(self, handler: Handler, payload: Json, exchange: SlackExchange) -> asyncio.Task[None]:
        return self.in_hand.start(exchange, handler(payload, exchange))


def _new_app(link: Link) -> AsyncApp:
    """With its own `authorize`, Bolt makes no call for each request, and SLACK_CLIENT_ID cannot turn it to OAuth."""
    me, client = link.workspace, link.web.client

    async def authorize() -> AuthorizeResult:
        return AuthorizeResult(
            enterprise_id=None, team_id=me.id, bot_user_id=me.bot_user, bot_id=me.bot_id, bot_token=client.token
        )

    tokenless = AsyncWebClient(base_url=client.base_url)  # Bolt warns of a token beside `authorize`
    return AsyncApp(name="atelier", client=tokenless, authorize=authorize, process_before_response=True)
