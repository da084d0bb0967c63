"""Parses the command line, and turns a refusal into one sentence and exit status 2."""

import difflib
import sys
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from atelier.cli import doctor, making, models, operating, serving, training
from atelier.stopping import INTERRUPTED, REFUSED, UNAVAILABLE
from atelier_core.errors import RefusalError, UnavailableError

WORKERS_OWN = ("torch", "numpy", "safetensors", "av", "cv2", "huggingface_hub")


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


def main(words: Sequence[str] | None = None) -> int:
    try:
        arguments = build_parser().parse_args(words)
        run: Callable[[Namespace], int | None] = arguments.run
        return run(arguments) or 0
    except (RefusalError, UnavailableError) as error:
        print(" ".join(str(error).splitlines()), file=sys.stderr)
        return REFUSED if isinstance(error, RefusalError) else UNAVAILABLE
    except ModuleNotFoundError as error:
        if error.name not in WORKERS_OWN:
            raise
        print('That needs the engine: run pip install ".[worker]" in Atelier\'s folder.', file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        return INTERRUPTED
