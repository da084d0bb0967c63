"""Draws hairs one by one, each in front of or behind the others."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from atelier_engine.photos.maps import Pixels, as_map, blur, luma, resize

type Points = NDArray[np.complexfloating[Any, Any]]
"""Real across and imaginary down, in shares of a map's side."""

FINENESS = 2048
"""So many hairs fit side by side across a map."""
BATCH = 2000
LEVELS, SHADES = 1 << 15, 3.0
"""A hair's depth and shade are packed into one integer, so that the greatest is the one in front."""


class Drawn(NamedTuple):
    cover: Pixels
    shade: Pixels
    """In logarithms."""
    depth: Pixels

    def blurred(self, sigma: float) -> Drawn:
        cover = blur(self.cover, sigma)
        return Drawn(cover, *(blur(part * self.cover, sigma) / (cover + 1e-6) for part in (self.shade, self.depth)))


def draw(paths: Points, depth: Pixels, shade: Pixels, side: int) -> Drawn:
    """Each argument is [hairs, points along them]. `depth` runs from 0 to 1 in front, and below 0 hides a point."""
    reach = float(np.quantile(np.abs(np.diff(paths)), 0.9)) * FINENESS if len(paths) else 1
    front = np.zeros(FINENESS**2, np.int32)
    for first in range(0, len(paths), BATCH):
        points = np.dstack([part[first : first + BATCH] for part in (paths.real, paths.imag, depth, shade)])
        dense = cv2.resize(points.astype(np.float32), (round(paths.shape[1] * max(reach, 1)), len(points)))
        across, down, near, light = dense[(dense[:, :, 2] > 0) & (np.abs(dense[:, :, :2] - 0.5) < 0.4999).all(2)].T
        levels = ((LEVELS - 1) * np.stack([near, 0.5 + light / SHADES / 2]).clip(0, 1)).astype(np.int32)
        pixel = (down * FINENESS).astype(np.int32) * FINENESS + (across * FINENESS).astype(np.int32)
        np.maximum.at(front, pixel, levels[0] * LEVELS + levels[1])
    nearest, lightest = np.divmod(front.reshape(FINENESS, FINENESS), LEVELS)
    cover, near, light = (resize(as_map(part), side) for part in (nearest > 0, nearest, lightest))
    weight = LEVELS * cover + 1
    return Drawn(cover, SHADES * (2 * light / weight - 1) * (cover > 0), near / weight)


def sample[Number: np.inexact[Any]](values: NDArray[Number], points: Points) -> NDArray[Number]:
    """A map of one channel at the points."""
    down, across = ((part * len(values)).astype(int).clip(0, len(values) - 1) for part in (points.imag, points.real))
    return np.asarray(values[down, across, 0])


def scatter(density: Pixels, count: float, random: np.random.Generator) -> Points:
    """Points spread evenly, of which a map of ones would have `count`."""
    cells = round(count**0.5)
    down, across = (np.indices((cells, cells)) + random.random((2, cells, cells))).reshape(2, -1) / cells
    points: Points = (across + 1j * down).astype(np.complex64)
    return np.extract(random.random(len(points)) < sample(density, points), points)


def softness(square: Pixels) -> float:
    """The blur, in pixels, that makes drawn hairs no sharper than the eyes and brows in a face's square."""
    side = len(square)
    eyes = luma(square[round(0.38 * side) : round(0.53 * side), round(0.28 * side) : round(0.72 * side)])
    fine, coarse = (float(np.std(eyes - blur(eyes, sigma))) for sigma in (0.7, 2))
    return float(np.interp(fine / (coarse + 1e-6), (0.15, 0.25, 0.4), (1.0, 0.55, 0.3)))
