"""Running VGG over a picture of any size, tile by tile."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.style.layers import Layer
from atelier_engine.style.resample import Shape
from atelier_engine.style.statistics import Moments, sum_moments
from atelier_engine.style.tiles import Tile, cut
from atelier_engine.style.vgg import Activations, Vgg
from atelier_engine.style.workspace import Workspace


@dataclass(frozen=True)
class Network:
    """VGG as one job uses it."""

    vgg: Vgg
    workspace: Workspace
    after_tile: Callable[[], None]
    """Reports progress, and may raise to cancel."""


class Scan:
    """The tiles of one size of picture, and how much each cell of each layer counts."""

    def __init__(self, network: Network, shape: Shape, deepest: Layer) -> None:
        self._network, self._deepest = network, deepest
        self.shape = shape
        self.tiles = cut(*shape, deepest, network.workspace.tile_pixels)

    def passes(self, picture: Tensor) -> Iterator[tuple[Tile, Activations]]:
        for tile in self.tiles:
            yield tile, self._network.vgg.forward(tile.crop(picture), self._deepest, self._network.workspace)
            if len(self.tiles) > 1:
                self._network.after_tile()

    def add_moments(self, totals: dict[Layer, Moments], region: Region, tile: Tile, activations: Activations) -> None:
        for layer, total in region.totals.items():
            share = sum_moments(
                activations.features[layer], region.weights(tile, layer), total, self._network.workspace
            )
            totals[layer] = totals[layer] + share if layer in totals else share


class Region:
    """A weight for every cell of some layers: from a map of the picture's size, or 1 everywhere."""

    def __init__(self, shape: Shape, layers: Collection[Layer], weights: Tensor | None, workspace: Workspace) -> None:
        """weights: [1, H, W], at least 0."""
        self._device = workspace.device
        self._maps: dict[Layer, Tensor] = {}
        self.totals: dict[Layer, Tensor | int] = {}
        for layer in layers:
            if weights is None:
                self.totals[layer] = (shape[0] // layer.stride) * (shape[1] // layer.stride)
            else:
                # The floor keeps the statistics defined where a region is too small to own a cell.
                pooled = F.avg_pool2d(weights, layer.stride).clamp_min(1e-9)
                self._maps[layer] = pooled[0, :, :, None].to(self._device.dtype)
                self.totals[layer] = self._maps[layer].sum(dtype=torch.float32)

    def weights(self, tile: Tile, layer: Layer) -> Tensor | None:
        """[h, w, 1] for the tile's feature map, zero in its margin. None stands for all ones."""
        cells = tile.cells(layer)
        weights = self._maps[layer][cells] if self._maps else None
        if tile.own == tile.seen:
            return weights
        height, width = (span.stop - span.start for span in cells)
        owned = torch.zeros(height, width, 1, dtype=self._device.dtype, device=self._device.place)
        owned[tile.own_cells(layer)] = 1
        return owned if weights is None else owned.mul_(weights)


def survey(
    network: Network,
    picture: Tensor,
    weights: Tensor | None,
    moments_at: Collection[Layer],
    features_at: Collection[Layer] = (),
) -> tuple[dict[Layer, Moments], dict[Layer, Tensor]]:
    """A [3, H, W] picture's weighted moments at some layers, and its whole feature maps at others."""
    moments: dict[Layer, Moments] = {}
    features: dict[Layer, Tensor] = {}
    if not moments_at and not features_at:
        return moments, features
    _, height, width = picture.shape
    scan = Scan(network, (height, width), max([*moments_at, *features_at]))
    region = Region(scan.shape, moments_at, weights, network.workspace)
    for tile, activations in scan.passes(picture):
        scan.add_moments(moments, region, tile, activations)
        for layer in features_at:
            part, own = activations.features[layer], tile.own_cells(layer)
            if layer not in features:
                features[layer] = part.new_empty(height // layer.stride, width // layer.stride, part.shape[2])
            features[layer][tile.cells(layer)][own] = part[own]
    return moments, features
