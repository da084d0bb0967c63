"""Gives a shaved head the skull that fits under the person's hair. The generator's is often flat, low or lopsided."""

import cv2
import numpy as np

from atelier_engine.photos.dye import BLACK
from atelier_engine.photos.maps import Pixels, as_map, blur, luma, mix, places, ramp, resize, shrink, warp
from atelier_engine.photos.parts import SIDE

TEMPLES, CROWN = 0.38, 0.07
"""Their usual heights in the face's square, where the eyes are halfway up the head."""
UNDER_HAIR = 0.015
ROUNDNESS = 2.15
BROW = 0.3
"""The share of the way to the dome that is not stretched."""
RAYS = 180
PORES, ROUGHER, DUSK = (0.3, 0.6, 1.2), 1.2, 0.15


def reshaped(drawn: Pixels, figure: Pixels, head: Pixels) -> tuple[Pixels, Pixels]:
    """The drawing and its matte `figure`, stretched above the temples to a dome within the real `head`."""
    small = resize(figure, SIDE) > 0.5
    rows, columns = np.nonzero(head > 0.5)[0], np.nonzero((small & (head > 0.5))[round(TEMPLES * SIDE)])[0]
    if len(columns) < SIDE / 5:
        return drawn, figure
    middle, half = (columns[0] + columns[-1] + 1) / 2 / SIDE, (columns[-1] - columns[0]) / 2 / SIDE
    height = TEMPLES - np.clip(rows[0] / SIDE + UNDER_HAIR, CROWN, TEMPLES / 2)

    def around(side: int) -> tuple[Pixels, Pixels, Pixels]:
        """Each place from the middle, and how far that is towards the dome."""
        down, across = places(side)
        beside, below = np.broadcast_arrays(across - middle, down - TEMPLES)
        out = (np.abs(beside / half) ** ROUNDNESS + np.abs(below.clip(None, 0) / height) ** ROUNDNESS) ** (
            1 / ROUNDNESS
        )
        return as_map(beside), as_map(below), as_map(out)

    beside, below, out = around(SIDE)
    rays = cv2.warpPolar(as_map(small), (SIDE, RAYS), (middle * SIDE, TEMPLES * SIDE), SIDE, cv2.WARP_FILL_OUTLIERS)
    reaches = np.convolve(np.pad(rays.sum(1) / SIDE - UNDER_HAIR / 2, 4, "wrap"), np.full(9, 1 / 9), "valid")
    reach = np.interp(np.arctan2(below, beside), np.arange(RAYS) * 2 * np.pi / RAYS, reaches, period=2 * np.pi)
    edge = (reach * out / (np.hypot(beside, below) + 1e-6)).clip(BROW + 0.1, 1.4)
    stretch = (edge - 1) * (1 - BROW / out.clip(BROW)) / (1 - BROW)
    flow = as_map(np.dstack([beside, below]) * stretch * ramp(-below, 0, 0.07))
    _, below, out = around(len(drawn))
    return warp(drawn, flow), mix(1 - ramp(out, 0.985, 1.015), figure, ramp(below, -0.02, 0.04))


def with_pores(drawn: Pixels, figure: Pixels, real: Pixels, face: Pixels) -> Pixels:
    """The generator's scalp is like plastic. It gets the real skin's unevenness, and darkens as it turns away."""
    side, random = len(drawn), np.random.default_rng(0)
    shades, skin = np.log(luma(real).clip(0) + BLACK), resize(shrink(face, 6), side)[:, :, 0] > 0.5
    if not skin.any():
        return drawn
    unevenness = np.zeros_like(shades)
    for size in PORES:
        noise = as_map(random.standard_normal((side, side)))
        found, made = (blur(one, size * side / SIDE) - blur(one, 2 * size * side / SIDE) for one in (shades, noise))
        unevenness += ROUGHER * np.median(np.abs(found[skin])) * made / made.std()
    rim = resize(1 - ramp(blur(resize(figure, SIDE), 9), 0.45, 1), side)
    above_brows = 1 - ramp(places(side)[0], 0.3, 0.45)
    return as_map((drawn + BLACK) * np.exp((unevenness - DUSK * rim) * above_brows) - BLACK)
