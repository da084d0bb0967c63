"""Several pictures as one."""

import math
from collections.abc import Iterable

from PIL import Image, ImageOps

from atelier.encoding.frames import flattened

TILE_SIDE = 384
GAP = 16
WALL = "#f4f1ea"


def sheet(pictures: Iterable[Image.Image], count: int) -> Image.Image:
    """Left to right and then down. The pictures are taken one at a time."""
    columns, pitch = math.ceil(math.sqrt(count)), TILE_SIDE + GAP
    wall = Image.new("RGB", (columns * pitch + GAP, math.ceil(count / columns) * pitch + GAP), WALL)
    for index, picture in enumerate(pictures):
        row, column = divmod(index, columns)
        tile = ImageOps.pad(flattened(picture), (TILE_SIDE, TILE_SIDE), Image.Resampling.LANCZOS, color=WALL)
        wall.paste(tile, (GAP + column * pitch, GAP + row * pitch))
    return wall


def side_by_side(before: Image.Image, after: Image.Image) -> Image.Image:
    """Before on the left and after on the right, both at the size of `after`, with a thin white gap."""
    gap = max(2, after.width // 128)
    pair = Image.new(
        "RGBA" if "RGBA" in (before.mode, after.mode) else "RGB", (2 * after.width + gap, after.height), "white"
    )
    pair.paste(before.resize(after.size, Image.Resampling.LANCZOS))
    pair.paste(after, (after.width + gap, 0))
    return pair
