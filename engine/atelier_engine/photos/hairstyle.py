"""What an edit did to the look-alike's hair, in terms that can be applied to real hair."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from atelier_engine.faces.regions import Region
from atelier_engine.photos.dye import BLACK, Dye
from atelier_engine.photos.maps import Pixels, blur, distance, luma, mean_of, places, ramp, shrink
from atelier_engine.photos.parts import SIDE, Drawing, Kept, Parts
from atelier_engine.photos.texture import doubled_angles

RESTYLED, CUT_OFF = 0.22, 0.3
"""The share of the hair's area that must come for it to be drawn anew, and go for the real hair to be erased."""
TURNED, FRINGE = 0.003, 0.012
"""The share of the square that the face must gain on one side and lose on the other, and that a fringe covers."""
SAME_TEXTURE = 0.6
SMOOTH_AS_SKIN, THIN_CAP = 0.011, 0.045
DRIFT = 0.2
"""The change of colour that may come with any new hairstyle."""


@dataclass(frozen=True)
class HairChange:
    dye: Dye | None
    is_turned: bool = False
    """The whole head moved, and its hair with it."""
    is_restyled: bool = False
    is_retextured: bool = False
    is_cut_off: bool = False
    is_shaved: bool = False
    curls: Mapping[float, float] = field(default_factory=dict)
    """How far those of each tightness show."""

    @classmethod
    def between(cls, before: Pixels, after: Pixels, old: Parts, new: Parts, edited: Drawing) -> HairChange:
        if not edited.regions & {Region.PICTURE, Region.PERSON, Region.HAIR}:
            return cls(None)
        kept = ramp(old.hair * new.hair, 0.5, 0.9)
        dye = Dye.between(before, after, kept)
        dyed = cls(dye.beyond(0.015) if _area(kept) > 0.01 else None)
        if Kept.HAIRSTYLE in edited.kept:
            return dyed
        down = places(SIDE)[0]
        cheeks = (new.face - old.face) * (np.abs(down - 0.6) < 0.15)
        if Region.PICTURE in edited.regions and min(_area(cheeks), _area(-cheeks)) > TURNED:
            return cls(dye.beyond(DRIFT), is_turned=True)

        growth = (new.hair - old.hair) * (1 - np.maximum(old.body, new.body))  # long hair is often read as clothes
        whole, crown = _area(old.hair) + 0.03, down < 0.3
        is_shaved = _area(new.hair * crown) < 0.6 * _area(old.hair * crown) - 0.002
        is_shaved = is_shaved or (_is_scalp(after, new) and not _is_scalp(before, old))
        if is_shaved or _area(-growth) > CUT_OFF * whole:
            return cls(None, is_restyled=True, is_cut_off=True, is_shaved=is_shaved)

        alignment, order = _compare_strands(before, after, kept)
        has_grown = _area(growth) > RESTYLED * whole or _area(growth * shrink(old.face, 6)) > FRINGE
        # Strands that were too dark to see seem to fall into order when they are lightened.
        is_straightened = order > 1 / SAME_TEXTURE and not dye.beyond(DRIFT)
        is_retextured = is_straightened or alignment < SAME_TEXTURE
        if has_grown or is_retextured:
            return cls(dye.beyond(DRIFT), is_restyled=True, is_retextured=is_retextured)
        return dyed


def _area(mask: Pixels) -> float:
    return float(ramp(mask, 0.3, 0.7).mean())


def _is_scalp(pixels: Pixels, parts: Parts) -> bool:
    """The parser takes some bald crowns for hair, though they are the colour of skin, and smooth or close-cropped."""
    hair = shrink(ramp(parts.hair, 0.5, 0.9), 3) * (places(SIDE)[0] < 0.3)
    roughness = mean_of(distance(pixels, blur(pixels, 1.5), 1), hair).item()
    unlike = np.abs(mean_of(pixels, hair) - mean_of(pixels, parts.face)).max()
    is_bare = roughness < SMOOTH_AS_SKIN or _area(hair) < THIN_CAP
    return bool(_area(hair) > 0.005 and is_bare and unlike < 0.15)


def _compare_strands(before: Pixels, after: Pixels, where: Pixels) -> tuple[float, float]:
    """How far they still run as they did, and side by side, whatever their colour. Both are 1 without any hair."""

    def directions(pixels: Pixels) -> Pixels:
        angles = doubled_angles(np.log(luma(pixels).clip(0) + BLACK))
        return blur(angles, 4) / (blur(np.linalg.norm(angles, axis=2, keepdims=True), 4) + 2e-5)

    old, new, where = directions(before), directions(after), shrink(where, 4)
    shared, first, second = (float((product * where).sum()) + 10 for product in (old * new, old * old, new * new))
    return shared / first, second / first
