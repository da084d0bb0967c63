"""The mean and covariance of a layer's features, which is all that a style is."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from atelier_engine.style.workspace import Workspace

VARIANCE_FLOOR = 1e-4
"""Added in every direction, so that flat colour still has a covariance with a root."""


@dataclass(frozen=True)
class Moments:
    mean: Tensor
    """[C]"""
    second: Tensor
    """[C, C], the mean of each cell's outer product with itself: the Gram matrix."""

    def __add__(self, other: Moments) -> Moments:
        return Moments(self.mean + other.mean, self.second + other.second)

    def covariance(self) -> Tensor:
        covariance = torch.addr(self.second, self.mean, self.mean, alpha=-1)
        covariance.diagonal().add_(VARIANCE_FLOOR)
        return covariance


def sum_moments(features: Tensor, weights: Tensor | None, total: Tensor | int, workspace: Workspace) -> Moments:
    """One tile's share of the picture's moments, in float32.

    features: [H, W, C]. weights: [H, W, 1], or None for ones. total: the weights' sum over the whole picture.
    """
    if workspace.device.is_gpu:  # the matrix roots there need a covariance free of bfloat16's rounding
        features = features.float()
    weighted = features
    if weights is not None:
        weighted = torch.mul(features, weights, out=workspace.take("scratch", features.shape, features.dtype))
    channels = features.shape[2]
    left, right = weighted.view(-1, channels), features.view(-1, channels)
    # Many short sums, added in float32, average bfloat16's rounding away and give every core work.
    run = max(4 * channels, len(left) // 256)
    whole = len(left) // run * run
    runs = left[:whole].view(-1, run, channels)
    second = (runs.mT @ right[:whole].view(-1, run, channels)).sum(0, dtype=torch.float32)
    second += left[whole:].T @ right[whole:]
    mean = (runs.new_ones(len(runs), 1, run) @ runs).sum((0, 1), dtype=torch.float32)
    mean += left[whole:].sum(0, dtype=torch.float32)
    return Moments(mean / total, second / total)


@dataclass(frozen=True)
class Gaussian:
    """A style at one layer and one size."""

    mean: Tensor
    """[C]"""
    root: Tensor
    """[C, K] in float16: the covariance's principal axes, longest first, each scaled by its standard deviation."""

    @classmethod
    def fit(cls, mean: Tensor, covariance: Tensor) -> Gaussian:
        place = mean.device
        if place.type == "cuda":
            covariance = covariance.double()  # its float32 solver is the slower one
        elif place.type == "mps":
            covariance = covariance.cpu()  # it has no solver
        variances, axes = torch.linalg.eigh(covariance)
        # A small feature map has fewer cells than channels, and the axes that it leaves empty need no room.
        kept = max(1, int((variances > max(2 * VARIANCE_FLOOR, 1e-5 * float(variances[-1]))).sum()))
        root = (axes[:, -kept:] * variances[-kept:].sqrt()).flip(1)
        return cls(mean, root.to(place, torch.float16, memory_format=torch.contiguous_format))

    def covariance(self) -> Tensor:
        root = self.root.float()
        return root @ root.T


def as_shares(weights: Collection[float]) -> list[float]:
    """Weights in the same proportions that add up to 1."""
    largest = max(weights)  # their own sum can overflow
    total = sum(weight / largest for weight in weights)
    return [weight / largest / total for weight in weights]


def blend(parts: Sequence[tuple[Gaussian, float]]) -> Gaussian:
    """Average with weights that add up to 1.

    The spread between the means is left out: with it, each style would claim a region of its own.
    """
    if len(parts) == 1:
        return parts[0][0]
    mean = torch.stack([part.mean * weight for part, weight in parts]).sum(0)
    return Gaussian.fit(mean, torch.stack([part.covariance() * weight for part, weight in parts]).sum(0))
