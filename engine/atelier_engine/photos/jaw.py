"""Where a beard grows on a real face, and which way it lies."""

from typing import NamedTuple

import numpy as np

from atelier_engine.photos.maps import Pixels, as_map, blur, grow, mix, places, ramp, shrink
from atelier_engine.photos.parts import SIDE, ears_of

CHEEKS, TEMPLES = 0.68, 0.53
"""Heights in the face's square."""


class Mouth(NamedTuple):
    """In shares of the square. The defaults are for one that is hidden."""

    top: float = 0.71
    corners: float = 0.74
    bottom: float = 0.79
    middle: float = 0.5
    half_width: float = 0.115

    @classmethod
    def of(cls, mask: Pixels) -> Mouth:
        rows, columns, _ = np.divide(np.nonzero(mask > 0.5), SIDE)
        if len(np.unique(columns)) < SIDE / 16:
            return cls()
        beside = np.abs(columns - columns.mean())
        corners = rows[beside > 0.8 * beside.max()].mean()
        return cls(*map(float, (rows.min(), corners, rows.max(), columns.mean(), np.ptp(columns) / 2)))


class Jaw(NamedTuple):
    zones: Pixels
    """[SIDE, SIDE, 3]: how densely hair grows above the lip, on the chin and on the cheeks."""
    skin: Pixels
    """Where it can take root."""
    slant: Pixels
    """How far it leans to the right as it falls, in radians."""
    underside: Pixels

    @classmethod
    def of(cls, face: Pixels, lips: Pixels) -> Jaw:
        """`lips` takes in the teeth."""
        mouth, (down, across) = Mouth.of(lips), places(SIDE)
        face = blur(ramp(face, 0.5, 0.8) * (1 - grow(ears_of(face), 3)), 1.5)
        face = mix(blur(shrink(face, 4), 2), face, ramp(down, 0.62, 0.78))  # sideburns keep clear of the ears
        beside = across - mouth.middle
        wide = np.abs(beside) / (mouth.half_width + 0.02)
        around_mouth, below_corners = 1 - ramp(wide, 1.0, 1.45), down - mouth.corners

        nose = np.clip(mouth.top - 0.044, 0.638, 0.685)
        arch = nose + max(mouth.corners - nose - 0.025, 0.01) * (wide / 1.1) ** 3
        moustache = ramp(down - arch, -0.01, 0.02) * around_mouth * (1 - ramp(below_corners, 0, 0.03))
        moustache *= 0.6 + 0.5 * ramp(wide, 0.02, 0.14)
        chin = ramp(below_corners, -0.015, 0.025) * around_mouth * (0.6 + 0.55 * ramp(down - mouth.bottom, 0.02, 0.08))
        # Each cheek runs from the mouth's middle to the outline, however the head is turned.
        outline = np.nonzero(face[round(CHEEKS * SIDE)] > 0.5)[0] / SIDE - mouth.middle
        outwards = beside / np.where(beside < 0, outline.min(initial=-0.15), outline.max(initial=0.15))
        rise = (mouth.corners - TEMPLES) * ramp(outwards, 0.5, 1.25) ** 1.5
        cheeks = 0.8 * ramp(below_corners + rise, -0.075, 0.09) ** 1.4 * ramp(wide, 0.8, 1.2)

        throat = 0.7 * blur(np.roll(face, 6, axis=0), 3) * ramp(down, 0.74, 0.86)
        under_lip = 1 - ramp(np.hypot((wide - 0.47) / 0.36, (down - mouth.bottom - 0.004) / 0.04), 0.4, 1.2)
        skin = np.maximum(face, throat) * (1 - 0.8 * under_lip) * (1 - blur(grow(lips, 1), 1))
        rim = 1 - blur(shrink(face, 5), 4)
        flare = 0.9 * moustache * ramp(wide, 0, 0.7) - 0.5 * cheeks * (1 - 0.8 * rim) * ramp(down, 0.62, 0.85)
        zones = as_map(np.dstack([moustache, chin, cheeks]))
        return cls(zones, skin, np.sign(beside) * flare, rim * ramp(down, 0.72, 0.88))
