"""Small picture files whose right reading is known."""

import io
import struct
import zlib

from PIL import Image

RED, GREEN, BLUE, YELLOW = (220, 30, 30), (30, 200, 60), (40, 50, 210), (235, 220, 50)
QUARTER_COLOURS = (RED, GREEN, BLUE, YELLOW)


def quarters(width=96, height=64):
    """Red, green, blue and yellow in reading order, so that any turn or mirroring shows."""
    picture = Image.new("RGB", (2, 2))
    picture.putdata(QUARTER_COLOURS)
    return picture.resize((width, height), Image.Resampling.NEAREST)


def encoded(picture, format, **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def colour_at(picture, across, down):
    return picture.getpixel((int(picture.width * across), int(picture.height * down)))


def shows_quarters(picture, tolerance=12):
    seen = [colour_at(picture, across, down)[:3] for down in (0.25, 0.75) for across in (0.25, 0.75)]
    return all(
        abs(got - wanted) <= tolerance
        for pair in zip(seen, QUARTER_COLOURS, strict=True)
        for got, wanted in zip(*pair, strict=True)
    )
