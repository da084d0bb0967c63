"""Where an edit may act."""

from enum import IntEnum

import torch
from torch import Tensor

PARSE_BLOCKS = 4
"""The generator's blocks, up to 32 px, that decide shapes. The later ones add texture and colour."""
MASK_SIDE = 64
FINE_SIDE = 128
"""The side of the masks that place colours."""


class Part(IntEnum):
    """What a pixel shows."""

    BACKGROUND = 0
    HAIR = 1
    FACE = 2
    BODY = 3


class Region(IntEnum):
    PICTURE = 0
    BACKGROUND = 1
    PERSON = 2
    HAIR = 3
    FACE = 4
    EYES = 5
    JAW = 6
    MOUTH = 7
    NOSE = 8
    SKIN = 9
    CHEEKS = 10
    LIDS = 11
    IRISES = 12
    LIPS = 13


PARENTS = {
    Region.BACKGROUND: Region.PICTURE,
    Region.PERSON: Region.PICTURE,
    Region.HAIR: Region.PERSON,
    Region.FACE: Region.PERSON,
    Region.EYES: Region.FACE,
    Region.JAW: Region.FACE,
    Region.MOUTH: Region.JAW,
    Region.NOSE: Region.FACE,
    Region.SKIN: Region.FACE,
    Region.CHEEKS: Region.SKIN,
    Region.LIDS: Region.EYES,
    Region.IRISES: Region.EYES,
    Region.LIPS: Region.MOUTH,
}
COATS = frozenset({Region.SKIN, Region.CHEEKS, Region.LIDS, Region.IRISES, Region.LIPS})
"""Like paint, an edit of these changes colour and texture, and no shape."""
GROWTH = {Region.BACKGROUND: 1, Region.PERSON: 2, Region.HAIR: 14, Region.EYES: 1, Region.JAW: 2}
"""How far a region may spread, in 32nds of the side. The face keeps its outline."""


def coordinates(place: torch.device, side: int = MASK_SIDE) -> tuple[Tensor, Tensor]:
    """For each mask pixel, its distance from the centre line and from the top, as shares of the side."""
    steps = (torch.arange(side, device=place) + 0.5) / side
    down, across = torch.meshgrid(steps, steps, indexing="ij")
    return (across - 0.5).abs(), down


def near_mouth(across: Tensor, down: Tensor) -> Tensor:
    return torch.hypot(across / 0.2, (down - 0.745) / 0.12) < 1


def near_eyes(across: Tensor, down: Tensor) -> Tensor:
    return ((across - 0.13).abs() < 0.08) & ((down - 0.47).abs() < 0.05)
