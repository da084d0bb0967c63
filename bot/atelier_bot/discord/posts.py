"""Posting, editing and deleting with the bot's token, which outlasts an interaction's 15 minutes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from enum import IntEnum
from http import HTTPStatus

import discord

from atelier_bot.discord.layout import Layout
from atelier_bot.messages import Message
from atelier_bot.platform import Place, StatusGoneError, TooLargeError, UnreachableError


class Code(IntEnum):
    UNKNOWN_MESSAGE = 10008
    EXPLICIT_CONTENT = 20009
    REQUEST_TOO_LARGE = 40005
    FORUM_CHANNEL = 40058
    DIRECT_MESSAGES_CLOSED = 50007
    NOT_A_TEXT_CHANNEL = 50008
    FILE_TOO_LARGE = 50045
    THREAD_ARCHIVED = 50083
    NO_SHARED_SERVER = 50278
    THREAD_LOCKED = 160005
    BLOCKED_BY_AUTOMOD = 200000


# Lighter files end in none at all, so a member whose picture Discord's filter stops is still told of their job.
FILES_REFUSED = (Code.REQUEST_TOO_LARGE, Code.FILE_TOO_LARGE, Code.EXPLICIT_CONTENT)
FINAL = set(Code) - set(FILES_REFUSED)


def receipt_of(server_id: int | None, message: discord.Message) -> str:
    """It is also the end of the message's address."""
    return f"{server_id or '@me'}/{message.channel.id}/{message.id}"


class Posts:
    _layout: Layout
    """Known once the commands are registered."""

    def __init__(self, client: discord.Client, calls_per_second: float) -> None:
        self._client = client
        self._gap_seconds = 1 / calls_per_second
        self._turnstile = asyncio.Lock()

    async def post(self, place: Place, message: Message, *, nonce: str) -> str:
        channel = await self._channel_for(place)
        drawing = await self._layout.draw(message)
        async with self._call():
            posted = await channel.send(
                view=drawing.view, files=drawing.files, allowed_mentions=drawing.mentions, nonce=nonce
            )
        return receipt_of(channel.guild_id, posted)

    async def update(self, status: str, message: Message) -> None:
        drawing = await self._layout.draw(message)
        async with self._call():
            try:
                await self._message(status).edit(
                    view=drawing.view, attachments=drawing.files, allowed_mentions=drawing.mentions
                )
            except discord.HTTPException as error:
                if error.code == Code.THREAD_ARCHIVED:  # it still allows a deletion, and a new post reopens it
                    await self.remove(status)
                elif error.code != Code.UNKNOWN_MESSAGE:
                    raise
                raise StatusGoneError(error.text) from error

    async def retire(self, status: str, summary: Message) -> None:
        await self.remove(status)

    async def remove(self, receipt: str) -> None:
        async with self._call():
            with suppress(discord.NotFound):
                await self._message(receipt).delete()

    async def _channel_for(self, place: Place) -> discord.PartialMessageable:
        if place.direct_to:
            async with self._call():
                direct = await self._client.create_dm(discord.Object(place.direct_to))
            return self._client.get_partial_messageable(direct.id)
        channel = self._client.get_channel(int(place.channel))
        if channel is None:  # the gateway has not described it yet
            async with self._call():
                channel = await self._client.fetch_channel(int(place.channel))
        server = getattr(channel, "guild", None)
        return self._client.get_partial_messageable(int(place.thread or place.channel), guild_id=server and server.id)

    def _message(self, receipt: str) -> discord.PartialMessage:
        _, channel, message = receipt.split("/")
        return self._client.get_partial_messageable(int(channel)).get_partial_message(int(message))

    @asynccontextmanager
    async def _call(self) -> AsyncIterator[None]:
        """discord.py learns each route's limit from its headers, but meets the global one only by breaking it."""
        await self._turnstile.acquire()
        asyncio.get_running_loop().call_later(self._gap_seconds, self._turnstile.release)
        try:
            yield
        except discord.HTTPException as error:
            if error.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or error.code in FILES_REFUSED:
                raise TooLargeError(str(error)) from error
            if isinstance(error, discord.Forbidden | discord.NotFound) or error.code in FINAL:
                raise UnreachableError(str(error)) from error
            raise
