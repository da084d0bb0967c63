"""Slash commands: their definitions, made from the command models, and the values that come back.

discord.py's command tree reads options from a function's signature, and here they are data already.
"""

from collections.abc import Sequence
from typing import Any

import discord
from discord import AppCommandOptionType as Type

from atelier_bot.conversation.conversation import Conversation
from atelier_bot.discord.pictures import Payload, attached
from atelier_bot.platform import Value
from atelier_core.commands.base import Command
from atelier_core.commands.catalogue import GROUPS
from atelier_core.commands.options import Kind, Option

MAX_CHOICES = 25
TYPES = {
    Kind.TEXT: Type.string,
    Kind.INTEGER: Type.integer,
    Kind.NUMBER: Type.number,
    Kind.SWITCH: Type.boolean,
    Kind.CHOICE: Type.string,
    Kind.PICTURE: Type.attachment,
    Kind.STYLE: Type.string,
    Kind.MEMBER: Type.user,
    Kind.CHANNEL: Type.channel,
}
# Neither categories nor threads: a rule is about a channel.
CHANNEL_TYPES = [discord.ChannelType[name].value for name in ("text", "news", "voice", "stage_voice", "forum", "media")]


def definitions(conversation: Conversation) -> list[dict[str, Any]]:
    families: dict[str, list[type[Command]]] = {}
    for name, command in conversation.commands.items():
        families.setdefault(name.split()[0], []).append(command)
    found = []
    for word, family in families.items():
        defined = [_command(command, conversation.options(command.name)) for command in family]
        subcommands = [{**each, "type": Type.subcommand.value} for each in defined]
        root = {"name": word, "description": GROUPS[word], "options": subcommands} if word in GROUPS else defined[0]
        if all(command.for_moderators for command in family):  # Discord can hide only a whole group
            root["default_member_permissions"] = str(discord.Permissions.manage_messages.flag)
        found.append(root)
    return found


def invocation(data: Payload) -> tuple[str, list[Payload]]:
    """The command's full name, and the options given."""
    options = data.get("options", [])
    if options and options[0]["type"] == Type.subcommand.value:
        return f"{data['name']} {options[0]['name']}", options[0].get("options", [])
    return data["name"], options


def values_of(client: discord.Client, data: Payload) -> dict[str, Value]:
    def value(option: Payload) -> Value:
        given: str = option["value"]
        is_file = option["type"] == Type.attachment.value
        return attached(client, data["resolved"]["attachments"][given]) if is_file else given

    return {option["name"]: value(option) for option in invocation(data)[1]}


def completions(data: Payload, names: Sequence[str]) -> list[discord.app_commands.Choice[str]]:
    typed = next(" ".join(option["value"].lower().split()) for option in invocation(data)[1] if option.get("focused"))
    matches = sorted((name for name in names if typed in name), key=lambda name: not name.startswith(typed))
    return [discord.app_commands.Choice(name=name, value=name) for name in matches[:MAX_CHOICES]]


def _command(command: type[Command], options: Sequence[Option]) -> dict[str, Any]:
    ordered = sorted(options, key=lambda option: (not option.required, option.name != command.free_text))
    return {"name": command.name.split()[-1], "description": command.summary(), "options": [*map(_option, ordered)]}


def _option(option: Option) -> dict[str, Any]:
    definition = {
        "type": TYPES[option.kind].value,
        "name": option.name,
        "description": option.help,
        "required": option.required,
        "min_value": option.minimum,
        "max_value": option.maximum,
        "max_length": option.max_length,
        "choices": [{"name": choice, "value": choice} for choice in option.choices] or None,
        "autocomplete": option.kind is Kind.STYLE or None,
        "channel_types": CHANNEL_TYPES if option.kind is Kind.CHANNEL else None,
    }
    return {key: value for key, value in definition.items() if value is not None}
