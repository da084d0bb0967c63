"""Decodes a picture, and brings every depth, palette and orientation to one form."""

import math

from PIL import ExifTags, Image, TiffImagePlugin

from atelier_core.errors import RefusalError
from atelier_core.pictures.colour import source_profile, to_srgb
from atelier_core.pictures.header import check_shape, open_picture, refusing_damage, upright_turn

STRIP_ROWS = 64
JPEG_START, JPEG_SCAN_START, JPEG_END = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"


def read_picture(data: bytes, *, long_side: int | None = None) -> Image.Image:
    """The picture or its first frame: upright, in sRGB and without metadata. RGB, or RGBA if any of it is transparent.

    A caller that will shrink it to `long_side` can say so. A large picture then comes back smaller, which saves time
    and memory, but never smaller than that.
    """
    # Some phones leave off a JPEG's end marker, which viewers do not miss.
    is_unended = data.startswith(JPEG_START) and data.rfind(JPEG_END) < data.rfind(JPEG_SCAN_START)
    source, info = open_picture(data + JPEG_END if is_unended else data)
    with refusing_damage(info.format):
        profile = source_profile(source, data)
        if long_side:
            scale = long_side / max(source.size)
            source.draft(None, (math.ceil(source.width * scale), math.ceil(source.height * scale)))
        announced = source.size
        source.load()
        if is_unended and _may_be_cut_short(source):
            raise EOFError
    if source.size != announced:  # a HEIC's crop may reach outside its pixels
        check_shape(info.format, *source.size)
    turn = upright_turn(source)
    # Averaging boxes is crude, so the last halving is left to the caller's better filter.
    factor = max(1, max(source.size) // (2 * long_side)) if long_side else 1
    picture = _eight_bit_copy(source, factor)
    source.close()

    alpha = picture.getchannel("A") if picture.has_transparency_data else None
    picture = to_srgb(picture, profile)
    if alpha and alpha.getbbox() is None:
        if info.format != "BMP":  # many programs leave a BMP's fourth byte at zero, and viewers ignore it then
            raise RefusalError("That picture is completely transparent.")
    elif alpha and alpha.getextrema() != (255, 255):
        picture.putalpha(alpha)
    picture.info = {}
    return picture if turn is None else picture.transpose(turn)


def _may_be_cut_short(jpeg: Image.Image) -> bool:
    """The decoder paints the rows that it never got in middle grey. A progressive JPEG shows no such sign."""
    last_pixel = jpeg.crop((jpeg.width - 1, jpeg.height - 1, *jpeg.size)).tobytes()
    return "progressive" in jpeg.info or set(last_pixel) <= {127, 128}


def _eight_bit_copy(source: Image.Image, factor: int) -> Image.Image:
    """Reduce by `factor`, a strip at a time so that a huge picture is never held twice."""
    white = _white_level(source)
    if source.mode in ("CMYK", "LAB"):
        mode = source.mode
    else:
        is_grey = source.mode != "P" and Image.getmodebase(source.mode) == "L"
        mode = ("L" if is_grey else "RGB") + ("A" if source.has_transparency_data and not white else "")
    copy = Image.new(mode, (math.ceil(source.width / factor), math.ceil(source.height / factor)))
    for row in range(0, copy.height, STRIP_ROWS):
        strip = source.crop((0, row * factor, source.width, min((row + STRIP_ROWS) * factor, source.height)))
        if white:
            strip = strip.convert("F").point(lambda value: value * (255 / white) + 0.5)
        copy.paste(strip.convert(mode).reduce(factor), (0, row))
    return copy


def _white_level(picture: Image.Image) -> float | None:
    """The value of white in deep greyscale, which Pillow would clip instead of scaling. It scales deep colour."""
    if picture.mode.startswith("I;16"):
        is_twelve_bit = isinstance(picture, TiffImagePlugin.TiffImageFile) and (
            picture.tag_v2.get(ExifTags.Base.BitsPerSample) == (12,)
        )
        return 4095 if is_twelve_bit else 65535
    if picture.mode not in ("I", "F"):
        return None
    # Nothing states the range of 32-bit values, so take the customary one that they fill, or else their own.
    brightest = picture.getextrema()[1]
    if not isinstance(brightest, int | float) or not 1 < brightest < math.inf:
        return 1
    return next((level for level in (255, 65535) if level / 16 < brightest <= level), brightest)
