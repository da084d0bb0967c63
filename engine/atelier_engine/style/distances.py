"""How far a picture's feature statistics are from a style's, and the gradient in closed form."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.style.layers import Layer
from atelier_engine.style.statistics import Gaussian, Moments

BLOCK = 128
"""How many of the style's principal axes are compared at once."""
SOFTENING = 3e-3
"""Variances under this share of a block's largest are beyond float32, and count less."""


@dataclass(frozen=True)
class Slope:
    """A loss's gradient at a cell f is 2 (`matrix` (f - mean) + `offset`), times the cell's share of the picture."""

    matrix: Tensor
    offset: Tensor


class Distance(Protocol):
    def __call__(self, moments: Mapping[Layer, Moments]) -> tuple[Tensor, dict[Layer, Slope]]:
        """The weighted sum over layers, and its gradient at each."""


class Gram:
    """Gatys et al.'s squared error, scaled by the style's own energy so that it weighs about as much as Wasserstein."""

    def __init__(self, targets: Mapping[Layer, Gaussian], weights: Mapping[Layer, float]) -> None:
        self._grams = {
            layer: torch.addr(style.covariance(), style.mean, style.mean) for layer, style in targets.items()
        }
        self._scales = {
            layer: 2 * weights[layer] * gram.diagonal().mean() / gram.square().sum()
            for layer, gram in self._grams.items()
        }

    def __call__(self, moments: Mapping[Layer, Moments]) -> tuple[Tensor, dict[Layer, Slope]]:
        losses, slopes = [], {}
        for layer, gram in self._grams.items():
            error = moments[layer].second - gram
            losses.append(self._scales[layer] * error.square().sum())
            matrix = 2 * self._scales[layer] * error
            slopes[layer] = Slope(matrix, matrix @ moments[layer].mean)
        return torch.stack(losses).sum(), slopes


class Wasserstein:
    """The squared Wasserstein-2 distance between Gaussians, per channel.

    With R the root of the style's covariance, it is |mean error|² + tr C + tr RRᵀ - 2 tr (RᵀCR)^½. Two departures
    make it cheap. The root is taken in blocks of the style's principal axes, so all layers share one batch of small
    matrices. And it is softened, with a linear term that keeps the minimum exactly at the style.
    """

    def __init__(self, targets: Mapping[Layer, Gaussian], weights: Mapping[Layer, float]) -> None:
        self._means = {layer: style.mean for layer, style in targets.items()}
        self._scales = {layer: weights[layer] / len(style.mean) for layer, style in targets.items()}
        self._axes: dict[Layer, Tensor] = {}  # [blocks, BLOCK, C], unit rows padded with zero rows
        deviations, block_scales = [], []
        for layer, style in targets.items():
            rows = F.pad(style.root.float().T, (0, 0, 0, -style.root.shape[1] % BLOCK)).reshape(
                -1, BLOCK, len(style.mean)
            )
            self._axes[layer] = F.normalize(rows, dim=2)
            deviations.append(rows.norm(dim=2))
            block_scales.append(rows.new_full((len(rows),), self._scales[layer]))
        self._block_scales = torch.cat(block_scales)
        deviation = torch.cat(deviations)  # [all blocks, BLOCK]
        variance = deviation.square()
        softening = (SOFTENING * variance.amax(1, keepdim=True)).square()
        softened = (variance.square() + softening).sqrt()
        self._outer = deviation[:, :, None] * deviation[:, None, :]
        self._softening = torch.diag_embed(softening.expand_as(variance))
        self._correction = torch.diag_embed(variance / softened - 1)
        self._constant = (2 * softened - variance.square() / softened).sum(1)

    def __call__(self, moments: Mapping[Layer, Moments]) -> tuple[Tensor, dict[Layer, Slope]]:
        covariances = {layer: moments[layer].covariance() for layer in self._axes}
        blocks = torch.cat([axes @ covariances[layer] @ axes.mT for layer, axes in self._axes.items()])
        product = torch.addcmul(self._softening, blocks, self._outer)
        root_trace, inverse_root = matrix_roots(product)
        losses = [self._block_scales @ ((blocks * self._correction).sum((1, 2)) - 2 * root_trace + self._constant)]
        gradients = torch.addcmul(self._correction, inverse_root, self._outer, value=-1)
        slopes = {}
        by_layer = gradients.split([len(axes) for axes in self._axes.values()])
        for (layer, axes), gradient in zip(self._axes.items(), by_layer, strict=True):
            scale, error = self._scales[layer], moments[layer].mean - self._means[layer]
            losses.append(scale * (covariances[layer].diagonal() + error.square()).sum())
            matrix = axes.flatten(0, 1).T @ (gradient @ axes).flatten(0, 1)
            matrix.diagonal().add_(1)
            slopes[layer] = Slope(matrix.mul_(scale), error.mul_(scale))
        return torch.stack(losses).sum(), slopes


def matrix_roots(matrices: Tensor) -> tuple[Tensor, Tensor]:
    """The trace of the root, [B], and the inverse root, [B, N, N], of softened positive matrices."""
    if not matrices.is_cpu:
        return newton_schulz(matrices)
    # A picture that has gone wrong is reported by its pixels, and should not stop LAPACK first.
    values, vectors = torch.linalg.eigh(matrices.nan_to_num(0, 0, 0))
    # Rounding can leave an empty axis just below zero.
    roots = torch.maximum(values, values[:, -1:] * (SOFTENING**2 / 16)).sqrt()
    return roots.sum(1), (vectors / roots[:, None]) @ vectors.mT


def newton_schulz(matrices: Tensor) -> tuple[Tensor, Tensor]:
    """The same by products alone: an eigendecomposition would make CUDA wait, and Apple's GPUs have none."""
    norms = 1.02 * torch.linalg.matrix_norm(matrices, keepdim=True)
    identity = torch.eye(matrices.shape[1], device=matrices.device).expand_as(matrices)
    root, inverse_root = matrices / norms, identity
    smallest = SOFTENING / 4  # a bound on the eigenvalues of root @ inverse_root, as a square root; they tend to 1
    while smallest < 0.9999:
        # Overshooting lifts the smallest by 2.6 a round, where the plain iteration manages 1.5.
        boost = math.sqrt(3 / (1 + smallest + smallest**2)) * (0.99 if smallest < 0.5 else 1)
        factor = torch.baddbmm(identity, inverse_root, root, beta=1.5 * boost, alpha=-0.5 * boost**3)
        root, inverse_root = root @ factor, factor @ inverse_root
        smallest = 1.5 * boost * smallest - 0.5 * (boost * smallest) ** 3
    # In a nearly flat picture rounding can leave an eigenvalue below zero, which grows without bound. The first guess
    # then stands in: it is rough but bounded, and a step or two later the picture is no longer flat.
    has_settled = factor.abs().amax((1, 2), keepdim=True) < 2
    root, inverse_root = root.where(has_settled, matrices / norms), inverse_root.where(has_settled, identity)
    return root.diagonal(dim1=1, dim2=2).sum(1) * norms.sqrt().flatten(), inverse_root * norms.rsqrt()
