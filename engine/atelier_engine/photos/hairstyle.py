"""What an edit did to the look-alike's hair, in terms that can be applied to real hair."""

from dataclasses import dataclass

import numpy as np

from atelier_engine.photos.dye import BLACK, Dye
from atelier_engine.photos.maps import Pixels, blur, luma, places, ramp, shrink
from atelier_engine.photos.parts import SIDE, Parts
from atelier_engine.photos.texture import doubled_angles

RESTYLED, CUT_OFF = 0.22, 0.3
"""The share of the hair's area that must come or go for it to be drawn anew, and go for the real hair to be erased."""
SAME_TEXTURE = 0.6


@dataclass(frozen=True)
class HairChange:
    dye: Dye | None
    is_cut_off: bool
    is_shaved: bool
    is_restyled: bool
    is_curled: bool

    @classmethod
    def between(cls, before: Pixels, after: Pixels, old: Parts, new: Parts) -> "HairChange":
        kept = ramp(old.hair * new.hair, 0.5, 0.9)
        dye = Dye.between(before, after, kept)
        growth = (new.hair - old.hair) * (1 - np.maximum(old.body, new.body))  # long hair is often read as clothes
        area = float(old.hair.sum()) + 0.03 * SIDE**2
        gained, lost = (float(ramp(sign * growth, 0.3, 0.7).sum()) / area for sign in (1, -1))
        alignment, order = _compare_strands(before, after, kept)
        is_restyled = gained + lost > RESTYLED or alignment < SAME_TEXTURE
        if is_restyled:
            dye = dye.softened()
        crown = places(SIDE)[0] < 0.3
        is_shaved = float((new.hair * crown).sum()) < 0.6 * float((old.hair * crown).sum()) - 0.002 * SIDE**2
        is_cut_off = is_shaved or lost > CUT_OFF
        is_dyed = dye.depth > 0.02 and float(kept.mean()) > 0.01
        return cls(dye if is_dyed else None, is_cut_off, is_shaved, is_restyled or is_cut_off, order < SAME_TEXTURE)


def _compare_strands(before: Pixels, after: Pixels, where: Pixels) -> tuple[float, float]:
    """How far they still run as they did, and side by side, whatever their colour. Both are 1 without any hair."""

    def directions(pixels: Pixels) -> Pixels:
        angles = doubled_angles(np.log(luma(pixels).clip(0) + BLACK))
        return blur(angles, 4) / (blur(np.linalg.norm(angles, axis=2, keepdims=True), 4) + 2e-5)

    old, new, where = directions(before), directions(after), shrink(where, 4)
    shared, first, second = (float((product * where).sum()) + 10 for product in (old * new, old * old, new * new))
    return shared / first, second / first
