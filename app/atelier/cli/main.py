"""Parses the command line, and turns a refusal into one sentence and exit status 2."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import NoReturn

from atelier.cli import doctor, making, models, operating, serving, training
from atelier.stopping import INTERRUPTED, REFUSED, UNAVAILABLE
from atelier_core.errors import RefusalError, UnavailableError

WORKERS_OWN = ("torch", "numpy", "safetensors", "av", "cv2", "huggingface_hub")


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RefusalError(f"{message[0].upper()}{message[1:]}; see `{self.prog} --help`.")


def build_parser() -> Parser:
    parser = Parser(prog="atelier", description="An art bot: neural style transfer, and face editing from words.")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add_command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary}.")

    for part in (serving, making, doctor, models, training, operating):
        part.register(add_command)
    return parser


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
