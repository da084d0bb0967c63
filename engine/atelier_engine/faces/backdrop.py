"""Keeps a face's background as it was while its outline changes."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.regions import Part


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
