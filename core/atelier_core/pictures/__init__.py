"""Picture intake for every interface: a file's bytes in, and an upright sRGB picture or one sentence of refusal out."""

from atelier_core.pictures.header import MAX_PICTURE_BYTES, MAX_PICTURE_PIXELS, PictureInfo, check_size, inspect_picture
from atelier_core.pictures.pixels import read_picture

__all__ = ["MAX_PICTURE_BYTES", "MAX_PICTURE_PIXELS", "PictureInfo", "check_size", "inspect_picture", "read_picture"]
