"""The way back to one request."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, replace

from atelier_bot.messages import Message
from atelier_bot.platform import Origin, TooLargeError, UnreachableError
from atelier_bot.slack.blocks import draw
from atelier_bot.slack.link import Link
from atelier_bot.slack.pacing import Urgency
from atelier_bot.slack.web import FAILURES
from atelier_bot.slack.workspace import is_direct
from atelier_core.errors import RefusalError

log = logging.getLogger(__name__)

UPLOAD_LIMIT = 32 * 2**20
"""Slack takes 1 GB, but a heavier file would only keep its reader waiting."""
LONG_BACKLOG = 5


@dataclass(frozen=True)
class SlackExchange:
    link: Link
    event: str
    community: str
    channel: str
    member: str
    thread: str | None = None
    """The thread that the request was made in."""
    message: str | None = None
    """The member's own message, under which a new thread can start."""
    response_url: str | None = None

    @property
    def origin(self) -> Origin:
        """It names no thread: on Slack a thread hides nothing from its channel, and receipts lead back to it."""
        event = f"{self.community}:{self.event}"
        return Origin(event, self.community, self.channel, self.member, UPLOAD_LIMIT, is_direct=is_direct(self.channel))

    async def acknowledge(self, *, public: bool) -> None:
        """The envelope was acknowledged as it arrived."""

    async def say(self, message: Message) -> str:
        thread = self.thread or (None if is_direct(self.channel) else self.message)
        posting = self.link.posts.send(self.channel, thread or "", message, Urgency.ANSWER)
        try:
            receipt, _ = await asyncio.gather(posting, self._excuse_wait())
        except TooLargeError:
            return await self.say(replace(message, files=()))
        except UnreachableError:
            invite = f"/invite @{self.link.workspace.bot_name}"
            raise RefusalError(f"I cannot post here; add me to the channel with {invite}, or message me.") from None
        return str(receipt)

    async def whisper(self, message: Message) -> str | None:
        """An ephemeral message cannot hold files, so they go by direct message, whose receipt is returned."""
        if message.files:
            try:
                receipt = await self.link.posts.send(self.member, "", message, Urgency.ANSWER)
            except (UnreachableError, TooLargeError) as error:
                log.warning("A member gets words without their pictures: %s", error)
            else:
                if receipt.channel != self.channel:
                    await self._mention_in_passing("I have sent it to you as a direct message, with its pictures.")
                return str(receipt)
        try:
            await self._show_briefly(message)
        except UnreachableError:  # Atelier is shut out of the channel, and the request has no address that works
            return str(await self.link.posts.send(self.member, "", replace(message, files=()), Urgency.ANSWER))
        return None

    async def is_moderator(self) -> bool:
        return await self.link.people.is_moderator(self.member, self.community)

    async def _excuse_wait(self) -> None:
        if self.link.web.channels[self.channel].backlog >= LONG_BACKLOG:
            await self._mention_in_passing("Got it. This channel is busy, so my answer will take a little while.")

    async def _mention_in_passing(self, remark: str) -> None:
        with suppress(*FAILURES):
            await self._show_briefly(Message.of(remark))

    async def _show_briefly(self, message: Message) -> None:
        """A response URL needs no membership and no rate limit, but it expires, and only the API reaches a thread."""
        web, content = self.link.web, draw(message, self.link.workspace, {})

        async def by_url() -> None:
            answer = {"response_type": "ephemeral", "replace_original": False, **content}
            await web.respond(self.response_url or "", answer)

        async def by_api() -> None:
            await web.call(
                "chat.postEphemeral", channel=self.channel, user=self.member, thread_ts=self.thread, **content
            )

        if self.response_url and not self.thread:
            with suppress(*FAILURES):
                return await by_url()
        try:
            await by_api()
        except FAILURES:
            if self.response_url and self.thread:
                with suppress(*FAILURES):
                    return await by_url()
            raise
