"""Captioned contact sheets, for judging many results at a glance."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont, ImageOps

GAP = 4
CAPTION_HEIGHT = 18
BACKGROUND = (32, 32, 32)


def contact_sheet(cells: Sequence[tuple[str, Image.Image]], *, columns: int = 4, side: int = 320) -> Image.Image:
    """Lay (caption, picture) pairs out in rows, each picture fitted to a square of `side` pixels."""
    tiles = [_tile(caption, picture, side) for caption, picture in cells]
    rows = [tiles[start : start + columns] for start in range(0, len(tiles), columns)]
    heights = [max(tile.height for tile in row) + GAP for row in rows]
    sheet = Image.new("RGB", (len(rows[0]) * (side + GAP) + GAP, sum(heights) + GAP), BACKGROUND)
    for number, row in enumerate(rows):
        for column, tile in enumerate(row):
            sheet.paste(tile, (GAP + column * (side + GAP), GAP + sum(heights[:number])))
    return sheet


def _tile(caption: str, picture: Image.Image, side: int) -> Image.Image:
    fitted = ImageOps.contain(picture.convert("RGBA"), (side, side), Image.Resampling.LANCZOS)
    tile = Image.new("RGB", (side, CAPTION_HEIGHT + fitted.height), BACKGROUND)
    tile.paste(fitted, ((side - fitted.width) // 2, CAPTION_HEIGHT), fitted)
    ImageDraw.Draw(tile).text((2, 1), caption, fill="white", font=ImageFont.load_default(13))
    return tile
