"""Modals, made from options. One that is sent back is known by its id, so it outlasts a restart."""

from collections.abc import Iterable, Sequence

import discord
from discord import ui

from atelier_bot.discord.pictures import Payload, attached
from atelier_bot.discord.slash import MAX_CHOICES
from atelier_bot.platform import Value
from atelier_core.commands.options import Kind, Option, as_typed

MAX_FIELDS = 5
ONE_LINE_LENGTH = 100

Field = ui.Label[ui.Modal]


def modal(title: str, form_id: str, fields: Iterable[Field]) -> ui.Modal:
    form = ui.Modal(title=title, custom_id=form_id)
    for field in fields:
        form.add_item(field)
    form.stop()  # or discord.py keeps it until it is sent, which may be never
    return form


def field_for(option: Option, style_names: Sequence[str] = ()) -> Field:
    choices = style_names if option.kind is Kind.STYLE else option.choices
    control: ui.Item[ui.Modal]
    if option.kind is Kind.PICTURE:
        control = ui.FileUpload(custom_id=option.name, required=option.required)
    elif option.kind is Kind.SWITCH:
        control = ui.Checkbox(custom_id=option.name, default=bool(option.default))
    elif 0 < len(choices) <= MAX_CHOICES:
        items = [discord.SelectOption(label=choice, default=choice == option.default) for choice in choices]
        control = ui.Select(custom_id=option.name, options=items, required=option.required)
    else:
        is_long = (option.max_length or 0) > ONE_LINE_LENGTH
        control = ui.TextInput(
            custom_id=option.name,
            style=discord.TextStyle.paragraph if is_long else discord.TextStyle.short,
            placeholder=None if option.default in (None, "") else as_typed(option.default),
            required=option.required,
            max_length=option.max_length,
        )
    return ui.Label(text=option.label, description=option.help, component=control)


def answers(client: discord.Client, data: Payload) -> dict[str, Value]:
    def answer(control: Payload) -> Value:
        given: str | None = next(iter(control.get("values") or ()), control.get("value"))
        is_file = control["type"] == discord.ComponentType.file_upload.value
        return attached(client, data["resolved"]["attachments"][given]) if is_file and given else given

    return {field["component"]["custom_id"]: answer(field["component"]) for field in data["components"]}
