"""What can be known and refused without decoding a pixel."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from PIL import ExifTags, Image
from pillow_heif import register_heif_opener

from atelier_core.errors import RefusalError
from atelier_core.pictures.formats import identify

MAX_PICTURE_BYTES = 64 * 2**20
MAX_PICTURE_PIXELS = 120_000_000
# These decoders need several whole copies of the picture, and no camera writes larger ones.
LOWER_PIXEL_LIMITS = {"WebP": 52_000_000, "AVIF": 52_000_000}
MIN_SIDE_PIXELS = 16
MAX_ASPECT_RATIO = 16
MAX_HEADER_READS = 100_000
MAX_JPEG_SCANS = 100

JPEG_SCAN = re.compile(rb"\xff\xda\0(?:\x08\x01|\x0a\x02|\x0c\x03|\x0e\x04)")
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
SIDEWAYS = {TURNS[orientation] for orientation in (5, 6, 7, 8)}

register_heif_opener()
# Pillow warns of odd metadata, and of sizes that are allowed here. catch_warnings would not be safe in threads.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.\w+ImagePlugin")


@dataclass(frozen=True)
class PictureInfo:
    format: str
    """JPEG, PNG, WebP, GIF, HEIC, AVIF, TIFF or BMP."""
    width: int
    height: int


def check_size(size_bytes: int) -> None:
    """Refuse a file by its length alone, before it is fetched or read."""
    if size_bytes > MAX_PICTURE_BYTES:
        raise RefusalError(f"That file is over the limit of {MAX_PICTURE_BYTES // 2**20} MB.")


def inspect_picture(data: bytes) -> PictureInfo:
    """The format and upright size. Damage past the header shows only when the picture is read."""
    return open_picture(data)[1]


def open_picture(data: bytes) -> tuple[Image.Image, PictureInfo]:
    """The picture, still undecoded, once it is known to be within every limit."""
    check_size(len(data))
    name = identify(data)
    file = _MeteredFile(data)
    with refusing_damage(name):
        picture = Image.open(file, formats=["HEIF" if name == "HEIC" else name])
        file.reads_left = len(data) + MAX_HEADER_READS
        # Each scan of a progressive JPEG is a pass over all its pixels, and may take only a few bytes.
        if picture.info.get("progressive") and len(JPEG_SCAN.findall(data)) > MAX_JPEG_SCANS:
            raise ValueError("too many scans")
    width, height = picture.size
    if name != "TIFF" and upright_turn(picture) in SIDEWAYS:  # Pillow gives a TIFF's size upright already
        width, height = height, width
    check_shape(name, width, height)
    return picture, PictureInfo(name, width, height)


def upright_turn(picture: Image.Image) -> Image.Transpose | None:
    with suppress(Exception):  # viewers show a picture with broken EXIF as it is stored
        # PNG's own getexif would decode the picture to look for EXIF behind it.
        return TURNS.get(Image.Image.getexif(picture).get(ExifTags.Base.Orientation, 1))
    return None


@contextmanager
def refusing_damage(format_name: str) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise _too_many_pixels(format_name) from error
    except MemoryError:
        raise
    except Exception as error:  # decoders meet bad bytes with errors of nearly every type
        raise RefusalError(
            f"That {format_name} file is damaged, cut short or of a rare kind: save it again as a JPEG or PNG."
        ) from error


def _pixel_limit(format_name: str) -> int:
    return LOWER_PIXEL_LIMITS.get(format_name, MAX_PICTURE_PIXELS)


def _too_many_pixels(format_name: str) -> RefusalError:
    return RefusalError(
        f"That picture is over the {format_name} limit of {_pixel_limit(format_name) // 10**6} megapixels."
    )


def check_shape(format_name: str, width: int, height: int) -> None:
    short, long = sorted((width, height))
    if width * height > _pixel_limit(format_name):
        raise _too_many_pixels(format_name)
    if short < MIN_SIDE_PIXELS:
        raise RefusalError(
            f"That picture is too small at {width}×{height}: each side needs at least {MIN_SIDE_PIXELS} pixels."
        )
    if long > short * MAX_ASPECT_RATIO:
        raise RefusalError(
            f"That picture is too narrow at {width}×{height}: "
            f"one side may be at most {MAX_ASPECT_RATIO} times the other."
        )


class _MeteredFile(io.BytesIO):
    """Pillow parses headers in Python, so one made of millions of empty pieces would hold the bot for a minute."""

    reads_left = MAX_HEADER_READS

    def read(self, size: int | None = -1, /) -> bytes:
        self.reads_left -= 1
        if self.reads_left < 0:
            raise ValueError("too many pieces")
        return super().read(size)
