"""atelier train. What it learns goes in the models folder, where a running worker finds a new mapper or direction."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from atelier.cli.flags import AddCommand
from atelier.cli.terminal import progress_bar, tell
from atelier_core.errors import RefusalError

if TYPE_CHECKING:
    from atelier.engines import Engines
    from atelier_engine.run import OnProgress

type Learn = Callable[[Namespace, Engines, OnProgress], list[Path]]


def register(add_command: AddCommand) -> None:
    parent = add_command("train", "Teach the face editor a prompt, a slider or a generator")
    parent.set_defaults(run=train)
    lessons = parent.add_subparsers(dest="lesson", metavar="WHAT", required=True)

    parser = lessons.add_parser("mapper", help="Make one prompt instant; run it again to resume")
    parser.add_argument("prompt", metavar="PROMPT")
    parser.add_argument("--steps", metavar="N", type=int)
    parser.set_defaults(learn=_mapper)

    parser = lessons.add_parser("direction", help="Learn a slider from two phrases, for --direction and --amount")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("towards", metavar="TOWARDS", help="such as 'curly hair'")
    parser.add_argument("away", metavar="AWAY", help="such as 'straight hair'")
    parser.set_defaults(learn=_direction)

    parser = lessons.add_parser("tables", help="Learn all that editing needs for a generator; run it again to resume")
    parser.add_argument("--faces", metavar="N", type=int, help="how many faces to learn from")
    parser.set_defaults(learn=_tables)

    parser = lessons.add_parser("encoder", help="Learn the first guess at a photo's latent; run it again to resume")
    parser.add_argument("--minutes", metavar="X", type=float)
    parser.set_defaults(learn=_encoder)

    parser = lessons.add_parser("segmenter", help="Learn to tell hair, bodies and hats apart in photos")
    parser.add_argument("--faces", metavar="N", type=int, help="how many faces to learn from")
    parser.set_defaults(learn=_segmenter)


def train(arguments: Namespace) -> None:
    for name in ("steps", "faces", "minutes"):
        if (amount := getattr(arguments, name, None)) is not None and not 0 < amount < 10**7:
            raise RefusalError(f"--{name} must be above 0, and under ten million.")
    from atelier.api import Atelier
    from atelier.engines import refusing

    engines = Atelier(announce=tell).engines
    learn: Learn = arguments.learn
    with refusing(), progress_bar(arguments.lesson) as advance:
        written = learn(arguments, engines, lambda progress: advance(progress.fraction))
    for path in written:
        tell(f"Wrote {path}.")


def _mapper(arguments: Namespace, engines: Engines, on_progress: OnProgress) -> list[Path]:
    from atelier_engine.training.mapper import train_mapper

    return train_mapper(engines.editor.kit, arguments.prompt, steps=arguments.steps, on_progress=on_progress)


def _direction(arguments: Namespace, engines: Engines, on_progress: OnProgress) -> list[Path]:
    from atelier_engine.training.direction import train_direction

    words = (arguments.name, arguments.towards, arguments.away)
    return [train_direction(engines.editor.kit, *words, on_progress=on_progress)]


def _tables(arguments: Namespace, engines: Engines, on_progress: OnProgress) -> list[Path]:
    from atelier_engine.training.tables import FACES, train_tables

    faces = arguments.faces or FACES
    return [train_tables(engines.models, engines.device, engines.generator(), faces=faces, on_progress=on_progress)]


def _encoder(arguments: Namespace, engines: Engines, on_progress: OnProgress) -> list[Path]:
    from atelier_engine.training.encoder import train_encoder

    return [train_encoder(engines.editor.kit, engines.models, minutes=arguments.minutes, on_progress=on_progress)]


def _segmenter(arguments: Namespace, engines: Engines, on_progress: OnProgress) -> list[Path]:
    from atelier_engine.training.segmenter import FACES, train_segmenter

    faces = arguments.faces or FACES
    return [train_segmenter(engines.editor.kit, engines.models, faces=faces, on_progress=on_progress)]
