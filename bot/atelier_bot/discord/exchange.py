"""One interaction: who sent it from where, and the way to answer it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import aiohttp
import discord

from atelier_bot.discord.layout import Layout
from atelier_bot.discord.permissions import obstacle
from atelier_bot.discord.pictures import FILE_BYTES
from atelier_bot.discord.posts import receipt_of
from atelier_bot.messages import Message
from atelier_bot.platform import Origin, UnreachableError
from atelier_core.errors import DuplicateError

ALREADY_ANSWERED = 40060
TRIES = 8
LIBRARY_RETRY_SECONDS = 1
"""discord.py sends a call again this long after a 5xx, and gives no other sign of having done so."""


@contextmanager
def unless_answered() -> Iterator[None]:
    """Bots that overlap are each sent every interaction, and Discord takes the first answer alone."""
    try:
        yield
    except discord.HTTPException as error:
        if error.code == ALREADY_ANSWERED:
            raise DuplicateError from error
        raise


def origin_of(interaction: discord.Interaction) -> Origin:
    thread = interaction.channel if isinstance(interaction.channel, discord.Thread) else None
    return Origin(
        event=str(interaction.id),
        community=str(interaction.guild_id) if interaction.guild_id else None,
        channel=str(thread.parent_id if thread else interaction.channel_id),
        thread=str(thread.id) if thread else None,
        member=str(interaction.user.id),
        upload_limit=min(interaction.filesize_limit, FILE_BYTES),
        is_direct=interaction.guild_id is None,
        obstacle=obstacle(interaction),
    )


class DiscordExchange:
    def __init__(self, interaction: discord.Interaction, layout: Layout) -> None:
        self._interaction = interaction
        self._layout = layout
        self._is_thinking = False
        self._is_public = False
        self._is_acknowledged = False

    async def acknowledge(self, *, public: bool) -> None:
        started, dropped = time.monotonic(), 0
        while True:
            try:
                with unless_answered():
                    await self._interaction.response.defer(ephemeral=not public, thinking=True)
            except aiohttp.ClientConnectionError:
                if (dropped := dropped + 1) < TRIES:
                    continue
                raise
            except DuplicateError:
                # After a second try, the answer that Discord has is most likely this bot's first. If it is another
                # bot's, the queue still makes only one job.
                if not dropped and time.monotonic() - started < LIBRARY_RETRY_SECONDS:
                    raise
            break
        self._is_acknowledged, self._is_thinking, self._is_public = True, True, public

    async def say(self, message: Message) -> str:
        return receipt_of(self._interaction.guild_id, await self._stop_thinking(message))

    async def whisper(self, message: Message) -> None:
        try:
            await self._whisper(message)
        except discord.NotFound as error:  # the interaction has expired
            raise UnreachableError(str(error)) from error

    async def is_moderator(self) -> bool:
        return self._interaction.permissions.manage_messages

    async def _whisper(self, message: Message) -> None:
        if not self._is_thinking:
            await self._send_privately(message)
        elif not self._is_public:
            await self._stop_thinking(message)
        else:
            # Whatever comes first after a public deferral is public too, so a blank takes that turn.
            await self._stop_thinking(Message.of("…"))
            try:
                await self._send_privately(message)
            finally:
                with suppress(discord.HTTPException, aiohttp.ClientError):  # or the answer would be sent again
                    await self._interaction.delete_original_response()

    async def _stop_thinking(self, message: Message) -> discord.Message:
        drawing = await self._layout.draw(message)
        answer = await self._interaction.edit_original_response(
            view=drawing.view, attachments=drawing.files, allowed_mentions=drawing.mentions
        )
        self._is_thinking = False
        return answer

    async def _send_privately(self, message: Message) -> None:
        response = self._interaction.response
        send = self._interaction.followup.send if self._is_acknowledged or response.is_done() else response.send_message
        drawing = await self._layout.draw(message)
        with suppress(DuplicateError), unless_answered():
            await send(view=drawing.view, files=drawing.files, allowed_mentions=drawing.mentions, ephemeral=True)
