"""Gives redrawn eyes the person's own look again. The look-alike's are often paler or blue, and have few lashes."""

from typing import NamedTuple

import cv2
import numpy as np

from atelier_engine.photos.dye import BLACK
from atelier_engine.photos.maps import Pixels, as_map, blur, luma, mean_of, mix, ramp
from atelier_engine.photos.parts import SIDE, Parts

DARKEST = -0.45
AROUND_IRIS = (27, 9)
"""The width and height that an eye and its lashes add to it."""


class Eyes(NamedTuple):
    irises: Pixels
    """At the drawings' size."""
    realness: Pixels | float
    """1 where the real eyes will do once they are moved, as behind new glasses. At 0 only their colour is taken."""

    def on(self, edited: Pixels, unedited: Pixels, own: Parts) -> tuple[Pixels, Pixels]:
        """The pixels, and how much of each to take. Eyes behind sunglasses are not lightened."""
        was, now = (np.log(mean_of(one, self._without_whites(one)).clip(0) + BLACK) for one in (unedited, edited))
        lightness = (was - now).mean()
        gain = was - now - lightness + lightness.clip(DARKEST, 0)
        are_seen, scale = ramp(self.irises.max(), 0.4, 0.7), len(edited) // SIDE
        irises = are_seen * ramp(self._without_whites(edited), 0.05, 0.5)

        around = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (scale * AROUND_IRIS[0], scale * AROUND_IRIS[1]))
        eyes = blur(as_map(cv2.dilate(ramp(self.irises, 0.3, 0.6), around)), 1.5 * scale)
        shade = np.log((luma(unedited) + BLACK) / (luma(edited).clip(0) + BLACK))
        frames = ramp(blur(shade, scale), 0.3, 0.7) * (1 - ramp(blur(self.irises, 3 * scale), 0.1, 0.3))
        eyes *= self.realness * (1 - frames) * (1 - ramp(mean_of(shade, eyes), 0.2, 0.45))
        tinted = mix(edited, (edited + BLACK) * np.exp(gain) - BLACK, irises)
        return mix(tinted, unedited, eyes), np.maximum(irises, ramp(eyes, 0, 0.5))

    def _without_whites(self, pixels: Pixels) -> Pixels:
        shades = luma(pixels)
        return self.irises**2 * (1 - ramp(shades - mean_of(shades, self.irises**4), 0.18, 0.35))
