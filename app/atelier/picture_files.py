"""The pictures that the command line and the Python API are given by name. It loads no torch."""

import difflib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from atelier_core.community.swatches import built_in_styles
from atelier_core.errors import RefusalError
from atelier_core.pictures import check_size, inspect_picture


def find_painting(name: str) -> Path:
    """A file, or else a built-in style."""
    path, styles, words = Path(name), built_in_styles(), name.lower().replace("-", " ").replace("_", " ")
    with naming(path):
        if path.exists() or path.suffix:
            return path
    if words in styles:
        return styles[words].path
    near = difflib.get_close_matches(words, styles, n=1)
    hint = f"did you mean “{near[0]}”?" if near else f"the styles are {', '.join(styles)}."
    raise RefusalError(f"There is no file or built-in style called “{name}”; {hint}")


def read_file(path: Path) -> bytes:
    """The bytes of a file whose header is that of a picture within the limits."""
    with naming(path):
        check_size(path.stat().st_size)
        inspect_picture(data := path.read_bytes())
    return data


@contextmanager
def naming(path: Path | None) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong with it."""
    try:
        yield
    except OSError as error:
        raise RefusalError(f"{path}: {error.strerror or error}.") from None
    except RefusalError as refusal:
        raise RefusalError(f"{path}: {refusal}" if path else str(refusal)) from None
