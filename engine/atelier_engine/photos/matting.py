"""Turns a rough mask into each pixel's share, and parts the colours that are mixed along its edge."""

from collections.abc import Sequence

import cv2
import numpy as np

from atelier_engine.photos.maps import Pixels, as_map, blur, distance, dot, grow, luma, mix, ramp, shrink, spread

WINDOW = 5
FLAT = 1e-4
"""The variance of colour below which a window is taken to have no edge."""
ROUNDS = 24
NEIGHBOURS = range(-9, 10, 3)
ALIKE = 0.1
DECISIVENESS = 7


def solve_matte(pixels: Pixels, guess: Pixels, trust: Pixels) -> Pixels:
    """Closed-form matting (Levin et al.), by conjugate gradients with box filters (He et al.).

    The matte is a linear function of colour in each small window, and stays near `guess` as far as that is trusted.
    """

    def box(values: Pixels) -> Pixels:
        return np.asarray(cv2.blur(values, (WINDOW, WINDOW)), np.float32)

    colours = [np.ascontiguousarray(channel) for channel in np.sqrt(pixels.clip(0) + 0.02).transpose(2, 0, 1)]
    means = [box(colour) for colour in colours]
    rows = [[box(colours[i] * colours[j]) - means[i] * means[j] + FLAT * (i == j) for j in range(3)] for i in range(3)]
    inverse = _inverted(rows)
    weight = trust[:, :, 0]

    def cost(matte: Pixels) -> Pixels:
        mean = box(matte)
        shared = [box(colour * matte) - middle * mean for colour, middle in zip(colours, means, strict=True)]
        slopes = [_sum_of_products(row, shared) for row in inverse]
        fitted = _sum_of_products([box(slope) for slope in slopes], colours) + box(
            mean - _sum_of_products(slopes, means)
        )
        return (1 + weight) * matte - fitted

    matte = guess[:, :, 0].copy()
    residual = weight * matte - cost(matte)
    direction, last = np.zeros_like(matte), 1.0
    for _ in range(ROUNDS):
        scaled = residual / (1 + weight)
        size = float(np.vdot(residual, scaled))
        direction, last = scaled + size / last * direction, size + 1e-12
        bent = cost(direction)
        step = size / (float(np.vdot(direction, bent)) + 1e-12)
        matte, residual = matte + step * direction, residual - step * bent
    return as_map(matte.clip(0, 1))


def settle(pixels: Pixels, scores: Pixels) -> Pixels:
    """Blurry scores for several parts -> each pixel's shares, once it has heard from neighbours of its own colour."""
    side, reach = len(pixels), NEIGHBOURS[-1]
    views = [
        np.s_[:, reach + y : reach + y + side, reach + x : reach + x + side] for y in NEIGHBOURS for x in NEIGHBOURS
    ]

    def padded(planes: Pixels) -> Pixels:
        return np.pad(planes, ((0, 0), (reach, reach), (reach, reach)), "edge")

    def sharpened(planes: Pixels) -> Pixels:
        odds = np.exp(DECISIVENESS * planes)
        return np.asarray(odds / odds.sum(0))

    roots = np.sqrt(pixels.clip(0) + 0.02)
    colours = np.ascontiguousarray((roots + 1.5 * (roots - luma(roots))).transpose(2, 0, 1))
    around, own = padded(colours), np.ascontiguousarray(scores.transpose(2, 0, 1))
    weights = [np.exp(-((around[view] - colours) ** 2).sum(0) / ALIKE**2) for view in views]
    total, shares = sum(weights), sharpened(own)
    for _ in range(3):
        around = padded(shares)
        heard = sum(weight * around[view] for weight, view in zip(weights, views, strict=True)) / total
        shares = sharpened(0.4 * own + 0.6 * heard)
    return as_map(shares.transpose(1, 2, 0))


