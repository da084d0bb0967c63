"""What each pixel of a face's square shows."""

from enum import IntFlag
from typing import NamedTuple

import numpy as np
from PIL import Image
from torch import Tensor

from atelier_engine.faces.regions import Part, Region
from atelier_engine.photos.maps import Pixels, as_map, blur, grow, places, ramp, resize, shrink, warp

SIDE = 256
"""Of flows and masks. Lengths in the modules that use it are in its pixels."""
AROUND_EYES = frozenset({Region.EYES, Region.LIDS, Region.IRISES})


class Parts(NamedTuple):
    background: Pixels
    hair: Pixels
    face: Pixels
    body: Pixels

    @classmethod
    def of(cls, shares: Tensor) -> Parts:
        """From [1, len(Part), H, W] probabilities."""
        maps = shares[0, :, :, :, None].float().cpu().numpy()
        return cls(**{part.name.lower(): blur(resize(maps[part], SIDE), 1.5) for part in Part})

    @property
    def head(self) -> Pixels:
        return self.hair + self.face

    def warp(self, flow: Pixels) -> Parts:
        return Parts(*(warp(part, flow).clip(0, 1) for part in self))


class Kept(IntFlag):
    """What no wish was for, so that any change to it is the generator's own idea."""

    NOTHING = 0
    COMPLEXION = 1
    HAIRSTYLE = 2
    ALL = 3


class Drawing(NamedTuple):
    """A generated face."""

    picture: Image.Image
    parts: Tensor
    regions: frozenset[Region] = frozenset(Region)
    """Where it may differ from the look-alike on purpose."""
    kept: Kept = Kept.NOTHING


def ears_of(face: Pixels) -> Pixels:
    """What stands out from the sides of a face's mask."""
    down, across = places(SIDE)
    face = ramp(face, 0.3, 0.6)
    beside = (
        ramp(np.abs(across - 0.5), 0.15, 0.2)
        * ramp(down + 0.6 * (np.abs(across - 0.5) - 0.2).clip(0), 0.38, 0.43)
        * (1 - ramp(down, 0.66, 0.72))
    )
    return beside * face * (1 - blur(grow(shrink(face, 40), 40), 2))


def window(full: float = 0.9) -> Pixels:
    """Fades to nothing at the square's edge. It is rounded, so that hair which reaches that far ends in a curve."""
    steps = np.abs(np.linspace(-1, 1, SIDE, dtype=np.float32)) ** 3
    return as_map(1 - ramp(np.cbrt(steps[:, None] + steps), full, 1))
