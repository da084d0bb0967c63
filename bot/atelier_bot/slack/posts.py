"""Lasting messages: posting, rewriting and removing them."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace

from slack_sdk.errors import SlackApiError

from atelier_bot.delivery.errand import Errand, current_errand
from atelier_bot.messages import Message
from atelier_bot.platform import Place, StatusGoneError, UnreachableError
from atelier_bot.slack.blocks import draw
from atelier_bot.slack.pacing import Urgency
from atelier_bot.slack.people import People
from atelier_bot.slack.receipts import Receipt
from atelier_bot.slack.transfers import Transfers
from atelier_bot.slack.web import FAILURES, OUTAGES, NoFileError, NoThreadError, Web, error_code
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

    async def deliver(self, place: Place, message: Message, nonce: str) -> Receipt:
        if place.status:
            status = Receipt.parse(place.status)
            return await self.send(status.channel, status.replies, message, Urgency.RESULT, nonce)
        return await self.send(place.direct_to or place.channel, "", message, Urgency.RESULT, nonce)

    async def send(self, channel: str, thread: str, message: Message, urgency: Urgency, nonce: str = "") -> Receipt:
        try:
            return await self._send(Receipt(channel, thread=thread), message, urgency, nonce)
        except NoThreadError:
            return await self._send(Receipt(channel), message, urgency, nonce)

    async def update(self, status: str, message: Message) -> None:
        receipt, urgency = Receipt.parse(status), Urgency.PROGRESS if message.buttons else Urgency.RESULT
        content = await self._draw(message)
        await self._web.call("chat.update", urgency, channel=receipt.channel, ts=receipt.ts, parse="none", **content)
        await self._preview(Receipt(receipt.channel, thread=receipt.replies), message)

    async def remove(self, receipt: Receipt) -> None:
        await self._transfers.delete(receipt.files)
        if receipt.ts:
            with suppress(StatusGoneError):
                await self._web.call("chat.delete", channel=receipt.channel, ts=receipt.ts)

    async def _send(self, where: Receipt, message: Message, urgency: Urgency, nonce: str) -> Receipt:
        """The words follow the files as a message of their own, because an upload's reply has no `ts`."""
        content, errand = await self._draw(message), current_errand.get()
        if errand is None:
            return await self._send_once(where, message, content, urgency)
        if errand.lease is None:  # a status, in place of one that was deleted
            await self._preview(where, message)
            return await self._say(where, content, urgency)
        if message.files and not await self._is_shown((await errand.uploads()).get(nonce), where):
            await self._upload(errand, nonce, where, message, urgency)
        if errand.lease.parcel.attempts > 1 and (said := await self._find_said(where, nonce)):
            return said
        content["blocks"][0]["block_id"] = nonce
        return await self._say(where, content, urgency)

    async def _send_once(self, where: Receipt, message: Message, content: Json, urgency: Urgency) -> Receipt:
        staged = replace(where, files=await self._transfers.stage(message.files, urgency))
        try:
            if staged.files:
                await self._transfers.share(staged, urgency)
            return await self._say(staged, content, urgency)
        except BaseException:  # cancellation too: no receipt will name these files, so nothing could erase them later
            await self._withdraw(staged)
            raise

    async def _preview(self, where: Receipt, message: Message) -> None:
        errand, is_busy = current_errand.get(), self._web.methods["files.getUploadURLExternal"].backlog
        if not (errand and message.files) or is_busy:
            return
        marks = (f"third {min(int((message.progress or 0) * PREVIEWS), PREVIEWS - 1)}", message.files[0].key)
        if not any(mark in label for label in await errand.uploads() for mark in marks):
            await self._upload(errand, ", ".join(marks), where, message, Urgency.PROGRESS)

    async def _is_shown(self, receipt: str | None, where: Receipt) -> bool:
        """Whether an earlier try got as far as showing its files there."""
        earlier = Receipt.parse(receipt) if receipt else None
        return bool(earlier and earlier.thread == where.thread and await self._transfers.holder(earlier.files[0]))

    async def _find_said(self, where: Receipt, nonce: str) -> Receipt | None:
        """The words of an earlier try. A direct conversation is the only kind that Atelier may read back."""
        if not where.channel.startswith("D"):
            return None
        method = "conversations.replies" if where.thread else "conversations.history"
        try:
            said = await self._web.call(method, Urgency.RESULT, channel=where.channel, ts=where.thread)
        except (SlackApiError, UnreachableError, NoFileError) as error:
            if isinstance(error, SlackApiError) and error_code(error) in OUTAGES:
                raise
            return None  # Slack will never say, and a repeat is better than no result
        for each in said["messages"]:
            if any(block.get("block_id") == nonce for block in each.get("blocks", ())):
                return replace(where, ts=each["ts"])
        return None

    async def _upload(self, errand: Errand, label: str, where: Receipt, message: Message, urgency: Urgency) -> None:
        staged = replace(where, files=await self._transfers.stage(message.files, urgency))
        async with errand.showing(label, str(staged)):
            await self._transfers.share(staged, urgency)

    async def _say(self, where: Receipt, content: Json, urgency: Urgency) -> Receipt:
        quiet = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        posted = await self._web.call(
            "chat.postMessage", urgency, channel=where.channel, thread_ts=where.thread, **quiet, **content
        )
        return replace(where, channel=posted["channel"], ts=posted["ts"])

    async def _withdraw(self, receipt: Receipt) -> None:
        try:
            async with asyncio.timeout(TIDYING_SECONDS):
                await self._transfers.delete(receipt.files)
        except FAILURES as error:
            log.warning("The Slack files %s of a failed post could not be deleted: %s", receipt.files, error)

    async def _draw(self, message: Message) -> Json:
        return draw(message, self._workspace, await self._people.unpinged_names(message))
