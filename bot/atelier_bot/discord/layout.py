"""A message as layout components.

Plain attachments would shrink a result and its GIF into one mosaic, and an embed's picture can be no spoiler.
"""

import io
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

import discord
from discord import ui

from atelier_bot.discord.markup import Markup
from atelier_bot.messages import File, Message
from atelier_bot.platform import TooLargeError
from atelier_bot.wording.phrases import shorten
from atelier_core.queue.job import Role

MESSAGE_BYTES = 25 * 2**20
DESCRIPTION_LENGTH = 1024
BUTTONS_PER_ROW = 5
MORE_MENU = "more"

Item = ui.Item[ui.LayoutView]


@dataclass(frozen=True)
class Drawing:
    """Good for one call, which spends its files."""

    view: ui.LayoutView
    files: list[discord.File]
    mentions: discord.AllowedMentions


@dataclass(frozen=True)
class Layout:
    markup: Markup
    read_file: Callable[[str], Awaitable[bytes]]

    async def draw(self, message: Message) -> Drawing:
        opened = await self._open(message.files)
        view = ui.LayoutView(timeout=None)
        for item in (*_content(message, self.markup, opened), *_controls(message)):
            view.add_item(item)
        view.stop()  # or discord.py keeps it for good; a press is routed by its id alone
        pinged = [discord.Object(message.notify)] if message.notify else []
        mentions = discord.AllowedMentions(everyone=False, roles=False, replied_user=False, users=pinged)
        return Drawing(view, list(opened.values()), mentions)

    async def _open(self, files: tuple[File, ...]) -> dict[File, discord.File]:
        opened, room = {}, MESSAGE_BYTES
        for file in files:
            data = await self.read_file(file.key)
            if (room := room - len(data)) < 0:
                raise TooLargeError("The files are more than one message holds.")
            description = shorten(file.description, DESCRIPTION_LENGTH)
            opened[file] = discord.File(io.BytesIO(data), file.name, spoiler=file.spoiler, description=description)
        return opened


def _content(message: Message, markup: Markup, opened: dict[File, discord.File]) -> Iterator[Item]:
    """A result leads with its picture, and its GIF sits beside the caption. Other messages lead with their words."""
    text = markup.draw(message)
    aside = next((file for file in message.files[1:] if file.role is Role.PROGRESS), None)
    if aside is None:
        yield ui.TextDisplay(text)
    for _, files in groupby([file for file in message.files if file is not aside], key=lambda file: file.role):
        yield ui.MediaGallery(*(_gallery_item(opened[file]) for file in files))
    if aside:
        gif = opened[aside]
        yield ui.Section(text, accessory=ui.Thumbnail(gif.uri, description=gif.description, spoiler=gif.spoiler))


def _gallery_item(file: discord.File) -> discord.MediaGalleryItem:
    return discord.MediaGalleryItem(file.uri, description=file.description, spoiler=file.spoiler)


def _controls(message: Message) -> Iterator[Item]:
    styles = {True: discord.ButtonStyle.danger, False: discord.ButtonStyle.secondary}
    buttons: list[Item] = [
        ui.Button(label=button.label, custom_id=button.id, style=styles[button.danger]) for button in message.buttons
    ]
    for row in discord.utils.as_chunks(buttons, BUTTONS_PER_ROW):
        yield ui.ActionRow(*row)
    if message.more:
        options = [discord.SelectOption(label=button.label, value=button.id) for button in message.more]
        # A choice stays selected, so it must be possible to clear it in order to choose it again.
        menu: Item = ui.Select(custom_id=MORE_MENU, placeholder="More", options=options, min_values=0, required=False)
        yield ui.ActionRow(menu)
