"""Moving colours between the painting, the photo and the result."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

LUMA = (0.299, 0.587, 0.114)


@dataclass(frozen=True)
class Palette:
    """The mean, [3], and covariance, [3, 3], of a picture's colours, in float64 on the CPU."""

    mean: Tensor
    covariance: Tensor

    @classmethod
    def of(cls, picture: Tensor, weights: Tensor | None) -> Palette:
        """picture: [3, H, W], best small. weights: [1, H, W]."""
        colours = picture.cpu().double().flatten(1)
        shares = torch.ones_like(colours[0]) if weights is None else weights.cpu().double().flatten() + 1e-9
        covariance = torch.cov(colours, correction=0, aweights=shares) + 1e-4 * torch.eye(3)
        return cls(colours @ shares / shares.sum(), covariance)

    @classmethod
    def blend(cls, parts: Sequence[tuple[Palette, float]]) -> Palette:
        mean = torch.stack([part.mean * weight for part, weight in parts]).sum(0)
        return cls(mean, torch.stack([part.covariance * weight for part, weight in parts]).sum(0))

    @property
    def contrast(self) -> float:
        """The standard deviation of a channel."""
        return float(self.covariance.diagonal().mean().sqrt())

    def no_bolder_than(self, other: Palette) -> Palette:
        """The same hues, with most of any contrast beyond the other's taken out."""
        excess = (self.covariance.trace() / other.covariance.trace()).clamp_min(1)
        return Palette(self.mean, self.covariance / excess**0.7)

    def noise(self, shape: Sequence[int], generator: torch.Generator) -> Tensor:
        """[3, H, W] white noise around zero, with the palette's covariance."""
        return _mix(_power(self.covariance, 0.5), torch.randn(3, *shape, generator=generator))


def recolour(picture: Tensor, source: Palette, target: Palette) -> Tensor:
    """Give a picture the target's mean and covariance by the linear map that moves its colours least."""
    root, inverse_root = _power(source.covariance, 0.5), _power(source.covariance, -0.5)
    matrix = inverse_root @ _power(root @ target.covariance @ root, 0.5) @ inverse_root
    offset = (target.mean - matrix @ source.mean).float().to(picture.device)
    return _mix(matrix, picture).add_(offset[:, None, None]).clamp_(0, 1)


def luminance(picture: Tensor) -> Tensor:
    """[3, H, W] to [1, H, W]."""
    return _mix(torch.tensor([LUMA]), picture)


def with_colours_of(photo: Tensor, painted: Tensor) -> Tensor:
    """The painted picture's light and dark in the photo's hues."""
    return photo + (luminance(painted) - luminance(photo))


def _mix(matrix: Tensor, picture: Tensor) -> Tensor:
    return (matrix.float().to(picture.device) @ picture.flatten(1)).view(-1, *picture.shape[1:])


def _power(matrix: Tensor, exponent: float) -> Tensor:
    values, vectors = torch.linalg.eigh(matrix)
    powered: Tensor = vectors * values**exponent @ vectors.T
    return powered
