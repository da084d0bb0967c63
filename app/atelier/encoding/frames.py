"""What every encoder does to a picture first."""

from PIL import Image


def flattened(picture: Image.Image) -> Image.Image:
    """RGB, on white where it was transparent."""
    if picture.mode == "RGB":
        return picture
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")).convert("RGB")


def shrunk(picture: Image.Image, long_side: float) -> Image.Image:
    """The same picture if it is within `long_side` already."""
    scale = long_side / max(picture.size)
    if scale >= 1:
        return picture
    size = (max(1, round(picture.width * scale)), max(1, round(picture.height * scale)))
    return picture.resize(size, Image.Resampling.BICUBIC, reducing_gap=2)
