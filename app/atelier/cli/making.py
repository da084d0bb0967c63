"""atelier stylize, edit, face and morph."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from atelier.cli.flags import AddCommand, add_flags, given_values
from atelier.cli.terminal import progress_bar, tell
from atelier_core.commands.faces import Edit, Face, Morph
from atelier_core.commands.stylize import Stylize
from atelier_core.errors import RefusalError

if TYPE_CHECKING:
    from atelier.api import Artwork, Atelier
    from atelier_engine.run import OnProgress, Progress

Make = Callable[["Atelier", "OnProgress"], "Artwork"]


def register(add_command: AddCommand) -> None:
    parser = add_command("stylize", "Repaint a photo in the style of a painting")
    parser.add_argument("content", metavar="CONTENT", type=Path, help="a photo, or a folder of photos")
    parser.add_argument("styles", metavar="STYLE", nargs="+", help="a painting or a built-in style; several blend")
    _add_outputs(parser, stylize, "the result, in the format of its extension; a folder, for a folder of photos")
    add_flags(parser, Stylize, without=("photo", "painting", "style", "blend"))

    parser = add_command("edit", Edit.summary())
    parser.add_argument("prompt", metavar="PROMPT", nargs="?", default="", help="such as 'A really sad face'")
    _add_outputs(parser, edit, "the result, in the format of its extension")
    parser.add_argument("--video", metavar="FILE", type=Path, help="write the morph from before to after, as MP4")
    add_flags(parser, Edit, without=("prompt",))

    parser = add_command("face", Face.summary())
    parser.add_argument("prompt", metavar="PROMPT", help=f"such as '{Face.example}'")
    _add_outputs(parser, face, "the result, in the format of its extension", has_before=False)
    add_flags(parser, Face, without=("prompt",))

    parser = add_command("morph", Morph.summary())
    parser.add_argument("seeds", metavar="SEED", type=int, nargs=2, help="the first face and the second")
    _add_outputs(parser, morph, "an .mp4 or .gif file", has_before=False)


def _add_outputs(parser: ArgumentParser, run: Callable[[Namespace], None], what: str, has_before: bool = True) -> None:
    parser.set_defaults(run=run, before=None, video=None)
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, required=True, help=what)
    if has_before:
        parser.add_argument("--before", metavar="FILE", type=Path, help="write the unedited picture, at the same size")
    parser.add_argument("--gif", metavar="FILE", type=Path, help="write a GIF of the picture taking shape")
    parser.add_argument("--json", action="store_true", help="print seconds, width, height and seed as JSON")
    parser.add_argument("--verbose", action="store_true", help="print the losses at each step")


def stylize(arguments: Namespace) -> None:
    options: dict[str, Any] = given_values(arguments, Stylize)
    Stylize.parse(options | {"photo": "any"})  # a wrong option is refused before torch loads

    def one(photo: Path, output: Path) -> None:
        _make(arguments, output, lambda art, on: art.stylize(photo, *arguments.styles, on_progress=on, **options))

    if not arguments.content.is_dir():
        one(arguments.content, arguments.output)
        return
    pairs, refused = _folder_pairs(arguments), 0
    for photo, output in pairs:
        try:
            one(photo, output)
        except RefusalError as refusal:
            if not str(refusal).startswith(str(photo)):  # it would be the same for every photo
                raise
            tell(str(refusal))
            refused += 1
    if refused:
        raise RefusalError(f"{refused} of the {len(pairs)} files in {arguments.content} could not be used.")


def edit(arguments: Namespace) -> None:
    options: dict[str, Any] = given_values(arguments, Edit)
    Edit.parse(options)
    _make(arguments, arguments.output, lambda art, on: art.edit(on_progress=on, **options))


def face(arguments: Namespace) -> None:
    options: dict[str, Any] = given_values(arguments, Face)
    Face.parse(options)
    _make(arguments, arguments.output, lambda art, on: art.face(on_progress=on, **options))


def morph(arguments: Namespace) -> None:
    _make(arguments, None, lambda art, on: art.morph(*arguments.seeds, on_progress=on))


def _folder_pairs(arguments: Namespace) -> list[tuple[Path, Path]]:
    from PIL import Image

    import atelier_core.pictures  # noqa: F401  (registers HEIC)

    folder, output = arguments.content, arguments.output
    if arguments.before or arguments.gif:
        raise RefusalError("--before and --gif take one photo, not a folder.")
    known = Image.registered_extensions()
    photos = sorted(path for path in folder.iterdir() if path.suffix.lower() in known and path.name[0] != ".")
    if not photos:
        raise RefusalError(f"There are no pictures in {folder}.")
    if output.resolve() == folder.resolve():
        raise RefusalError("Name another folder for the results, so that no photo is overwritten.")
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RefusalError(f"Cannot make the folder {output}: {error.strerror}.") from None
    stems = [photo.stem.lower() for photo in photos]
    return [(p, output / f"{p.stem if stems.count(p.stem.lower()) == 1 else p.name}.png") for p in photos]


@cache
def _atelier() -> "Atelier":
    from atelier.api import Atelier

    return Atelier(announce=tell)


def _make(arguments: Namespace, still: Path | None, make: Make) -> None:
    """`still` is where the picture goes, or None for a morph, which goes to the output as a film."""
    _check_outputs(arguments, still)
    from atelier.encoding.files import write_file
    from atelier.encoding.stills import save_picture
    from atelier.filming import GIF_BYTES, Camera

    camera, output = Camera(), still or arguments.output
    with progress_bar(output.name) as advance:

        def on_progress(progress: "Progress") -> None:
            advance(progress.fraction)
            if arguments.gif:
                camera.watch(progress)
            if arguments.verbose and (losses := progress.losses()):
                tell(f"{progress.fraction:4.0%}  " + "  ".join(f"{name} {loss:.5g}" for name, loss in losses.items()))

        artwork = make(_atelier(), on_progress)
    artwork.save(output)
    generated = artwork.made.is_generated
    if arguments.before and artwork.before:
        save_picture(artwork.before, arguments.before, generated=generated)
    if arguments.gif:
        write_file(arguments.gif, camera.finish(artwork.picture).gif(GIF_BYTES, generated=generated))
    if arguments.video:
        with progress_bar(arguments.video.name) as advance:
            _atelier().morph(artwork, on_progress=lambda progress: advance(progress.fraction)).save(arguments.video)
    _report(artwork, output, arguments.json)


def _check_outputs(arguments: Namespace, still: Path | None) -> None:
    from atelier.encoding.files import check_writable
    from atelier.encoding.stills import check_output

    films = [path for path in (arguments.video, None if still else arguments.output) if path]
    for path in films:
        if path.suffix.lower() not in (".mp4", ".gif"):
            raise RefusalError(f"Cannot write {path}: its name must end in .mp4 or .gif.")
    stills, others = [*filter(None, (still, arguments.before))], [*filter(None, (arguments.gif, *films))]
    if len({path.resolve() for path in stills + others}) < len(stills + others):
        raise RefusalError("Two outputs have the same name.")
    for path in stills:
        check_output(path)
    for path in others:
        check_writable(path)


def _report(artwork: "Artwork", output: Path, as_json: bool) -> None:
    width, height = artwork.picture.size
    for note in artwork.notes:
        tell(note)
    if as_json:
        facts = {"seconds": round(artwork.seconds, 3), "width": width, "height": height, "seed": artwork.seed}
        json.dump(
            facts | {"output": str(output), "notes": artwork.notes, "device": str(_atelier().engines.device)},
            sys.stdout,
        )
        print(flush=True)
    else:
        seed = "" if artwork.seed is None else f", seed {artwork.seed}"
        tell(f"Wrote {output}: {width}×{height}{seed}, in {artwork.seconds:.1f} s.")
