"""Lasting messages: posting, rewriting and removing them."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace

from atelier_bot.messages import Message
from atelier_bot.platform import Place, StatusGoneError
from atelier_bot.slack.blocks import draw
from atelier_bot.slack.pacing import Urgency
from atelier_bot.slack.people import People
from atelier_bot.slack.receipts import Receipt
from atelier_bot.slack.transfers import Transfers
from atelier_bot.slack.web import FAILURES, NoThreadError, Web
from atelier_bot.slack.workspace import Json, Workspace

log = logging.getLogger(__name__)

PREVIEWS = 3
"""Slack cannot swap a message's picture, so each preview is a new upload: one for each third of a job at most."""
TIDYING_SECONDS = 10


class Posts:
    def __init__(self, web: Web, workspace: Workspace, people: People, transfers: Transfers) -> None:
        self._web = web
        self._workspace = workspace
        self._people = people
        self._transfers = transfers
        self._previewed: dict[str, int] = {}  # the last third shown, by status

    async def deliver(self, place: Place, message: Message) -> Receipt:
        if place.status:
            status = Receipt.parse(place.status)
            return await self.send(status.channel, status.replies, message, Urgency.RESULT)
        return await self.send(place.direct_to or place.channel, "", message, Urgency.RESULT)

    async def send(self, channel: str, thread: str, message: Message, urgency: Urgency) -> Receipt:
        try:
            return await self._send(channel, thread, message, urgency)
        except NoThreadError:
            return await self._send(channel, "", message, urgency)

    async def update(self, status: str, message: Message) -> Receipt | None:
        is_last = not message.buttons
        if is_last:
            self._previewed.pop(status, None)
        receipt, urgency = Receipt.parse(status), Urgency.RESULT if is_last else Urgency.PROGRESS
        content = await self._draw(message)
        await self._web.call("chat.update", urgency, channel=receipt.channel, ts=receipt.ts, parse="none", **content)
        third = min(int((message.progress or 0) * PREVIEWS), PREVIEWS - 1)
        is_busy = self._web.methods["files.getUploadURLExternal"].backlog
        if not message.files or third <= self._previewed.get(status, -1) or is_busy:
            return None
        self._previewed[status] = third
        return await self._send(receipt.channel, receipt.replies, message, urgency, files_only=True)

    async def remove(self, receipt: Receipt) -> None:
        self._previewed.pop(str(receipt), None)
        await self._transfers.delete(receipt.files)
        if receipt.ts:
            with suppress(StatusGoneError):
                await self._web.call("chat.delete", channel=receipt.channel, ts=receipt.ts)

    async def _send(
        self, channel: str, thread: str, message: Message, urgency: Urgency, *, files_only: bool = False
    ) -> Receipt:
        """The words follow the files as a message of their own, because an upload's reply has no `ts`."""
        content = await self._draw(message)
        receipt = Receipt(channel, thread=thread, files=await self._transfers.stage(message.files, urgency))
        try:
            if receipt.files:
                await self._transfers.share(receipt.files, channel, thread, urgency)
            if files_only:
                return receipt
            quiet = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
            posted = await self._web.call(
                "chat.postMessage", urgency, channel=channel, thread_ts=thread, **quiet, **content
            )
        except BaseException:  # cancellation too: no receipt will name these files, so nothing could erase them later
            await self._withdraw(receipt)
            raise
        return replace(receipt, channel=posted["channel"], ts=posted["ts"])

    async def _withdraw(self, receipt: Receipt) -> None:
        try:
            async with asyncio.timeout(TIDYING_SECONDS):
                await self._transfers.delete(receipt.files)
        except FAILURES as error:
            log.warning("The Slack files %s of a failed post could not be deleted: %s", receipt.files, error)

    async def _draw(self, message: Message) -> Json:
        return draw(message, self._workspace, await self._people.unpinged_names(message))
