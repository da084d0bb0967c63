"""A command's arguments, made from its definition."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from atelier_core.commands.base import Command
from atelier_core.commands.options import Kind, Option, Reach

type AddCommand = Callable[[str, str], ArgumentParser]

PLACEHOLDERS = {Kind.INTEGER: "N", Kind.NUMBER: "X", Kind.PICTURE: "FILE", Kind.STYLE: "NAME", Kind.TEXT: "TEXT"}


def local_options(command: type[Command]) -> tuple[Option, ...]:
    return tuple(option for option in command.options() if option.reach is not Reach.CHANNELS)


def add_flags(parser: ArgumentParser, command: type[Command], *, without: Collection[str] = ()) -> None:
    """Values stay text here: the command checks them, in the same words as in chat."""
    advanced = parser.add_argument_group("advanced options")
    for option in local_options(command):
        if option.name in without:
            continue
        group = advanced if option.reach is Reach.ADVANCED else parser
        flag, explanation = f"--{option.name.replace('_', '-')}", option.explanation.replace("%", "%%")
        if option.kind is Kind.SWITCH:
            group.add_argument(flag, action=BooleanOptionalAction, default=SUPPRESS, help=explanation)
        else:
            placeholder = PLACEHOLDERS.get(option.kind, "|".join(option.choices))
            group.add_argument(flag, metavar=placeholder, default=SUPPRESS, help=explanation)


def given_values(arguments: Namespace, command: type[Command]) -> dict[str, object]:
    names = {option.name for option in local_options(command)}
    return {name: value for name, value in vars(arguments).items() if name in names}


def given_pictures(values: Mapping[str, object], command: type[Command]) -> list[Path]:
    names = [option.name for option in command.options() if option.kind is Kind.PICTURE]
    return [Path(str(values[name])) for name in names if name in values]
