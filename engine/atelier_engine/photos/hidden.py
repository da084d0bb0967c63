"""A guess at the background and shoulders that hair hides."""

import cv2
import numpy as np

from atelier_engine.photos.maps import Pixels, as_map, blur, grow, hull, mix, places, ramp, resize, shrink, spread
from atelier_engine.photos.parts import SIDE
from atelier_engine.photos.trace import ABOVE, WIDE, Tracing

SEARCH_SIDE = 128
MOST_SHIFT = 0.03
"""Of a tile's colour, towards its surroundings. More would make colours that the photo does not have."""
SMOOTH_TRUST = 0.2
"""In a blur of the surroundings. With none, a tile may bring along any object that its known part does not show."""
NECK_BASE = (ABOVE + 0.98 * SIDE) / WIDE
CHEST = NECK_BASE + 0.08
MOST_HIDDEN = 0.04
"""Of the chest, as a share of the face's square."""
LARGEST_BAND = 0.09
"""Headwear up to this share of the square comes off with the hair."""


class Hidden:
    def __init__(self, tracing: Tracing, face: Pixels, covered: Pixels) -> None:
        """`covered` is where the wide frame lies within the photo."""
        hair, body = np.maximum(tracing.hair, tracing.headwear), tracing.body
        down, across = places(WIDE)
        hair, person = ramp(hair, 0.03, 0.2), ramp(body + face, 0.2, 0.6)
        could_be_clothes = (down > NECK_BASE) & (np.abs(across - 0.5) < 0.25 + down - NECK_BASE)
        # The more hair there is, the further its stray wisps reach.
        stray = ramp(blur(hair, 14), 0.14, 0.22) * (1 - grow(person, 5)) * ~could_be_clothes
        self.erased = np.maximum(grow(hair, 5), stray)
        self.is_too_much = float((hair * covered * (down > CHEST)).sum()) > MOST_HIDDEN * SIDE**2
        self.is_under_a_hat = float(tracing.headwear.sum()) > LARGEST_BAND * SIDE**2
        self._body = body * (down > NECK_BASE - 0.04)
        self._background = covered * (1 - grow(np.maximum(self.erased, person), 3)) * ~could_be_clothes
        self._torso = covered * shrink(ramp(self._body, 0.5, 0.9), 3) * (1 - self.erased) * (1 - ramp(face, 0.2, 0.6))

    def scene(self, pixels: Pixels, neck: Pixels) -> Pixels:
        """`neck` is the generator's, which the shoulders must meet."""
        down, across = places(WIDE)
        # Shoulders slope from the neck to what shows of them.
        torso = np.maximum(hull(self._torso + neck * (down > NECK_BASE)), self._body)
        background = fill(pixels, self._background, self.erased * (1 - shrink(torso, 4)), 8)
        shoulders = self._torso * ((np.abs(across - 0.5) > 0.12) | (down > CHEST + 0.05))
        clothes = fill(pixels, shoulders, self.erased * grow(torso, 6), 6)
        return mix(background, clothes, ramp(resize(blur(torso, 7), len(pixels)), 0.42, 0.58))


def fill(pixels: Pixels, known: Pixels, wanted: Pixels, tile: int) -> Pixels:
    """Cover `wanted` from its rim inwards, each tile with the known place that best goes on from what is around it.

    `tile` is in pixels at `SEARCH_SIDE`. The pixels' side is a multiple of that.
    """
    side, zoom, half = len(pixels), len(pixels) // SEARCH_SIDE, tile // 2
    is_known = resize(known, SEARCH_SIDE) > 0.95
    known = resize(known, side)
    smooth = mix(spread(pixels, known + 1e-6, 2 * zoom), pixels, known)
    is_source = cv2.erode(is_known.astype(np.uint8), np.ones((tile, tile)), anchor=(0, 0))[: 1 - tile, : 1 - tile] > 0
    if not is_source.any():
        return smooth

    source, is_wanted = resize(smooth, SEARCH_SIDE), resize(wanted, SEARCH_SIDE) > 0.02
    guess, trust = source.copy(), np.where(is_known, 1, SMOOTH_TRUST).astype(np.float32)
    depth = cv2.distanceTransform((~is_known).astype(np.uint8), cv2.DIST_L2, 3)
    starts = sorted({*range(0, SEARCH_SIDE - tile, half), SEARCH_SIDE - tile})
    corners = [(y, x) for y in starts for x in starts if is_wanted[y : y + tile, x : x + tile].any()]
    down, across = np.indices(is_source.shape)
    window = as_map(np.outer(*[np.hanning(tile * zoom)] * 2)) ** 2
    total, weight = 1e-4 * smooth, np.full_like(known, 1e-4)
    for y, x in sorted(corners, key=lambda corner: depth[corner[0] + half, corner[1] + half]):
        here = np.s_[y : y + tile, x : x + tile]
        errors = cv2.matchTemplate(source, guess[here], cv2.TM_SQDIFF, mask=trust[here]) / (trust[here] ** 2).sum()
        # Horizons, shelves and shoulders run across, so a place at the same height is the likelier.
        errors = (errors + 0.002) * (1 + np.hypot(down - y, (across - x) / 2) / 5)
        top, left = divmod(int(np.where(is_source, errors, np.inf).argmin()), len(errors))
        found = source[top : top + tile, left : left + tile]
        shift = ((guess[here] - found) * trust[here]).sum((0, 1)) / trust[here].sum()
        shift = shift.clip(-MOST_SHIFT, MOST_SHIFT)
        guess[here] = np.where(trust[here] < 0.5, found + shift, guess[here])
        trust[here] = np.maximum(trust[here], 0.5)
        large = np.s_[y * zoom : (y + tile) * zoom, x * zoom : (x + tile) * zoom]
        total[large] += window * (pixels[top * zoom : (top + tile) * zoom, left * zoom : (left + tile) * zoom] + shift)
        weight[large] += window
    patched = total / weight
    rim = known * resize(grow(as_map(is_wanted), 2), side) + 1e-6
    return patched + spread(pixels - patched, rim, zoom)
