"""Grows the look-alike's new whiskers on the real jaw. The generator draws them as pale as the skin beneath."""

from typing import NamedTuple

import numpy as np

from atelier_engine.photos.dye import BLACK
from atelier_engine.photos.maps import (
    Pixels,
    as_map,
    blur,
    hull,
    luma,
    mean_of,
    mix,
    places,
    ramp,
    resize,
    shrink,
    spread,
)
from atelier_engine.photos.parts import SIDE, Parts

SMOOTH, ROUGH = 0.006, 0.024
"""How much rougher than before, in log brightness, the jaw is when a beard begins to show and when it is full."""
BROWN = np.array([0.46, 0.38, 0.3], np.float32)
"""As a share of the skin's colour. It stands in for the hair of a bald head, and beards lean to it."""
LEAST_PINK = 0.03
"""The lips of a grey or sepia photo are less so, and are taken to lie where most do."""


class Beard(NamedTuple):
    cover: Pixels
    whiskers: Pixels
    """Their light and shade at the drawings' size, with a deviation of about 1."""

    @classmethod
    def between(cls, before: Pixels, after: Pixels, face: Pixels) -> "Beard":
        """`face` is where one may grow."""
        down, across = places(SIDE)
        cheeks = ramp(np.abs(across - 0.5), 0.06, 0.13)  # a beard ends sharply under the nose, and fades out on them
        jaw = face * ramp((down + 1.8 * (across - 0.5) ** 2 - 0.645) / (1 + 1.7 * cheeks), 0, 0.03)
        was, now = (resize(np.abs(_detail(pixels, 1.2)), SIDE) for pixels in (before, after))
        bare = shrink(jaw * (1 - _mouth(resize(before, SIDE), face)), 2) * (1 - ramp(blur(was, 1.5), 0.02, 0.04)) + 1e-6
        growth = spread(now - was, bare, 3)
        typical = max(float(np.quantile(growth[bare >= bare.max() / 2], 0.9)), SMOOTH)
        cover = blur(ramp(growth / typical, 0.13, 0.75), 3) * jaw * ramp(typical, SMOOTH, ROUGH) ** 0.5
        whiskers = _detail(after, 0.8) + 0.4 * _detail(after, 3)
        return cls(cover, 2 * np.tanh(whiskers / np.sqrt(blur(whiskers**2, 4 * len(after) / SIDE) + 1e-4) / 2))

    def on(self, edited: Pixels, unedited: Pixels, own: Parts) -> tuple[Pixels, Pixels]:
        """Its colours, after the unedited hair and in the face's light, and how much of each pixel it hides."""
        side, small = len(edited), resize(edited, SIDE)
        face, hair = (shrink(ramp(part, 0.6, 0.9), 3) + 1e-6 for part in (own.face, own.hair))
        skin = mean_of(small, face) + BLACK
        colour = mix(BROWN * skin, mean_of(resize(unedited, SIDE), hair) + BLACK, 0.6 * ramp(hair.mean(), 0.005, 0.03))
        light = resize(luma(spread(small, face, 9) + BLACK) / luma(skin[None, None]), side)
        cover, whiskers = resize(self.cover * (1 - blur(_mouth(small, face), 1.5)), side), self.whiskers
        # A beard thins out hair by hair, and skin shows between them.
        density = cover * (0.84 - 0.1 * whiskers - 0.33 * (1 - cover) * whiskers)
        return colour * light * np.exp(0.16 * whiskers) - BLACK, density.clip(0, 1)


def _mouth(pixels: Pixels, face: Pixels) -> Pixels:
    """Lips are pinker than skin, even where that is red with shadow."""
    down, across = places(SIDE)
    around = np.hypot((across - 0.5) / 0.19, (down - 0.755) / 0.095) < 1
    pinkness = blur(as_map(np.log(pixels.clip(0) + 0.1) @ (1, -2, 1)), 1.5)
    pinkness = (pinkness - mean_of(pinkness, face)) * around
    pinkest = np.quantile(pinkness[around], 0.97)
    if pinkest < LEAST_PINK:
        return as_map(np.hypot((across - 0.5) / 0.125, (down - 0.745) / 0.045) < 1)
    return hull(as_map(pinkness > pinkest / 2))


def _detail(pixels: Pixels, sigma: float) -> Pixels:
    shade = np.log(luma(pixels).clip(0) + 0.1)
    return as_map(shade - blur(shade, sigma * len(pixels) / SIDE))
