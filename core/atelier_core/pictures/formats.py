"""Tells what a file is from its first bytes, since names and media types are often wrong."""

import re
from contextlib import suppress

from PIL import ExifTags, Image

from atelier_core.errors import RefusalError

FORMATS = "JPEG, PNG, WebP, GIF, HEIC, AVIF, TIFF or BMP"
CAMERA_RAW = "a camera RAW file"

READABLE = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "WebP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "AVIF": rb"....ftyp(avi[fs]|m[is]f1(....){1,6}avi[fs])",
    "HEIC": rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "BMP": rb"BM.{13}\0\0\0",
}
UNREADABLE = {
    CAMERA_RAW: rb"IIR[OS]|MMOR|IIU\0|FUJIFILMCCD-RAW|FOVb|....ftypcrx ",
    "a sound file": rb"ID3|fLaC|OggS|RIFF....WAVE|....ftypM4A ",
    "a video": rb"....(ftyp|moov)|\x1aE\xdf\xa3|RIFF....AVI |FLV\x01",
    "a PDF document": rb"%PDF",
    "a Photoshop document": rb"8BPS",
    "a JPEG XL picture": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "a JPEG 2000 picture": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "an archive or an office document": rb"PK\x03\x04|Rar!|7z\xbc\xaf|\x1f\x8b",
    "a web page": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html)",
    "an SVG drawing": rb"(\xef\xbb\xbf)?\s*(<[?!].*)?<svg",
}


def identify(data: bytes) -> str:
    """The name of the file's format, if Atelier reads it."""
    if not data:
        raise RefusalError("That file is empty.")
    name = _first_match(READABLE, data)
    if name is None or (name == "TIFF" and _is_camera_raw(data)):
        kind = CAMERA_RAW if name else _first_match(UNREADABLE, data) or "not a picture that Atelier can read"
        raise RefusalError(f"That file is {kind}: use a {FORMATS} picture.")
    return name


def _first_match(signatures: dict[str, bytes], data: bytes) -> str | None:
    return next((name for name, pattern in signatures.items() if re.match(pattern, data[:2048], re.DOTALL)), None)


def _is_camera_raw(tiff: bytes) -> bool:
    """Most RAW files are TIFFs whose first picture is a thumbnail, which Pillow would take for the photo."""
    tags, tag = Image.Exif(), ExifTags.Base
    with suppress(Exception):  # a damaged directory is reported when the file is opened
        tags.load(tiff)
        is_thumbnail = tags.get(tag.NewSubfileType) == 1 and tag.SubIFDs in tags
        is_sensor_mosaic = tags.get(tag.PhotometricInterpretation) == 32803
        return is_thumbnail or is_sensor_mosaic or tag.DNGVersion in tags or tiff[8:11] == b"CR\x02"
    return False
