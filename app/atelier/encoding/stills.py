"""Finished pictures as files. None carries its source's metadata, and each is marked as a model's work."""

import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image, PngImagePlugin, TiffImagePlugin
from pillow_heif import register_heif_opener

from atelier.encoding.files import check_writable, write_file
from atelier.encoding.frames import flattened, shrunk
from atelier.encoding.provenance import marked_gif, xmp_packet
from atelier_core.errors import RefusalError

FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".webp": "WEBP",
    ".avif": "AVIF",
    ".heic": "HEIF",
    ".heif": "HEIF",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
    ".gif": "GIF",
}
# Each leaves room under a platform's limit, of 10 MiB at most, for the rest of the request.
BUDGETS_BYTES = (10_000_000, 4_000_000, 999_999)
LOSSLESS_PIXELS = 2_400_000
QUALITIES = (95, 85, 72)

register_heif_opener()


@dataclass(frozen=True)
class Rendition:
    data: bytes
    extension: str
    """png, jpg or webp, with no dot."""
    width: int
    height: int


def check_output(path: Path) -> None:
    """Refuse, before the work starts, a path that `save_picture` would refuse after it."""
    _format_of(path)
    check_writable(path)


def save_picture(picture: Image.Image, path: Path, *, generated: bool = False) -> None:
    """`generated` says that a model made the whole picture, and did not edit someone's."""
    write_file(path, _encode(picture, _format_of(path), QUALITIES[0], generated))


def renditions(picture: Image.Image, *, generated: bool = False, lossless: bool = True) -> list[Rendition]:
    """Up to three weights, heaviest first, so that a refused upload only picks the next. The last is under 1 MB.

    There is one alone only for a picture so plain that its lossless file is the lightest.
    """
    candidates = _ever_lighter(picture, generated, lossless)
    chosen = [next(rendition for rendition in candidates if len(rendition.data) <= BUDGETS_BYTES[0])]
    for budget in BUDGETS_BYTES[1:]:
        if len(chosen[-1].data) > budget:
            chosen.append(next(rendition for rendition in candidates if len(rendition.data) <= budget))
    if len(chosen) == 1 and len((spare := next(candidates)).data) < len(chosen[0].data):
        chosen.append(spare)
    return chosen


def encode_jpeg(picture: Image.Image, *, generated: bool = False) -> bytes:
    return _encode(picture, "JPEG", QUALITIES[1], generated)


def _format_of(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise RefusalError(f"Cannot write {path}: its name must end in one of {', '.join(FORMATS)}.")
    return FORMATS[path.suffix.lower()]


def _ever_lighter(picture: Image.Image, generated: bool, lossless: bool) -> Iterator[Rendition]:
    """Lossless where that is sure to fit, then at falling quality, and only then with fewer pixels."""
    if lossless and picture.width * picture.height <= LOSSLESS_PIXELS:
        yield Rendition(_encode(picture, "PNG", 100, generated), "png", *picture.size)
    extension = "webp" if picture.mode == "RGBA" else "jpg"

    def lossy(picture: Image.Image, quality: int) -> Rendition:
        return Rendition(_encode(picture, FORMATS[f".{extension}"], quality, generated), extension, *picture.size)

    for quality in QUALITIES:
        yield lossy(picture, quality)
    while True:
        picture = shrunk(picture, max(picture.size) * 0.7)
        yield lossy(picture, QUALITIES[-1])


def _encode(picture: Image.Image, format_name: str, quality: int, generated: bool) -> bytes:
    picture = (flattened(picture) if format_name in ("JPEG", "BMP", "GIF") else picture).copy()
    picture.info = {}  # several of Pillow's writers pass on what they find here
    file = io.BytesIO()
    picture.save(file, format_name, **_options(format_name, quality, xmp_packet(generated=generated)))
    return marked_gif(file.getvalue(), generated=generated) if format_name == "GIF" else file.getvalue()


def _options(format_name: str, quality: int, xmp: bytes) -> dict[str, Any]:
    match format_name:
        case "PNG":
            chunks = PngImagePlugin.PngInfo()
            chunks.add_itxt("XML:com.adobe.xmp", xmp)
            # On photos and paintings, run-length matching packs about as well as the default, several times faster.
            return {"pnginfo": chunks, "compress_type": zlib.Z_RLE}
        case "JPEG":
            return {"xmp": xmp, "quality": quality, "subsampling": "4:4:4" if quality > 90 else "4:2:0"}
        case "WEBP":
            return {"xmp": xmp, "quality": quality, "method": 0}
        case "AVIF" | "HEIF":
            return {"xmp": xmp, "quality": quality}
        case "TIFF":
            return {"tiffinfo": {TiffImagePlugin.XMP: xmp}, "compression": "tiff_adobe_deflate"}
    return {}
