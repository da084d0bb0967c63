"""Fills in the frames between those that a model drew, by moving pixels along their optical flow."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from atelier.encoding.frames import flattened


def tweened(drawn: Iterable[Image.Image], parts: int) -> Iterator[Image.Image]:
    """The drawn frames, of which there are at least two, with each gap cut into `parts`."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    for first, second in pairwise(map(flattened, drawn)):
        yield first
        places = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in first.size)))
        greys = (np.asarray(first.convert("L")), np.asarray(second.convert("L")))
        flow = np.asarray(finder.calc(*greys, np.zeros_like(places)), np.float32)
        for part in range(1, parts):
            share = part / parts
            onward, back = places - np.float32(share) * flow, places + np.float32(1 - share) * flow
            yield Image.blend(_resampled(first, onward), _resampled(second, back), share)
    yield second


def _resampled(picture: Image.Image, places: NDArray[np.float32]) -> Image.Image:
    """`places` is [H, W, 2]: the x and y from which each pixel is taken."""
    xs, ys = cv2.split(places)
    return Image.fromarray(cv2.remap(np.asarray(picture), xs, ys, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))
