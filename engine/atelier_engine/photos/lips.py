"""Finds the real lips, and puts lipstick on them. The look-alike's are seldom of quite the same shape."""

import math
from typing import NamedTuple

import numpy as np

from atelier_engine.photos.dye import BLACK
from atelier_engine.photos.maps import (
    Pixels,
    as_map,
    blur,
    grow,
    hull,
    luma,
    mean_of,
    mix,
    ramp,
    resize,
    shrink,
    spread,
)
from atelier_engine.photos.parts import SIDE, Parts

FULL_COAT = 0.8
"""The change of colour, in logarithms, at which none of the lips' own is left."""
DEEPER = -0.22
"""The generator's lipstick glows beside real skin."""
SHINE = 1.5


class Lipstick(NamedTuple):
    lips: Pixels
    """The look-alike's, at the drawings' size."""
    colour: Pixels
    """[3]: in logarithms, over the skin's lightness."""
    coat: Pixels
    """From 0 to 1."""

    @classmethod
    def between(cls, before: Pixels, after: Pixels, lips: Pixels, face: Pixels) -> Lipstick:
        was, now = (np.log(mean_of(pixels, lips**4).clip(0) + BLACK) for pixels in (before, after))
        coat = np.minimum(np.linalg.norm(now - was) / FULL_COAT, 1)
        return cls(lips, was + (now - was) / max(coat, 1e-3) - _lightness(before, face), coat)

    def on(self, edited: Pixels, unedited: Pixels, own: Parts) -> tuple[Pixels, Pixels]:
        """Its colours, with the real lips' folds and shine, and how much of each pixel it hides."""
        lips = find_lips(edited, self.lips)
        shades = np.log(luma(edited).clip(0) + BLACK)
        shades -= mean_of(shades, lips)
        matt = (
            np.exp(self.colour + DEEPER + _lightness(edited, own.face) + np.minimum(1.3 * shades, 0.8 * shades)) - BLACK
        )
        shine = SHINE * (shades - spread(shades, lips, 3 * len(edited) / SIDE) - 0.05).clip(0) * luma(edited)
        return matt + shine, 0.88 * self.coat * lips


def find_lips(pixels: Pixels, guess: Pixels) -> Pixels:
    """Learns from the `guess` which colours are lips here, and which skin or teeth."""
    scale = len(pixels) // SIDE
    near = blur(grow(ramp(guess, 0.3, 0.6), 4 * scale), scale)
    around = grow(near, 5 * scale)[:, :, 0] > 0.5
    if not around.any():
        return near
    logs = np.log(blur(pixels, 0.5 * scale).clip(0) + BLACK)
    redness = as_map(logs @ (1, -1, 0))
    logs -= mean_of(logs, guess)
    teeth = ramp(luma(logs), 0.1, 0.3) * (1 - ramp(redness / (np.abs(mean_of(redness, guess)) + 0.01), 0.25, 0.5))
    tones = np.dstack([luma(logs), 4 * logs @ (1, -1, 0), 4 * logs @ (0, -1, 1)])
    features = np.dstack([tones, np.abs(tones), np.ones_like(near)])
    rows = features[around]
    weights = np.linalg.solve(rows.T @ rows / len(rows) + 1e-4 * np.eye(7), rows.T @ guess[around] / len(rows))
    likely = mix(as_map(features @ weights), blur(guess, 1.5 * scale), 0.3)
    return ramp(blur(likely, 0.6 * scale), 0.22, 0.52) * near * (1 - teeth)


def find_mouth(pixels: Pixels, guess: Pixels) -> Pixels:
    """The lips and all that lies between them."""
    return hull(np.maximum(find_lips(pixels, guess) * grow(guess, 2 * len(pixels) // SIDE), guess - 0.3))


def _lightness(pixels: Pixels, face: Pixels) -> float:
    skin = shrink(ramp(face, 0.6, 0.9), 3) + 1e-6
    return math.log(mean_of(luma(resize(pixels, SIDE)), skin).item() + BLACK)
