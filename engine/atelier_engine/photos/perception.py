"""VGG16's first three blocks, whose features tell a drawn eye from a smear of the same colour."""

from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors import safe_open
from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.style.vgg import IMAGENET_DEVIATION, IMAGENET_MEAN

BLOCKS = ((0, 2), (5, 7), (10, 12, 14))
"""The convolutions up to relu1_2, relu2_2 and relu3_3, by their places in the published network."""


class Perception:
    def __init__(self, weights_file: Path, device: Device) -> None:
        self._dtype = device.dtype
        self._mean, self._deviation = torch.tensor([IMAGENET_MEAN, IMAGENET_DEVIATION]).to(device.place)[
            ..., None, None
        ]
        with safe_open(weights_file, "pt") as file:

            def get(place: int) -> tuple[Tensor, Tensor]:
                weight, bias = (file.get_tensor(f"features.{place}.{part}") for part in ("weight", "bias"))
                weight = weight.to(device.place, device.dtype, copy=True, memory_format=torch.channels_last)
                return weight, bias.to(device.place, device.dtype, copy=True)

            self._blocks = [[get(place) for place in block] for block in BLOCKS]

    def __call__(self, pictures: Tensor) -> list[Tensor]:
        """[B, 3, H, W] in -1..1 -> maps at a half and a quarter of that size, each pixel of about unit length."""
        x = ((pictures / 2 + 0.5 - self._mean) / self._deviation).to(self._dtype, memory_format=torch.channels_last)
        maps = []
        for number, block in enumerate(self._blocks):
            x = F.max_pool2d(x, 2) if number else x
            for weight, bias in block:
                x = F.relu_(F.conv2d(x, weight, bias, padding=1))
            maps.append(x)
        return [x.float() * (x.float().square().sum(1, keepdim=True) + 1).rsqrt() for x in maps[1:]]
