"""Small pictures for style transfer, which need no files."""

import numpy as np
from PIL import Image
from skimage import data


def photo(size=(96, 64)):
    return Image.fromarray(data.chelsea()).resize(size, Image.Resampling.LANCZOS)


def stripes(size=(128, 128), colours=((20, 40, 140), (230, 210, 60)), period=10):
    """A painting of wavering upright strokes in two colours."""
    rows, columns = np.indices(size[::-1])
    wave = np.sin(2 * np.pi * columns / period + 2 * np.sin(rows / 17))[..., None] / 2 + 0.5
    grain = np.random.default_rng(0).normal(0, 6, (*size[::-1], 1))
    pixels = wave * colours[0] + (1 - wave) * colours[1] + grain
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def pixels(picture):
    return np.asarray(picture, dtype=float)


def difference(first, second):
    """The mean absolute difference, in levels of 255."""
    return np.abs(pixels(first) - pixels(second)).mean()
