"""What an edit did to the look-alike's hair, in terms that can be applied to real hair."""

import math
from dataclasses import dataclass

import numpy as np

from atelier_engine.photos.maps import LUMA, Pixels, blur, dot, grow, luma, mean_of, mix, ramp, spread
from atelier_engine.photos.parts import SIDE, Parts

RESTYLED, CUT_OFF = 0.18, 0.35
"""The share of the hair's area that must come or go for it to be drawn anew, and go for the real hair to be erased."""
SAME_TEXTURE = 0.5
BLACK = 0.06
"""Added before logarithms, so that the noise in black hair is not taken for strands."""


@dataclass(frozen=True)
class Dye:
    """Moves hair's mean colour, and scales the contrast of its strands."""

    old: Pixels
    new: Pixels
    contrast: float

    @classmethod
    def between(cls, before: Pixels, after: Pixels, hair: Pixels) -> "Dye":
        shades = [np.log(luma(pixels).clip(0) + BLACK) for pixels in (before, after)]
        old, new = (float(mean_of((shade - mean_of(shade, hair)) ** 2, hair)[0]) + 0.01 for shade in shades)
        return cls(mean_of(before, hair), mean_of(after, hair), min(max((new / old) ** 0.5, 0.5), 1.1))

    @property
    def depth(self) -> float:
        """0 for no dye, up to 1 for one that hides the old colour."""
        return float(ramp(np.abs(self.new - self.old), 0.01, 0.15).max())

    def tint(self, pixels: Pixels, matte: Pixels) -> tuple[Pixels, float]:
        """What to add to the pixels, and the gain of their detail. Edges keep the background that shows through."""
        core = blur(1 - grow(1 - ramp(matte, 0.6, 1), 2), 1)
        hair = mix(spread(pixels, core, 3), pixels, core).clip(0) + BLACK
        mean = mean_of(pixels, core) + BLACK
        target = mix(mean + self.new - self.old, self.new + BLACK, 0.7 * self.depth).clip(BLACK)
        lightening = float(target.mean() / mean.mean())
        shade = luma(hair) / float(mean @ LUMA[0])
        hues = mix(hair / mean / shade, np.ones_like(hair), 0.7 * self.depth)
        # Dark hair hides its strands, so lightening it brings them out, and not its broad light and shadow.
        light = spread(shade, core, 4)
        strands = np.minimum(shade / light, 1 + 0.6 * blur(core, 3) ** 4)
        strands = strands * strands.clip(0.8, 1.2) ** (self.contrast * max(lightening, 1) ** 0.6 - 1)
        dyed = target * hues * light ** (self.contrast / max(lightening, 1) ** 0.3) * strands - BLACK
        dyed = np.minimum(dyed, np.maximum(pixels, 0.75 + 0.25 * np.tanh(4 * (dyed - 0.75).clip(0))))
        change = (matte * (dyed + BLACK - hair)).clip(np.minimum(dyed - pixels, 0), np.maximum(dyed - pixels, 0))
        return change, min(self.contrast * lightening, 2.5)


@dataclass(frozen=True)
class HairChange:
    kept: Pixels
    """Where there is hair both before and after."""
    dye: Dye
    is_cut_off: bool
    is_restyled: bool

    @classmethod
    def between(cls, before: Pixels, after: Pixels, old: Parts, new: Parts) -> "HairChange":
        kept = ramp(old.hair * new.hair, 0.5, 0.9)
        dye = Dye.between(before, after, kept)
        growth = (new.hair - old.hair) * (1 - np.maximum(old.body, new.body))  # long hair is often read as clothes
        area = float(old.hair.sum()) + 0.03 * SIDE**2
        gained, lost = (float(ramp(sign * growth, 0.3, 0.7).sum()) / area for sign in (1, -1))
        # A deep dye disturbs the drawn hair's shape too, and real hair that is only dyed looks better.
        slack = 0.4 * dye.depth
        is_restyled = gained + lost > RESTYLED + slack or _correlation(before, after, kept) < SAME_TEXTURE - slack
        # Nothing shows the neck and shoulders behind long hair, so erasing it would leave a floating head.
        is_cut_off = lost > CUT_OFF and float(old.hair[int(0.72 * SIDE) :].mean()) < 0.06
        return cls(kept, dye, is_cut_off, is_restyled or is_cut_off)

    @property
    def is_dyed(self) -> bool:
        return self.dye.depth > 0.02 and float(self.kept.mean()) > 0.01


def _correlation(first: Pixels, second: Pixels, where: Pixels) -> float:
    """How alike two textures are, which is 1 where there is nothing to compare."""
    first, second, where = first - blur(first, 2), second - blur(second, 2), 1 - grow(1 - where, 3)
    pairs = (first, second), (first, first), (second, second)
    shared, one, other = (float((dot(*pair) * where).sum()) + 0.01 for pair in pairs)
    return shared / math.sqrt(one * other)
