"""atelier stylize, edit, face and morph."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from atelier.cli.flags import AddCommand, add_flags, given_pictures, given_values
from atelier.cli.importing import importing
from atelier.cli.terminal import progress_bar, tell
from atelier_core.commands.faces import Edit, Face, Morph
from atelier_core.commands.stylize import Stylize
from atelier_core.community.swatches import built_in_styles
from atelier_core.errors import RefusalError

if TYPE_CHECKING:
    from atelier.api import Artwork, Atelier
    from atelier_engine.run import OnProgress, Progress

type Make = Callable[[Atelier, OnProgress], Artwork]


def register(add_command: AddCommand) -> None:
    parser = add_command("stylize", "Repaint a photo in the style of a painting")
    parser.add_argument("content", metavar="CONTENT", type=Path, help="a photo, or a folder of photos")
    styles = ", ".join(name.replace(" ", "-") for name in built_in_styles())
    parser.add_argument("styles", metavar="STYLE", nargs="+", help=f"a painting, or one of {styles}; several blend")
    _add_outputs(parser, stylize, "the result, in the format of its extension; a folder, for a folder of photos")
    add_flags(parser, Stylize, without=("photo", "painting", "style", "blend"))

    parser = add_command("edit", Edit.summary())
    parser.add_argument("prompt", metavar="PROMPT", nargs="?", default="", help="such as 'A really sad face'")
    _add_outputs(parser, edit, "the result, in the format of its extension")
    parser.add_argument("--video", metavar="FILE", type=Path, help="write the morph from before to after: .mp4 or .gif")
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
    from atelier.cli.paths import folder_pairs
    from atelier.picture_files import find_painting

    options: dict[str, Any] = given_values(arguments, Stylize)
    Stylize.parse(options | {"photo": "any"})  # a wrong option is refused before torch loads
    paintings = [find_painting(style) for style in arguments.styles]
    others = [*paintings, *given_pictures(options, Stylize)]

    def one(photo: Path, output: Path) -> None:
        def make(art: Atelier, on_progress: OnProgress) -> Artwork:
            return art.stylize(photo, *paintings, on_progress=on_progress, **options)

        _make(arguments, make, [photo, *others], output)

    if not arguments.content.is_dir():
        one(arguments.content, arguments.output)
        return
    if arguments.before or arguments.gif:
        raise RefusalError("--before and --gif take one photo, not a folder.")
    pairs, refused = folder_pairs(arguments.content, arguments.output), 0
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
    photos = given_pictures(options, Edit)
    _make(arguments, lambda art, on: art.edit(on_progress=on, **options), photos, arguments.output)


def face(arguments: Namespace) -> None:
    options: dict[str, Any] = given_values(arguments, Face)
    Face.parse(options)
    _make(arguments, lambda art, on: art.face(on_progress=on, **options), [], arguments.output)


def morph(arguments: Namespace) -> None:
    Morph.parse(dict(zip(("first", "second"), map(str, arguments.seeds), strict=True)))
    _make(arguments, lambda art, on: art.morph(*arguments.seeds, on_progress=on), [], None)


@cache
def _atelier() -> Atelier:
    with importing():
        from atelier.api import Atelier

    return Atelier(announce=tell)


def _make(arguments: Namespace, make: Make, inputs: list[Path], still: Path | None) -> None:
    """`still` is where the picture goes, or None for a morph, which goes to the output as a film."""
    from atelier.cli.paths import check_outputs
    from atelier.picture_files import read_file

    for path in inputs:
        if not path.is_fifo():  # a pipe can be read only once
            read_file(path)
    film = arguments.video if still else arguments.output
    check_outputs(inputs, stills=(still, arguments.before), film=film, gif=arguments.gif)
    art = _atelier()

    from atelier.encoding.animation import encode_gif
    from atelier.encoding.files import write_file
    from atelier.encoding.stills import save_picture
    from atelier.filming import Camera

    camera, output = Camera(), still or arguments.output
    with progress_bar(output.name) as advance:

        def on_progress(progress: Progress) -> None:
            advance(progress.fraction)
            if arguments.gif:
                camera.watch(progress)
            if arguments.verbose and (losses := progress.losses()):
                tell(f"{progress.fraction:4.0%}  " + "  ".join(f"{name} {loss:.5g}" for name, loss in losses.items()))

        artwork = make(art, on_progress)
    artwork.save(output)
    generated = artwork.made.is_generated
    if arguments.before and artwork.before:
        save_picture(artwork.before, arguments.before, generated=generated)
    if arguments.gif:
        write_file(arguments.gif, encode_gif(camera.finish(artwork.picture), generated=generated))
    if arguments.video:
        with progress_bar(arguments.video.name) as advance:
            art.morph(artwork, on_progress=lambda progress: advance(progress.fraction)).save(arguments.video)
    _report(artwork, output, arguments.json)


def _report(artwork: Artwork, output: Path, as_json: bool) -> None:
    width, height = artwork.picture.size
    for note in artwork.notes:
        tell(note)
    if as_json:
        facts = {"seconds": round(artwork.seconds, 3), "width": width, "height": height, "seed": artwork.seed}
        more = {"output": str(output), "notes": artwork.notes, "device": str(_atelier().engines.device)}
        print(json.dumps(facts | more), flush=True)
    else:
        seed = "" if artwork.seed is None else f", seed {artwork.seed}"
        tell(f"Wrote {output}: {width}×{height}{seed}, in {artwork.seconds:.1f} s.")
