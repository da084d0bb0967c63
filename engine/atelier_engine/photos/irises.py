"""Gives the person's eye colour back to eyes that were redrawn. The look-alike's are often paler, or blue."""

from typing import NamedTuple

import numpy as np

from atelier_engine.photos.dye import BLACK
from atelier_engine.photos.maps import Pixels, luma, mean_of, ramp
from atelier_engine.photos.parts import Parts

DARKEST = -0.45


class Irises(NamedTuple):
    before: Pixels
    after: Pixels
    """Where they lie, at the drawings' size."""

    def on(self, edited: Pixels, unedited: Pixels, own: Parts) -> tuple[Pixels, Pixels]:
        """The pixels in that colour, and how much of each to take. Eyes behind sunglasses are not lightened."""
        was, now = (
            np.log(mean_of(pixels, _without_whites(pixels, where)).clip(0) + BLACK)
            for pixels, where in ((unedited, self.before), (edited, self.after))
        )
        lightness = (was - now).mean()
        gain = was - now - lightness + lightness.clip(DARKEST, 0)
        are_seen = ramp(self.before.max(), 0.4, 0.7) * ramp(self.after.max(), 0.4, 0.7)
        return (edited + BLACK) * np.exp(gain) - BLACK, are_seen * ramp(_without_whites(edited, self.after), 0.05, 0.5)


def _without_whites(pixels: Pixels, irises: Pixels) -> Pixels:
    shades = luma(pixels)
    return irises**2 * (1 - ramp(shades - mean_of(shades, irises**4), 0.18, 0.35))
