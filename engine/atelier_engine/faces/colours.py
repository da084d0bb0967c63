"""Colours as ratios, which is how paint and pigment act: a change leaves shading and texture as they were."""

from torch import Tensor

FLOOR = 1.08
"""Added to pixels in -1..1, so that black has a logarithm."""


def logs(pictures: Tensor) -> Tensor:
    """[B, 3, H, W] in -1..1 -> the same shape. Its mean over the channels is lightness."""
    return (pictures.clamp_min(-1) + FLOOR).log()


def tints(pictures: Tensor) -> Tensor:
    """Each pixel's colour without its lightness. Grey is 0."""
    colours = logs(pictures)
    return colours - colours.mean(1, keepdim=True)


def filtered(pictures: Tensor, factors: Tensor) -> Tensor:
    return (pictures + FLOOR) * factors - FLOOR
