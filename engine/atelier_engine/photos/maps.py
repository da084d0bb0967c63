"""Small operations on [H, W, C] float32 maps. OpenCV drops a lone channel's axis, and these put it back."""

from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

type Pixels = NDArray[np.floating[Any]]
LUMA = np.array([[0.299, 0.587, 0.114]], np.float32)


def as_map(values: Any) -> Pixels:
    return np.atleast_3d(np.asarray(values, np.float32))


def as_picture(pixels: Pixels) -> Image.Image:
    return Image.fromarray((255 * pixels.clip(0, 1) + 0.5).astype(np.uint8))


def as_batch(pixels: Pixels, place: torch.device) -> torch.Tensor:
    """[H, W, 3] in 0..1 -> [1, 3, H, W] in -1..1."""
    return torch.from_numpy(2 * pixels - 1).permute(2, 0, 1)[None].to(place)


def blur(pixels: Pixels, sigma: float) -> Pixels:
    if sigma >= 6 and min(pixels.shape[:2]) >= 32:  # as good at half the size, and far quicker
        return as_map(cv2.resize(blur(as_map(cv2.pyrDown(pixels)), sigma / 2), pixels.shape[1::-1]))
    return as_map(cv2.GaussianBlur(pixels, (0, 0), sigma))


def resize(pixels: Pixels, side: int) -> Pixels:
    method = cv2.INTER_AREA if side < len(pixels) else cv2.INTER_LINEAR
    return pixels if side == len(pixels) else as_map(cv2.resize(pixels, (side, side), interpolation=method))


def grow(mask: Pixels, radius: int) -> Pixels:
    return as_map(cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)))


def hull(mask: Pixels) -> Pixels:
    """The smallest convex shape around it."""
    shape = np.zeros(mask.shape[:2], np.uint8)
    if (points := cv2.findNonZero((mask > 0.5).astype(np.uint8))) is not None:
        cv2.fillConvexPoly(shape, cv2.convexHull(points), 1)
    return as_map(shape)


def luma(pixels: Pixels) -> Pixels:
    return as_map(cv2.transform(pixels, LUMA))


def dot(first: Pixels, second: Pixels) -> Pixels:
    """The mean product over three channels."""
    return as_map(cv2.transform(first * second, np.full((1, 3), 1 / 3, np.float32)))


def distance(first: Pixels, second: Pixels, sigma: float) -> Pixels:
    """The local root mean square difference."""
    return np.sqrt(blur(dot(first - second, first - second), sigma))


def mean_of(pixels: Pixels, mask: Pixels) -> Pixels:
    """[C]"""
    return np.asarray(mask.ravel() @ pixels.reshape(mask.size, -1) / (mask.sum() + 1e-12), np.float32)


def mix(first: Pixels | float, second: Pixels | float, share: Pixels | float) -> Pixels:
    return np.asarray(first + share * (second - first))


def ramp(values: Pixels | np.floating[Any] | float, low: float, high: float) -> Pixels:
    """0 up to `low`, 1 from `high`, and smooth between."""
    share = np.clip((values - low) / (high - low), 0, 1, dtype=np.float32)
    return np.asarray(share * share * (3 - 2 * share))


def softly_under(values: Pixels, ceiling: Pixels | float) -> Pixels:
    """Values above 0 are bent so that they never reach the ceiling."""
    return np.minimum(values, ceiling * np.tanh(values.clip(0) / ceiling))


def noise(random: np.random.Generator, cells: int, side: int) -> Pixels:
    """Smooth, with so many independent values across."""
    return resize(as_map(random.standard_normal((cells, cells))), side)


def spread(values: Pixels, known: Pixels, sigma: float) -> Pixels:
    """A local mean of `values` where they are `known`. Far from all such places, the mean is of a wider area."""
    if sigma >= 5 and len(values) >= 64:  # as good at half the size, and far quicker
        return resize(spread(*_halved(values, known), sigma / 2), len(values))
    weight = blur(known, sigma)
    if len(values) <= 4:
        return np.broadcast_to(mean_of(values, known), values.shape).copy()
    wider = spread(*_halved(values, known), sigma)
    return as_map((blur(values * known, sigma) + 0.03 * resize(wider, len(values))) / (weight + 0.03))


def places(side: int) -> tuple[Pixels, Pixels]:
    """How far down and across each pixel is, in shares of the side. They broadcast to [side, side, 1]."""
    steps = (np.arange(side, dtype=np.float32) + 0.5) / side
    return steps[:, None, None], steps[None, :, None]


def shrink(mask: Pixels, radius: int) -> Pixels:
    return 1 - grow(1 - mask, radius)


def warp(pixels: Pixels, flow: Pixels, method: int = cv2.INTER_CUBIC) -> Pixels:
    """Each place takes the value at itself plus `flow`, which is in shares of the side and may be coarser."""
    side = len(pixels)
    sources = resize(flow, side) * side
    sources[:, :, 0] += np.arange(side)
    sources[:, :, 1] += np.arange(side)[:, None]
    return as_map(cv2.remap(pixels, sources, None, method, None, cv2.BORDER_REPLICATE))


def optical_flow(target: Pixels, source: Pixels) -> Pixels:
    """The flow by which `warp` makes `source` look like `target`."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    finder.setFinestScale(0)
    finder.setPatchSize(12)
    finder.setPatchStride(4)
    first, second = ((255 * luma(pixels).clip(0, 1)).astype(np.uint8) for pixels in (target, source))
    return as_map(finder.calc(first, second, None)) / len(target)  # type: ignore[call-overload]


def _halved(values: Pixels, known: Pixels) -> tuple[Pixels, Pixels]:
    less_known = resize(known, len(known) // 2)
    return resize(values * known, len(known) // 2) / (less_known + 1e-12), less_known
