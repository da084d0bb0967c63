"""Checks the files that a command line names. It runs before torch loads, so a slip costs no wait."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from PIL import Image

from atelier.encoding.files import check_writable
from atelier.encoding.stills import check_output
from atelier_core.errors import RefusalError

FILM_EXTENSIONS = (".mp4", ".gif")


def check_outputs(
    inputs: Iterable[Path], *, stills: Sequence[Path | None], film: Path | None, gif: Path | None
) -> None:
    for path, extensions in ((film, FILM_EXTENSIONS), (gif, (".gif",))):
        if path and path.suffix.lower() not in extensions:
            raise RefusalError(f"Cannot write {path}: its name must end in {' or '.join(extensions)}.")
    outputs = [path for path in (*stills, film, gif) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise RefusalError("Two outputs have the same name.")
    for source in inputs:
        if any(path.exists() and path.samefile(source) for path in outputs):
            raise RefusalError(f"Name another file for the result, so that {source} is not overwritten.")
    for path in outputs:
        (check_output if path in stills else check_writable)(path)


def folder_pairs(folder: Path, output: Path) -> list[tuple[Path, Path]]:
    """Each picture in the folder, with the file for its result."""
    known = Image.registered_extensions()
    photos = sorted(path for path in folder.iterdir() if path.suffix.lower() in known and path.name[0] != ".")
    if not photos:
        raise RefusalError(f"There are no pictures in {folder}.")
    if output.resolve() == folder.resolve():
        raise RefusalError("Name another folder for the results, so that no photo is overwritten.")
    if output.suffix.lower() in known and not output.is_dir():
        raise RefusalError(f"{folder} is a folder, so -o must name a folder too.")
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RefusalError(f"Cannot make the folder {output}: {error.strerror}.") from None
    stems = [photo.stem.lower() for photo in photos]
    return [(p, output / f"{p.stem if stems.count(p.stem.lower()) == 1 else p.name}.png") for p in photos]
