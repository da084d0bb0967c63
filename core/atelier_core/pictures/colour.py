"""Finds the colour space that a file declares, and converts from it to sRGB."""

import io
import math
import re
import struct
from collections.abc import Callable
from contextlib import suppress

from PIL import ExifTags, Image, ImageCms

type Primaries = tuple[tuple[float, float, float], ...]
"""Red, green and blue in XYZ, adapted to the D50 white of ICC profiles."""

D50 = (0.9642, 1.0, 0.8249)
SRGB = ((0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141))
DISPLAY_P3 = ((0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841))
ADOBE_RGB = ((0.6097, 0.3111, 0.0195), (0.2053, 0.6257, 0.0609), (0.1492, 0.0632, 0.7446))
BT_2020 = ((0.6735, 0.2790, -0.0019), (0.1657, 0.6753, 0.0300), (0.1250, 0.0456, 0.7969))
HDR_WHITE_NITS = 203


def to_srgb(picture: Image.Image, profile: bytes | None) -> Image.Image:
    """RGB through `profile`, or plainly where it is missing, broken or made for another kind of picture."""
    if picture.mode in ("LA", "RGBA"):
        picture = picture.convert(picture.mode[:-1])
    if profile:
        with suppress(ImageCms.PyCMSError, OSError):
            source, srgb = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(ImageCms.ImageCmsProfile(source), srgb, picture.mode, "RGB").apply(picture)
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def source_profile(picture: Image.Image, data: bytes) -> bytes | None:
    """The embedded ICC profile, or one made for a colour space that the file only names."""
    if isinstance(embedded := picture.info.get("icc_profile"), bytes) and embedded:
        return embedded
    if nclx := picture.info.get("nclx_profile"):
        return _coded_profile(nclx["color_primaries"], nclx["transfer_characteristics"])
    if picture.format == "AVIF" and (box := re.search(rb"colrnclx\0(.)\0(.)", data[:65536], re.DOTALL)):
        return _coded_profile(ord(box[1]), ord(box[2]))  # Pillow does not pass this box on
    if picture.format in ("JPEG", "MPO") and _is_camera_adobe_rgb(picture):
        return matrix_profile(ADOBE_RGB, lambda signal: math.pow(signal, 2.2))
    return None


def _is_camera_adobe_rgb(picture: Image.Image) -> bool:
    """Cameras set to Adobe RGB embed no profile, and say so in EXIF alone."""
    with suppress(Exception):  # absent or broken EXIF
        return picture.getexif().get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
    return False


def _coded_profile(primaries_code: int, transfer_code: int) -> bytes | None:
    """HEIC and AVIF name their colour space by the code points of ITU-T H.273."""
    primaries = {9: BT_2020, 12: DISPLAY_P3}.get(primaries_code)
    curve = {16: _pq_to_light, 18: _hlg_to_light}.get(transfer_code)
    return matrix_profile(primaries or SRGB, curve or srgb_to_light) if primaries or curve else None


def srgb_to_light(signal: float) -> float:
    return signal / 12.92 if signal <= 0.04045 else math.pow((signal + 0.055) / 1.055, 2.4)


def _pq_to_light(signal: float) -> float:
    root = math.pow(signal, 1 / 78.84375)
    nits = 10_000 * math.pow(max(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root), 1 / 0.1593017578125)
    return _roll_off(nits / HDR_WHITE_NITS)


def _hlg_to_light(signal: float) -> float:
    scene = signal**2 / 3 if signal <= 0.5 else (math.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return _roll_off(1000 * math.pow(scene, 1.2) / HDR_WHITE_NITS)


def _roll_off(light: float) -> float:
    """Keep shadows and middle tones, and squeeze HDR highlights into what is left."""
    return light if light < 0.5 else 0.5 + 0.5 * math.tanh(2 * light - 1)


def matrix_profile(primaries: Primaries, to_light: Callable[[float], float]) -> bytes:
    """The least ICC profile that LittleCMS takes: a white, three primaries and one tone curve."""

    def fixed_point(xyz: tuple[float, float, float]) -> bytes:
        return struct.pack(">3i", *(round(value * 65536) for value in xyz))

    curve = struct.pack(">4s4xI256H", b"curv", 256, *(round(to_light(level / 255) * 65535) for level in range(256)))
    colours = zip((b"wtpt", b"rXYZ", b"gXYZ", b"bXYZ"), (D50, *primaries), strict=True)
    tags = {name: b"XYZ \0\0\0\0" + fixed_point(xyz) for name, xyz in colours}
    tags |= dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), curve)
    table, end = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, body in tags.items():
        table += struct.pack(">4sII", name, end, len(body))
        end += len(body)
    header = struct.pack(">I4xI12s12x4s28x12s48x", end, 0x0210_0000, b"mntrRGB XYZ ", b"acsp", fixed_point(D50))
    return header + table + b"".join(tags.values())
