"""Makes up hair where the photo has none to give: strands, and more of the generator's texture."""

import cv2
import numpy as np

from atelier_engine.photos.maps import Pixels, as_map, blur, luma, resize, warp

COMB_STEPS = 4


def doubled_angles(values: Pixels) -> Pixels:
    """[H, W, 2]: the gradient squared as a complex number, so that a strand's two sides add up and do not cancel."""
    across, down = (as_map(cv2.Scharr(values, -1, *order)) / 32 for order in ((1, 0), (0, 1)))
    return np.dstack([across**2 - down**2, 2 * across * down])


def grain_of_hair(shade: Pixels, matte: Pixels, sigma: float) -> Pixels:
    """[H, W, 2]: unit vectors along the strands. Where none show, they follow the hair's outline, or else fall."""
    seen = doubled_angles(blur(shade, 0.7)) * matte**4
    angles = blur(seen, sigma) + 0.3 * blur(seen, 3 * sigma) + 0.05 * blur(doubled_angles(blur(matte, 6)), 4 * sigma)
    angle = np.arctan2(angles[:, :, 1], angles[:, :, 0] + 3e-6) / 2
    return np.dstack([-np.sin(angle), np.cos(angle)])


def comb(values: Pixels, along: Pixels, length: float) -> Pixels:
    """Smooth along the strands only. `length` is in pixels, to either side."""
    total = values.copy()
    for step in range(1, COMB_STEPS + 1):
        reach = along * (length * step / COMB_STEPS / len(values))
        total += warp(values, reach, cv2.INTER_LINEAR) + warp(values, -reach, cv2.INTER_LINEAR)
    return total / (2 * COMB_STEPS + 1)


def draw_strands(along: Pixels, length: float) -> Pixels:
    """Fine strands and locks, with a mean of 0 and a deviation of 1."""
    side, random = len(along), np.random.default_rng(0)
    noise = sum(
        weight * resize(random.standard_normal((side // size, side // size, 1), np.float32), side)
        for size, weight in ((1, 1.0), (2, 0.6), (4, 0.35), (8, 0.15))
    )
    strands = comb(comb(as_map(noise), along, length / COMB_STEPS), along, length)
    return as_map(strands / strands.std())


def quilt(detail: Pixels, source: Pixels, wanted: Pixels, radius: int) -> Pixels:
    """Cover `wanted` with overlapping pieces of `detail`, whose mean is 0, from the liveliest places of `source`."""
    side, random = len(detail), np.random.default_rng(0)
    small = side // 4
    room = (
        blur(resize(source, small), radius / 8)
        * np.pad(np.ones((small - radius,) * 2), (radius // 2, radius - radius // 2))[:, :, None]
    )
    score = (room**6 * np.sqrt(blur(resize(luma(detail) ** 2 * source, small), radius / 8))).ravel()
    best = np.argsort(score)[-max(1, int((score > 0.6 * score.max()).sum())) :]
    size = 2 * radius
    window = as_map(np.outer(*[np.hanning(size)] * 2)) ** 2
    total = np.zeros((side + size, side + size, 3), np.float32)
    power = np.full((side + size, side + size, 1), 1e-6, np.float32)
    padded = np.pad(detail * source, ((radius, radius), (radius, radius), (0, 0)))
    for top in range(0, side, radius * 3 // 4):
        for left in range(0, side, radius * 3 // 4):
            if wanted[max(top - radius, 0) : top + radius, max(left - radius, 0) : left + radius].any():
                down, across = (4 * index for index in divmod(int(random.choice(best)), small))
                piece = padded[down : down + size, across : across + size][:, :: random.choice((-1, 1))]
                total[top : top + size, left : left + size] += window * piece
                power[top : top + size, left : left + size] += window**2
    return (total / np.sqrt(power))[radius:-radius, radius:-radius]
