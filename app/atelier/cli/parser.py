"""The parser of every command, whose complaints are refusals with a hint."""

import difflib
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Any, NoReturn

from atelier.cli import doctor, making, models, operating, serving, training
from atelier_core.errors import RefusalError


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RefusalError(f"{message[0].upper()}{message[1:]}; see `{self.prog} --help`.")

    def parse_known_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> Any:
        """Each command refuses its own stray words, so that the hint is about that command."""
        arguments, strays = super().parse_known_args(args, namespace)
        if strays:
            self.error(_about_stray(strays[0].partition("=")[0], self._option_string_actions))
        return arguments, strays

    def _check_value(self, action: Action, value: Any) -> None:
        if action.choices and value not in action.choices:
            self.error(f"there is no “{value}” here{_hint(value, action.choices)}")


def _about_stray(word: str, flags: Iterable[str]) -> str:
    if not word.startswith("-"):
        return f"“{word}” is a word too many: put quotes round a prompt or a name that has spaces"
    return f"there is no option {word}{_hint(word, flags)}"


def _hint(word: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(word, known, n=1, cutoff=0.7)
    return f" (did you mean {near[0]}?)" if near else ""


def build_parser() -> Parser:
    parser = Parser(prog="atelier", description="An art bot: neural style transfer, and face editing from words.")
    parser.add_argument("--version", action="store_const", dest="run", const=_print_version, help="print the version")
    parser.set_defaults(run=lambda _: parser.print_help())
    commands = parser.add_subparsers(metavar="COMMAND")

    def add_command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary}.")

    for part in (serving, making, doctor, models, training, operating):
        part.register(add_command)
    return parser


def _print_version(_: Namespace) -> None:
    from importlib.metadata import version

    print(version("atelier-bot"))
