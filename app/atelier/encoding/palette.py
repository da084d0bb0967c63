"""Brings a run of frames to 256 colours in such a way that whatever stands still stays still."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageChops

SAMPLE_PIXELS = 4000
BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]], np.uint8) // 2
# Takes away the pattern's mean of 3.5, less the 1.5 that Pillow loses by looking colours up at six bits.
DITHER_OFFSET = -2


def indexed(frames: Sequence[Image.Image]) -> list[Image.Image]:
    """RGB frames of one size, in one shared palette."""
    palette = _shared_palette(frames)
    pattern = _dither_pattern(*frames[0].size)
    dithered = (ImageChops.add(frame, pattern, offset=DITHER_OFFSET) for frame in frames)
    return [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in dithered]


def _shared_palette(frames: Sequence[Image.Image]) -> Image.Image:
    """Half of the sample comes from the last frame, on which a GIF rests."""
    half = SAMPLE_PIXELS // 2
    pixels = _sample(frames[-1], half) + b"".join(_sample(frame, half // len(frames)) for frame in frames)
    sample = Image.frombytes("RGB", (len(pixels) // 3, 1), pixels)
    # Median cut drops small strong colours, such as lips and eyes. k-means then moves spare colours into smooth
    # areas, until no more than the given number of pixels change colour in a round.
    return sample.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=SAMPLE_PIXELS // 20)


def _sample(frame: Image.Image, count: int) -> bytes:
    side = math.isqrt(count) + 1
    return frame.resize((side, side), Image.Resampling.NEAREST).tobytes()


def _dither_pattern(width: int, height: int) -> Image.Image:
    """A fine grain that depends on position alone. Error diffusion would crawl from frame to frame."""
    return Image.fromarray(np.tile(BAYER, (height // 4 + 1, width // 4 + 1))[:height, :width]).convert("RGB")