def snap(pixels: Pixels, rough: Pixels) -> Pixels:
    """Move a blurry mask's edge to where the colours change, by weighing each pixel against those on either side."""
    colours = np.sqrt(pixels.clip(0) + 0.02)
    soft = blur(rough, 5).clip(1e-4, 1 - 1e-4)

    def surprise(known: Pixels) -> Pixels:
        error = (colours - spread(colours, known, 8)) ** 2
        variance = spread(error, known, 20) + 0.03**2
        return as_map((2.5 * np.log1p(error / variance / 4) + np.log(variance) / 2).sum(2))

    mask, depth = rough, (soft / soft.max()) ** 4
    for _ in range(2):
        evidence = surprise((1 - mask) * (1 - soft) + 1e-6) - surprise(mask * depth + 1e-6)
        mask = 1 / (1 + (1 / soft - 1) ** 1.2 * np.exp(-blur(evidence.clip(-8, 5), 1)))
    return mask


def thinned(pixels: Pixels, matte: Pixels) -> Pixels:
    """Less of the matte where, near its edge, the colour lies clearly on the way to what is behind."""
    soft = blur(matte, 6)
    inside, outside = matte * (soft / (soft.max() + 1e-6)) ** 8, 1 - grow(ramp(matte, 0, 0.3), 2)
    behind = (_way(pixels, inside, outside) - 0.05) / 0.7
    return as_map(np.minimum(matte, 1 - behind.clip(0, 1) * (1 - ramp(blur(matte, 9), 0.88, 1))))


def with_wisps(pixels: Pixels, matte: Pixels, open_air: Pixels) -> Pixels:
    """More of the matte where something of its colour, near it, stands out from a calm background."""
    near = ramp(blur(matte, 12), 0.01, 0.1)
    wisps = ramp(_way(pixels, open_air * (1 - near), shrink(matte, 2)), 0.25, 0.95)
    unrest = spread(distance(pixels, blur(pixels, 5), 1), open_air * (1 - ramp(blur(matte, 5), 0, 0.1)) + 1e-6, 14)
    return np.maximum(matte, wisps * near * open_air * (1 - ramp(unrest, 0.02, 0.04)))


def _way(pixels: Pixels, start: Pixels, end: Pixels) -> Pixels:
    """How far each colour surely lies on the line from those found nearby in one mask to those in another."""
    offset = pixels - spread(pixels, start + 1e-6, 10)
    gap = spread(pixels, end + 1e-6, 4) - pixels + offset
    along, length, size = dot(offset, gap), dot(gap, gap) + 1e-4, dot(offset, offset)
    doubt = 3 * spread(size, start + 1e-6, 20) + 1e-3
    return along / (length + doubt) * ramp(along**2 / (length * size + 1e-9), 0.7, 0.95)


def matte_of(pixels: Pixels, rough: Pixels, reach: int = 4) -> Pixels:
    """Within `reach` of a rough mask's edge, each pixel's share is its place between the colours on either side."""
    inside, outside = shrink(ramp(rough, 0.5, 0.8), reach), 1 - grow(ramp(rough, 0.2, 0.5), 3 * reach // 2)
    front, back = spread(pixels, inside, reach), spread(pixels, outside, reach)
    gap = front - back
    share = (((pixels - back) * gap).sum(2, keepdims=True) + 0.01 * rough) / ((gap * gap).sum(2, keepdims=True) + 0.01)
    return mix(ramp(share, 0.05, 0.95), np.ones_like(share), blur(inside, 1.5)) * (1 - blur(outside, 1.5))


def unmix(pixels: Pixels, matte: Pixels, sigma: float) -> tuple[Pixels, Pixels]:
    """The colours in front and behind, which add up to the pixels (after Forte's blur fusion)."""
    front, back = spread(pixels, matte**4, sigma), spread(pixels, (1 - matte) ** 4, sigma)
    error = (pixels - mix(back, front, matte)) / (matte**2 + (1 - matte) ** 2)
    return front + matte * error, back + (1 - matte) * error


def _sum_of_products(first: Sequence[Pixels], second: Sequence[Pixels]) -> Pixels:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


def _inverted(rows: Sequence[Sequence[Pixels]]) -> list[list[Pixels]]:
    """Of a symmetric 3 by 3 matrix at every pixel."""
    cofactors = [
        [rows[i - 2][j - 2] * rows[i - 1][j - 1] - rows[i - 2][j - 1] * rows[i - 1][j - 2] for j in range(3)]
        for i in range(3)
    ]
    determinant = np.maximum(_sum_of_products(rows[0], cofactors[0]), FLAT**3)
    return [[cofactor / determinant for cofactor in row] for row in cofactors]
