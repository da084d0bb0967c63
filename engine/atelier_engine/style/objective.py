"""The loss that a picture is optimised for, at several viewing sizes at once, and its gradient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from atelier_engine.style.distances import Distance, Slope
from atelier_engine.style.layers import Layer
from atelier_engine.style.resample import Resampler, Shape
from atelier_engine.style.scan import Network, Region, Scan
from atelier_engine.style.statistics import Moments
from atelier_engine.style.tiles import Tile

LOSS_NAMES = ("style", "content", "roughness")
OVERFLOW_WEIGHT = 10
"""On the mean square by which pixels leave 0..1. The network only sees them clamped, so this brings them back."""


@dataclass(frozen=True)
class Goal:
    """What the picture should be like when it is seen at one size."""

    shape: Shape
    style_layers: Sequence[Layer]
    distance: Distance
    style_region: Tensor | None
    """[1, H, W], how much each pixel counts in the statistics."""
    content: Mapping[Layer, Tensor]
    """The photo's features."""
    content_weights: Mapping[Layer, float]
    content_emphasis: Tensor | None
    """[1, H, W], a factor on the content weight."""
    anchor: tuple[Tensor, Tensor] | None
    """Pixels to stay near, [3, H, W], and the weight of each, [1, H, W]. Their error counts as content."""
    roughness_weight: float


class Objective:
    """The sum of its goals' losses, for a picture of the first goal's size."""

    def __init__(self, network: Network, goals: Sequence[Goal]) -> None:
        place = network.workspace.device.place
        self._views = [(Resampler(goals[0].shape, goal.shape, place), View(network, goal)) for goal in goals]

    @property
    def tile_passes(self) -> int:
        """How often one call reports a finished tile."""
        return sum(2 * len(view.scan.tiles) for _, view in self._views if len(view.scan.tiles) > 1)

    def __call__(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        """The losses in LOSS_NAMES' order, and the gradient of their sum and of the overflow penalty.

        The gradient is multiplied by the picture's number of values, so that its scale is the same at any size.
        """
        clamped = picture.clamp(0, 1)
        losses, gradient = picture.new_zeros(len(LOSS_NAMES)), torch.zeros_like(picture)
        for resampler, view in self._views:
            seen = resampler(clamped)
            if seen is clamped:
                losses += view.add_gradient(seen, gradient)
            else:
                part = torch.zeros_like(seen)
                losses += view.add_gradient(seen, part)
                resampler.add_transposed(part, gradient)
        overflow = clamped.neg_().add_(picture)
        gradient.masked_fill_(overflow != 0, 0).mul_(picture.numel())
        return losses, gradient.add_(overflow, alpha=2 * OVERFLOW_WEIGHT)


class View:
    """One goal's loss. A tiled picture is scanned twice: for its statistics, and then for the gradient."""

    def __init__(self, network: Network, goal: Goal) -> None:
        self._network, self._goal = network, goal
        self.scan = Scan(network, goal.shape, max([*goal.style_layers, *goal.content]))
        self._style_region = Region(goal.shape, goal.style_layers, goal.style_region, network.workspace)
        self._content_region = Region(goal.shape, goal.content, goal.content_emphasis, network.workspace)

    def add_gradient(self, picture: Tensor, total: Tensor) -> Tensor:
        """Add the gradient at this [3, H, W] picture to `total`, and return the losses."""
        moments: dict[Layer, Moments] = {}
        for tile, activations in self.scan.passes(picture):
            self.scan.add_moments(moments, self._style_region, tile, activations)
        style_loss, slopes = self._goal.distance(moments)
        maps = {layer: self._affine_map(layer, slope, moments[layer].mean) for layer, slope in slopes.items()}
        content_loss = picture.new_zeros(())
        second_passes = self.scan.passes(picture) if len(self.scan.tiles) > 1 else [(tile, activations)]
        for tile, activations in second_passes:
            at_layer = partial(self._add_layer_gradient, tile, maps, content_loss)
            tile.crop(total).add_(self._network.vgg.backward(activations, at_layer, self._network.workspace))
        if self._goal.anchor is not None:
            target, weights = self._goal.anchor
            error = picture - target
            total.addcmul_(error, weights, value=2 / error.numel())
            content_loss += error.square_().mul_(weights).mean()
        return torch.stack([style_loss, content_loss, add_roughness(picture, self._goal.roughness_weight, total)])

    def _affine_map(self, layer: Layer, slope: Slope, mean: Tensor) -> tuple[Tensor, Tensor]:
        """The matrix and bias that take a cell's features to their gradient, at the network's precision."""
        dtype, scale = self._network.workspace.device.dtype, 2 / self._style_region.totals[layer]
        matrix = (slope.matrix * scale).to(dtype)
        # The bias comes from the rounded matrix, so that the rounding does not shift the mean.
        return matrix, (slope.offset * scale - mean @ matrix.float()).to(dtype)

    def _add_layer_gradient(
        self,
        tile: Tile,
        maps: Mapping[Layer, tuple[Tensor, Tensor]],
        content_loss: Tensor,
        layer: Layer,
        features: Tensor,
        gradient: Tensor,
    ) -> None:
        workspace = self._network.workspace
        if layer in maps:
            matrix, bias = maps[layer]
            weights = self._style_region.weights(tile, layer)
            if weights is None:
                gradient.flatten(0, 1).addmm_(features.flatten(0, 1), matrix).add_(bias)
            else:
                part = workspace.take("scratch", features.shape)
                torch.addmm(bias, features.flatten(0, 1), matrix, out=part.flatten(0, 1))
                gradient.addcmul_(part, weights)
        if layer in self._goal.content:
            target = self._goal.content[layer]
            scale = self._goal.content_weights[layer] / target.numel()
            error = torch.sub(features, target[tile.cells(layer)], out=workspace.take("scratch", features.shape))
            weights = self._content_region.weights(tile, layer)
            weighted = error if weights is None else error * weights
            gradient.add_(weighted, alpha=2 * scale)
            content_loss.add_(error.mul_(weighted).sum(2).sum(dtype=torch.float32), alpha=scale)


def add_roughness(picture: Tensor, weight: float, total: Tensor) -> Tensor:
    """The weighted mean square difference between neighbours. Its gradient is added to `total`."""
    loss = picture.new_zeros(())
    for axis in (1, 2):
        difference = picture.diff(dim=axis)
        scale, length = weight / difference.numel(), difference.shape[axis]
        loss.add_(difference.flatten() @ difference.flatten(), alpha=scale)
        total.narrow(axis, 1, length).add_(difference, alpha=2 * scale)
        total.narrow(axis, 0, length).sub_(difference, alpha=2 * scale)
    return loss
