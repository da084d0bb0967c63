"""The encoder's network: a small U-Net that reads a roughly aligned face."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from atelier_engine.faces.regions import Part

INPUT_SIDE = 128
COORDINATES = 512
DESCRIPTORS = 48
DESCRIPTOR_SIDE = 32
DRIFT_UNIT = 0.05


class Reading(NamedTuple):
    coordinates: Tensor
    """[B, COORDINATES]: the face, in standard deviations of natural faces."""
    drift: Tensor
    """[B, 4]: how far the picture is from being aligned. See `drift_matrices`."""
    descriptors: Tensor
    """[B, DESCRIPTORS, 32, 32]: what the generator's features would be at each place."""
    parts: Tensor
    """[B, len(Part), 64, 64] logits."""


def drift_matrices(drift: Tensor) -> Tensor:
    """[B, 4] -> [B, 2, 3] similarities from a picture's places to the aligned face's, both in -1..1."""
    stretch, turn, across, down = (DRIFT_UNIT * drift).unbind(1)
    return torch.stack([1 + stretch, -turn, across, turn, 1 + stretch, down], dim=1).view(-1, 2, 3)


class Layer(nn.Module):
    """A normalised 3×3 convolution. Its weight is kept as a matrix, which is what Muon optimises."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.matrix = nn.Parameter(torch.randn(outputs, 9 * inputs) / (9 * inputs) ** 0.5)
        self.norm = nn.BatchNorm2d(outputs)
        self._stride = stride

    def forward(self, x: Tensor) -> Tensor:
        weight = self.matrix.unflatten(1, (3, 3, -1)).permute(0, 3, 1, 2)
        y = F.silu(self.norm(F.conv2d(x, weight, stride=self._stride, padding=1)))
        return x + y if x.shape == y.shape else y


def _stage(inputs: int, outputs: int, depth: int, stride: int = 2) -> nn.Sequential:
    return nn.Sequential(Layer(inputs, outputs, stride), *(Layer(outputs, outputs) for _ in range(depth - 1)))


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = _stage(8, 32, 2)
        self.down = nn.ModuleList([_stage(32, 64, 3), _stage(64, 128, 4), _stage(128, 160, 3)])
        self.up = nn.ModuleList([_stage(160 + 128, 96, 2, stride=1), _stage(96 + 64, 96, 3, stride=1)])
        self.summary = Layer(160, 128, stride=2)
        self.whole = nn.Linear(128 * 16, COORDINATES + 4)
        self.local = nn.Conv2d(96, DESCRIPTORS + 4 * len(Part), 1)

    def forward(self, pictures: Tensor) -> Reading:
        """`pictures` is [B, 3, 128, 128] in -1..1."""
        # Contrast against the surroundings looks alike under any light, and an aligned face's parts keep their places.
        detail = pictures - F.interpolate(F.avg_pool2d(pictures, 16), INPUT_SIDE, mode="bilinear")
        detail = detail / (detail.std((1, 2, 3), keepdim=True) + 0.02) / 2
        steps = torch.linspace(-1, 1, INPUT_SIDE, device=pictures.device)
        places = torch.stack(torch.meshgrid(steps, steps, indexing="ij")).expand(len(pictures), -1, -1, -1)
        x = self.stem(torch.cat([pictures, detail, places], dim=1).contiguous(memory_format=torch.channels_last))
        skips = []
        for stage in self.down:
            skips.append(x := stage(x))
        coordinates, drift = self.whole(self.summary(skips.pop()).flatten(1)).float().split([COORDINATES, 4], dim=1)
        for stage in self.up:
            x = stage(torch.cat([F.interpolate(x, scale_factor=2.0).to(x.dtype), skips.pop()], dim=1))
        descriptors, parts = self.local(x).float().split([DESCRIPTORS, 4 * len(Part)], dim=1)
        return Reading(coordinates, drift, descriptors, F.pixel_shuffle(parts, 2))
