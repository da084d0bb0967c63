"""StyleGAN2 (Karras et al., 2020; config-f) in plain PyTorch, from a checkpoint in rosinality's layout.

Styles scale the input maps and not the weights. That is the same sum, and lets a style vary over the picture.
"""

import hashlib
import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.errors import ModelError
from atelier_engine.faces.checkpoint import read_weights
from atelier_engine.faces.generator import Generator, StyleLayer

MAPPING_RATE = 0.01
EPSILON = 1e-8
SMALLEST_SIDE = 64


class Convolution(NamedTuple):
    weight: Tensor
    """[out, in, k, k]"""
    energy: Tensor
    """[out, in, 1, 1] in float32: the squared weights, summed over the kernel."""
    bias: Tensor
    noise: Tensor


class Block(NamedTuple):
    convolutions: Sequence[Convolution]
    rgb_weight: Tensor
    rgb_bias: Tensor


def load_stylegan2(path: Path, device: Device) -> StyleGan2:
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            weights = read_weights(file)
    except Exception as error:  # unpickling meets a foreign file with errors of nearly every type
        raise ModelError(
            f"Could not read {path} as a StyleGAN2 checkpoint: it must be a rosinality .pt file of weights with g_ema."
        ) from error
    return StyleGan2(weights, device, f"stylegan2-{digest[:12]}")


class StyleGan2(Generator):
    def __init__(self, weights: Mapping[str, Tensor], device: Device, name: str = "stylegan2") -> None:
        """`weights` is a `g_ema` state dict, whose shapes give the size, the widths and the mapping's depth."""
        self.name = name
        self.device = device
        try:
            self._read(weights)
        except KeyError as error:
            raise ModelError(f"That checkpoint is not a rosinality StyleGAN2: its g_ema lacks {error}.") from error
        if (side := self.blocks[-1][-1].side) < SMALLEST_SIDE:
            raise ModelError(f"That StyleGAN2 draws {side} px pictures, and editing needs {SMALLEST_SIDE} px or more.")

    def _read(self, weights: Mapping[str, Tensor]) -> None:
        place, dtype = self.device.place, self.device.dtype

        def get(name: str) -> Tensor:
            return weights[name].detach().to(place, torch.float32)

        def equalised(name: str) -> Tensor:
            """Weights are stored at unit variance, and scaled by their fan-in when used."""
            weight = get(name).squeeze(0)
            return weight / math.sqrt(weight[0].numel())

        def convolution(name: str, number: int) -> Convolution:
            weight = equalised(f"{name}.conv.weight")
            # Early checkpoints store no noise, and any fixed noise serves.
            side = 4 * 2 ** ((number + 1) // 2)
            spare = torch.randn(1, 1, side, side, generator=torch.Generator().manual_seed(number))
            noise = weights.get(f"noises.noise_{number}", spare).to(place) * get(f"{name}.noise.weight")
            bias = get(f"{name}.activate.bias").view(-1, 1, 1)
            return Convolution(
                weight.to(dtype), weight.square().sum((2, 3), keepdim=True), bias.to(dtype), noise.to(dtype)
            )

        self._constant = get("input.input").to(dtype)
        self._mapping = [
            (equalised(f"style.{n}.weight") * MAPPING_RATE, get(f"style.{n}.bias") * MAPPING_RATE)
            for n in itertools.takewhile(lambda n: f"style.{n}.weight" in weights, itertools.count(1))
        ]
        self.latent_size = weights["style.1.weight"].shape[1]

        names = [["conv1", "to_rgb1"]]
        for n in itertools.takewhile(lambda n: f"to_rgbs.{n}.bias" in weights, itertools.count()):
            names.append([f"convs.{2 * n}", f"convs.{2 * n + 1}", f"to_rgbs.{n}"])
        numbers = itertools.count()
        self._blocks = [
            Block(
                [convolution(name, next(numbers)) for name in convolutions],
                equalised(f"{to_rgb}.conv.weight").to(dtype),
                get(f"{to_rgb}.bias").flatten().to(dtype),
            )
            for *convolutions, to_rgb in names
        ]
        self.blocks = [
            [
                # The first modulation of a block comes before its upsampling.
                StyleLayer(len(weights[f"{name}.conv.modulation.bias"]), 2 ** (index + (1 if index and not n else 2)))
                for n, name in enumerate(block)
            ]
            for index, block in enumerate(names)
        ]
        modulations = [f"{name}.conv.modulation" for block in names for name in block]
        self._style_weight = torch.cat([equalised(f"{name}.weight") for name in modulations])
        self._style_bias = torch.cat([get(f"{name}.bias") for name in modulations])
        taps = torch.tensor([1, 3, 3, 1], device=place, dtype=dtype) / 4  # each sums to 2, to make up for the zeros
        self._smoothing = torch.outer(taps, taps)

    def to_w(self, z: Tensor) -> Tensor:
        x = z * torch.rsqrt(z.square().mean(1, keepdim=True) + EPSILON)
        for weight, bias in self._mapping:
            x = _activate(F.linear(x, weight, bias))
        return x

    def to_styles(self, w: Tensor) -> Tensor:
        return F.linear(w, self._style_weight, self._style_bias)

    def run_block(self, index: int, x: Tensor | None, styles: Sequence[Tensor]) -> Tensor:
        block = self._blocks[index]
        maps = self._constant if x is None else x[:, :-3]
        for layer, style in zip(block.convolutions, styles[:-1], strict=True):
            maps = self._convolve(layer, maps, style)
        rgb = F.conv2d(maps * styles[-1], block.rgb_weight, block.rgb_bias)
        if x is not None:
            rgb = rgb + F.conv_transpose2d(x[:, -3:], self._smoothing.expand(3, 1, 4, 4), stride=2, padding=1, groups=3)
        return rgb if block is self._blocks[-1] else torch.cat([maps, rgb], dim=1)

    def _convolve(self, layer: Convolution, maps: Tensor, style: Tensor) -> Tensor:
        """[B, in, H, W] -> [B, out] maps at the size of the layer's noise, which is H or 2H."""
        maps = (maps * style).contiguous(memory_format=torch.channels_last)
        demodulation = torch.rsqrt(F.conv2d(style.float().square(), layer.energy) + EPSILON).to(maps.dtype)
        if layer.noise.shape[2] == maps.shape[2]:
            maps = F.conv2d(maps, layer.weight, padding=1)
        else:
            maps = F.conv_transpose2d(maps, layer.weight.transpose(0, 1), stride=2)  # 2H + 1 wide
            maps = F.conv2d(maps, self._smoothing.expand(maps.shape[1], 1, 4, 4), padding=1, groups=maps.shape[1])
            if style.shape[2] > 1:
                demodulation = F.interpolate(demodulation, scale_factor=2, mode="bilinear")
        return _activate(torch.addcmul(layer.bias, maps, demodulation).add_(layer.noise))


def _activate(x: Tensor) -> Tensor:
    return F.leaky_relu(x, 0.2) * math.sqrt(2)
