"""Runs a command line, and turns a refusal into one sentence and exit status 2."""

import sys
from collections.abc import Sequence

from atelier.cli.importing import importing
from atelier.stopping import INTERRUPTED, REFUSED, UNAVAILABLE
from atelier_core.errors import RefusalError, UnavailableError

WORKERS_OWN = ("torch", "numpy", "safetensors", "av", "cv2", "huggingface_hub")


def main(words: Sequence[str] | None = None) -> int:
    try:
        with importing():
            from atelier.cli.parser import build_parser

        arguments = build_parser().parse_args(words)
        return arguments.run(arguments) or 0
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
