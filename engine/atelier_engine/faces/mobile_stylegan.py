"""MobileStyleGAN at 1024 px, arranged for speed: maps are channels-last, so each 1×1 convolution is one product."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.faces.generator import Generator, StyleLayer

MAPPING_LAYERS = 8
UPSAMPLING_BLOCKS = 7
SLOPE = 0.2


class Convolution(NamedTuple):
    depthwise: Tensor
    mix: Tensor
    """[in, out]"""
    bias: Tensor
    noise: Tensor


class MobileStyleGan(Generator):
    name = "mobilestylegan"

    def __init__(self, path: Path, device: Device) -> None:
        self.device = device
        weights = load_file(path)
        self._mapping = [
            (weights[f"mapping.{n}.weight"].to(device.place), weights[f"mapping.{n}.bias"].to(device.place))
            for n in range(MAPPING_LAYERS)
        ]
        _sort_channels_by_band(weights)

        # Each modulation with its scale, 1 / sqrt(fan-in). That of `up` is the half that the Haar sums leave out.
        named = [[("stem", 4, (512 * 9) ** -0.5)]]
        for block in range(UPSAMPLING_BLOCKS):
            side = 4 * 2**block
            convolutions = [f"blocks.{block}.conv1", f"blocks.{block}.conv2"]
            scaled = [(name, 2 * side, weights[f"{name}.depthwise"].numel() ** -0.5) for name in convolutions]
            named.append([(f"blocks.{block}.up", side, 0.5), *scaled])
        named.append([("to_bands", 512, 0.5 * weights["to_bands.weight"].shape[1] ** -0.5)])
        self.blocks = [
            [StyleLayer(len(weights[f"{name}.modulation.bias"]), side) for name, side, _ in block] for block in named
        ]
        self._affine = [
            torch.cat([weights[f"{name}.modulation.{part}"] * scale for block in named for name, _, scale in block]).to(
                device.place
            )
            for part in ("weight", "bias")
        ]

        def get(name: str) -> Tensor:
            return weights[name].to(device.place, device.dtype)

        def get_mix(name: str) -> Tensor:
            return get(f"{name}.weight").flatten(1).T.contiguous()

        self._constant = get("constant")
        self._stem = get_mix("stem"), get("stem.bias") + get("stem.noise").view(16, 1)
        self._convolutions = [
            [
                Convolution(get(f"{n}.depthwise"), get_mix(n), get(f"{n}.bias"), get(f"{n}.noise").view(-1, 1))
                for n, _, _ in block[1:]
            ]
            for block in named[1:-1]
        ]
        # The last transform is linear, so it folds into the weights: four pixels come out in place of four bands.
        bands = torch.cat([weights["to_bands.weight"].flatten(1).T, weights["to_bands.bias"][None] / 2])
        pixels = InverseHaar.apply(bands[:, :, None, None]).flatten(1).to(device.place, device.dtype)
        self._to_pixels = pixels[:-1], pixels[-1]

    def to_w(self, z: Tensor) -> Tensor:
        x = z * torch.rsqrt(z.square().mean(1, keepdim=True) + 1e-8)
        for weight, bias in self._mapping:
            x = F.leaky_relu(F.linear(x, weight, bias), SLOPE) * math.sqrt(2)
        return x

    def to_styles(self, w: Tensor) -> Tensor:
        return F.linear(w, *self._affine)

    def run_block(self, index: int, x: Tensor | None, styles: Sequence[Tensor]) -> Tensor:
        if x is None:
            mix, offset = self._stem
            patches = F.unfold(self._constant * styles[0], 3, padding=1).mT  # [B, 16, 9C]
            return _as_maps(F.leaky_relu(patches @ mix + offset, SLOPE), 4)
        if index > UPSAMPLING_BLOCKS:
            return F.pixel_shuffle(_as_maps(_mix(x, styles[0], *self._to_pixels), x.shape[2]), 2)
        maps: Tensor = InverseHaar.apply(x * styles[0])
        for layer, style in zip(self._convolutions[index - 1], styles[1:], strict=True):
            # A style that is the same everywhere commutes with the depthwise convolution; a map nearly does.
            maps = F.conv2d(maps, layer.depthwise, padding=1, groups=maps.shape[1])
            rows = _mix(maps, style, layer.mix, layer.bias).add_(layer.noise)
            maps = _as_maps(F.leaky_relu_(rows, SLOPE), maps.shape[2])
        return maps


def _mix(x: Tensor, style: Tensor, mix: Tensor, bias: Tensor) -> Tensor:
    """Modulate [B, C, H, W] and convolve it 1×1, to [B, H * W, out]."""
    if style.shape[2] == 1 and x.shape[2] * x.shape[3] > mix.shape[1]:  # the weights are fewer than the pixels
        return torch.baddbmm(bias, x.flatten(2).mT, style[:, :, 0] * mix)
    return torch.baddbmm(bias, (x * style).flatten(2).mT, mix.expand(len(x), -1, -1))


def _as_maps(rows: Tensor, side: int) -> Tensor:
    return rows.view(len(rows), side, side, -1).permute(0, 3, 1, 2)


class InverseHaar(torch.autograd.Function):
    """[B, 4C, H, W], band by band -> twice the [B, C, 2H, 2W] that the bands encode, channels-last."""

    @staticmethod
    def forward(ctx: Any, bands: Tensor) -> Tensor:
        batch, channels, height, width = bands.shape
        pixels = bands.new_empty(batch, height, 2, width, 2, channels // 4)
        _butterflies(bands.permute(0, 2, 3, 1).unflatten(3, (2, 2, -1)), pixels.transpose(2, 3))
        return pixels.view(batch, 2 * height, 2 * width, -1).permute(0, 3, 1, 2)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        batch, channels, height, width = gradient.shape
        bands = gradient.new_empty(batch, height // 2, width // 2, 2, 2, channels)
        pixels = gradient.permute(0, 2, 3, 1).unflatten(2, (-1, 2)).unflatten(1, (-1, 2))
        _butterflies(pixels.transpose(2, 3), bands)
        return bands.flatten(3).permute(0, 3, 1, 2)


def _butterflies(cells: Tensor, out: Tensor) -> None:
    """The 2×2 Hadamard transform of [B, H, W, 2, 2, C], which is its own transpose."""
    upper, lower = cells.unbind(3)
    for row, half in enumerate((upper + lower, upper - lower)):
        left, right = half.unbind(3)
        torch.add(left, right, out=out[:, :, :, row, 0])
        torch.sub(left, right, out=out[:, :, :, row, 1])


def _sort_channels_by_band(weights: dict[str, Tensor]) -> None:
    """The published order is all low bands, then three high bands for each channel. Whole bands are contiguous."""
    producers = ["stem", *(f"blocks.{block}.conv2" for block in range(UPSAMPLING_BLOCKS - 1))]
    layers = [*producers, *(f"blocks.{block}.up.modulation" for block in range(UPSAMPLING_BLOCKS)), "to_bands"]
    for name in (f"{layer}.{part}" for layer in layers for part in ("weight", "bias")):
        low, high = weights[name].tensor_split([len(weights[name]) // 4])
        weights[name] = torch.cat([low, high[1::3], high[0::3], high[2::3]])
