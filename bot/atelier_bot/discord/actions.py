"""Message actions: they take a posted picture, and ask for the rest in a modal."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import discord
from discord import ui

from atelier_bot.conversation.conversation import Conversation
from atelier_bot.discord import forms
from atelier_bot.discord.pictures import Payload, posted_in
from atelier_bot.platform import Origin, Upload, Value
from atelier_bot.wording.phrases import shorten
from atelier_core.commands.options import Kind, Option, Reach
from atelier_core.errors import RefusalError

PHOTO = "photo"
WHICH = "which-picture"
OPEN_FORMS = 500


@dataclass(frozen=True)
class Action:
    title: str
    command: str
    takes: str
    """The option that the posted picture fills."""
    asks: tuple[Option, ...]
    """The most wanted first, since a modal may have no room for the rest."""

    def options(self, room: int) -> list[Option]:
        """Who gets to see the result is always asked."""
        audience = [option for option in self.asks if option.reach is Reach.CHANNELS]
        return [option for option in self.asks if option not in audience][: room - len(audience)] + audience


class MessageActions:
    def __init__(self, client: discord.Client, conversation: Conversation) -> None:
        self._client = client
        self._conversation = conversation
        self._actions = {action.title: action for action in _actions(conversation)}
        # Another member's attachments are shown to Atelier only as the action begins, and their signed addresses
        # are too long for a modal's id.
        self._pictures: dict[str, list[Upload]] = {}

    def definitions(self) -> list[dict[str, Any]]:
        return [{"type": discord.AppCommandType.message.value, "name": title} for title in self._actions]

    async def begin(self, origin: Origin, data: Payload) -> ui.Modal:
        action, message_id = self._action(data["name"]), data["target_id"]
        pictures = posted_in(self._client, data["resolved"]["messages"][message_id])
        if not pictures:
            raise RefusalError("That message has no picture attached; a link to one is not enough.")
        self._pictures.pop(message_id, None)
        self._pictures[message_id] = pictures
        if len(self._pictures) > OPEN_FORMS:
            del self._pictures[next(iter(self._pictures))]
        fields = [_which(pictures)] if len(pictures) > 1 else []
        styles = await self._conversation.style_names(origin)
        fields += [forms.field_for(option, styles) for option in action.options(forms.MAX_FIELDS - len(fields))]
        return forms.modal(action.title, f"{action.title}/{message_id}", fields)

    async def complete(self, origin: Origin, data: Payload) -> tuple[str, dict[str, Value]]:
        """The command that a sent modal asks for, and its values."""
        title, _, message_id = data["custom_id"].partition("/")
        action, values = self._action(title), forms.answers(self._client, data)
        pictures = self._pictures.get(message_id) or await self._read_again(origin, message_id)
        chosen = int(str(values.pop(WHICH, None) or 0))
        if chosen >= len(pictures):
            raise RefusalError(f"That form has expired; choose “{title}” on the message again.")
        return action.command, {**values, action.takes: pictures[chosen]}

    def _action(self, title: str) -> Action:
        if title not in self._actions:
            raise RefusalError("Atelier no longer offers that.")
        return self._actions[title]

    async def _read_again(self, origin: Origin, message_id: str) -> list[Upload]:
        """After a restart. It finds the pictures of Atelier's own results, and those in direct messages."""
        with suppress(discord.Forbidden, discord.NotFound):
            message = await self._client.http.get_message(origin.thread or origin.channel, message_id)
            return posted_in(self._client, message)
        return []


def _actions(conversation: Conversation) -> Iterator[Action]:
    for name, command in conversation.commands.items():
        options = sorted(
            conversation.options(name), key=lambda each: (not each.required, each.name != command.free_text)
        )
        pictures = [option.name for option in options if option.kind is Kind.PICTURE]
        if PHOTO not in pictures:
            continue
        yield Action(f"{name.capitalize()} this picture", name, PHOTO, tuple(o for o in options if o.name != PHOTO))
        pictures.remove(PHOTO)
        if pictures and any(option.kind is Kind.STYLE for option in options):
            rest = tuple(option for option in options if option.name != pictures[0] and option.kind is not Kind.STYLE)
            yield Action("Use as style", name, pictures[0], rest)


def _which(pictures: list[Upload]) -> forms.Field:
    items = [
        discord.SelectOption(label=shorten(f"{index + 1}. {picture.name}", 100), value=str(index), default=index == 0)
        for index, picture in enumerate(pictures)
    ]
    return ui.Label(text="Which picture", component=ui.Select(custom_id=WHICH, options=items, required=True))
