"""Where an edit may act. Masks are read from the generator's own 32 px features, so they follow every change."""

from collections.abc import Mapping
from enum import IntEnum
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

PARSE_BLOCKS = 4
"""The generator's blocks, up to 32 px, that decide shapes. The later ones add texture and colour."""
MASK_SIDE = 64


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


PARENTS = {
    Region.BACKGROUND: Region.PICTURE,
    Region.PERSON: Region.PICTURE,
    Region.HAIR: Region.PERSON,
    Region.FACE: Region.PERSON,
    Region.EYES: Region.FACE,
    Region.JAW: Region.FACE,
    Region.MOUTH: Region.JAW,
    Region.NOSE: Region.FACE,
}
GROWTH = {Region.BACKGROUND: 1, Region.PERSON: 2, Region.HAIR: 14, Region.EYES: 1, Region.JAW: 2}
"""How far a region may spread, in 32nds of the side. The face keeps its outline."""


def coordinates(place: torch.device) -> tuple[Tensor, Tensor]:
    """For each mask pixel, its distance from the centre line and from the top, as shares of the side."""
    steps = (torch.arange(MASK_SIDE, device=place) + 0.5) / MASK_SIDE
    down, across = torch.meshgrid(steps, steps, indexing="ij")
    return (across - 0.5).abs(), down


class Parser:
    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self._weight, self._bias = weights["weight"], weights["bias"]
        place = self._weight.device
        across, down = coordinates(place)

        def within(distance: Tensor, softness: float = 0.012) -> Tensor:
            return torch.sigmoid(-distance / softness)

        # Faces are aligned as in FFHQ: eyes at 0.47 of the height, the nose's tip at 0.62 and the mouth at 0.73.
        anywhere = torch.ones_like(down)
        core = within(torch.hypot(across / 0.23, (down - 0.6) / 0.24) - 1, 0.05)
        windows = {
            Region.HAIR: 1 - core,
            Region.EYES: within((down - 0.465).abs() - 0.115),
            Region.JAW: within(0.65 - 1.2 * across.square() - down),
            Region.MOUTH: within(torch.hypot(across / 0.19, (down - 0.745) / 0.095) - 1, 0.08),
            Region.NOSE: within(torch.hypot(across / 0.13, (down - 0.58) / 0.115) - 1, 0.08),
        }
        self._windows = torch.stack([windows.get(region, anywhere) for region in Region])
        nose = within(torch.hypot(across / 0.09, (down - 0.595) / 0.09) - 1, 0.18)
        self._all_but_nose = F.avg_pool2d(1 - 0.9 * nose[None], 2)
        parts = {
            Region.PICTURE: list(Part),
            Region.BACKGROUND: [Part.BACKGROUND],
            Region.PERSON: [Part.HAIR, Part.FACE, Part.BODY],
            Region.HAIR: [Part.HAIR],
        }
        shares = [[part in parts.get(region, [Part.FACE]) for part in Part] for region in Region]
        self._shares = torch.tensor(shares, dtype=torch.float32, device=place)

    def parts(self, features: Tensor) -> Tensor:
        """[B, C, 32, 32] -> [B, len(Part), 64, 64] probabilities."""
        logits = F.linear(features.detach().permute(0, 2, 3, 1).float(), self._weight, self._bias)
        return F.pixel_shuffle(logits.permute(0, 3, 1, 2), 2).softmax(1)

    def mask(self, parts: Tensor, region: Region) -> Tensor:
        """[B, len(Part), 64, 64] -> [B, 1, 64, 64], close to the region's edge: for colour."""
        return _blur(self._cover(parts, region)) * self._window(parts, region)

    def wide_mask(self, before: Tensor, after: Tensor, region: Region) -> Tensor:
        """[B, 1, 32, 32] over the region as it was and as it will be, with room to blend: for shape."""
        cover = F.avg_pool2d(self._cover(before, region), 2)
        if growth := GROWTH.get(region):
            room = F.max_pool2d(cover, 2 * growth + 1, 1, growth)
            grown = torch.maximum(cover, F.avg_pool2d(self._cover(after, region), 2))
            margin = min(growth, 2)
            cover = torch.minimum(F.max_pool2d(grown, 2 * margin + 1, 1, margin), room)
        if region is Region.FACE:  # a frown or a scowl would reshape the nose, and a person is known by it
            return _blur(cover) * self._all_but_nose
        return _blur(cover) * F.avg_pool2d(self._window(before, region), 2)

    def _window(self, parts: Tensor, region: Region) -> Tensor:
        window = self._windows[region, None, None]
        if region is Region.HAIR:  # a turned head has hair where a frontal one has its cheek
            return window + (1 - window) * _blur(F.max_pool2d(1 - parts[:, Part.FACE, None], 3, 1, 1))
        return window

    def _cover(self, parts: Tensor, region: Region) -> Tensor:
        return (parts * self._shares[region, :, None, None]).sum(1, keepdim=True)


def keep_backdrop(old: Tensor, new: Tensor, before: Tensor, after: Tensor) -> Tensor:
    """The [B, C, 32, 32] features `new`, on the background of `old`. `before` and `after` are their parts.

    An edit repaints the background too, which would show as a halo. Along the new outline that change is taken
    back, and whatever the edit lays bare is filled in from the old background nearby.
    """
    was, now = (F.avg_pool2d(parts[:, Part.BACKGROUND, None], 2) for parts in (before, after))
    untouched, clear = (1 - F.max_pool2d(1 - mask, 3, 1, 1) for mask in (was * now, now))
    weights = _nearness(old.shape[2], old.device) * untouched.flatten(2).square()
    weights = (weights / (weights.sum(2, keepdim=True) + 1e-9)).to(old.dtype)
    fill, drift = ((maps.flatten(2) @ weights.mT).unflatten(2, old.shape[2:]) for maps in (old, new - old))
    known = untouched.amax((2, 3), keepdim=True)  # a close-up may show no background at all
    now, clear, untouched = (mask.to(old.dtype) for mask in (known * now, known * clear, untouched))
    return torch.lerp(new - now * drift, fill, clear).lerp(old, untouched)


@cache
def _nearness(side: int, place: torch.device) -> Tensor:
    """[side², side²], for each pair of a map's pixels."""
    pixels = torch.cartesian_prod(*[torch.arange(float(side), device=place)] * 2)
    return (1 + torch.cdist(pixels, pixels).square()).pow(-2)


def _blur(masks: Tensor) -> Tensor:
    return F.avg_pool2d(masks, 3, 1, 1, count_include_pad=False)
