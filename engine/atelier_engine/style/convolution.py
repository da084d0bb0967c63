"""3×3 convolutions with zero padding on [H, W, C] tensors, each device's fastest way."""

import math
from typing import Protocol

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.style.workspace import Workspace

# Winograd's F(4, 3), on the points 0, ±1, ±2 and infinity.
WINOGRAD_INPUT = (
    (4, 0, -5, 0, 1, 0),
    (0, -4, -4, 1, 1, 0),
    (0, 4, -4, -1, 1, 0),
    (0, -2, -1, 2, 1, 0),
    (0, 2, -1, -2, 1, 0),
    (0, 4, 0, -5, 0, 1),
)
WINOGRAD_WEIGHT = (
    (1 / 4, 0, 0),
    (-1 / 6, -1 / 6, -1 / 6),
    (-1 / 6, 1 / 6, -1 / 6),
    (1 / 24, 1 / 12, 1 / 6),
    (1 / 24, -1 / 12, 1 / 6),
    (0, 0, 1),
)
WINOGRAD_OUTPUT = ((1, 1, 1, 1, 1, 0), (0, 1, -1, 2, -2, 0), (0, 1, 1, 4, 4, 0), (0, 1, -1, 8, -8, 1))
HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
LEAST_CHANNELS, LEAST_PATCHES = (128, 32) if HAS_AVX512 else (64, 12)
"""Direct convolution gains most from wide vectors. With fewer patches than this, Winograd's larger weights cost more
than the multiplications that they save.
"""
PATCHES_AT_ONCE = 256
"""Enough for efficient products, and few enough to stay in the cache."""


class Convolution(Protocol):
    def __call__(self, x: Tensor, workspace: Workspace, buffer: str) -> Tensor:
        """[H, W, C] to [H, W, K]. The result may live in the workspace, under the name `buffer`."""


def make_convolution(weight: Tensor, bias: Tensor | None, device: Device) -> Convolution:
    """weight: [K, C, 3, 3]. A convolution that has a bias is followed by a ReLU."""
    weight = weight.to(device.place, device.dtype, memory_format=torch.channels_last)
    bias = None if bias is None else bias.to(device.place, device.dtype)
    suits_winograd = not device.is_gpu and device.dtype == torch.float32 and min(weight.shape[:2]) >= LEAST_CHANNELS
    # With AVX2, oneDNN wants another layout for most small shapes, and takes 15 times the convolution to change it.
    is_packed = has_onednn(device) and (HAS_AVX512 or not suits_winograd)
    direct = PackedConvolution(weight, bias) if is_packed else PlainConvolution(weight, bias)
    return WinogradConvolution(weight, bias, direct) if suits_winograd else direct


def has_onednn(device: Device) -> bool:
    if device.is_gpu or not torch.backends.mkldnn.is_available():
        return False
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    return device.dtype == torch.float32 or bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def as_batch(x: Tensor) -> Tensor:
    """View [H, W, C] as the channels-last [1, C, H, W] that PyTorch's operators take."""
    return x[None].permute(0, 3, 1, 2)


def from_batch(x: Tensor) -> Tensor:
    return x[0].permute(1, 2, 0).contiguous()


class PlainConvolution:
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._weight, self._bias = weight, bias

    def __call__(self, x: Tensor, workspace: Workspace, buffer: str) -> Tensor:
        y = from_batch(F.conv2d(as_batch(x), self._weight, self._bias, padding=1))
        return y if self._bias is None else y.relu_()


class PackedConvolution:
    """oneDNN's, with the weights laid out once, the ReLU fused, and the result written into a reused buffer."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._channels, self._bias = len(weight), bias
        typical_input = [1, weight.shape[1], 64, 64]
        self._weight = torch.ops.mkldnn._reorder_convolution_weight(weight, [1, 1], [1, 1], [1, 1], 1, typical_input)

    def __call__(self, x: Tensor, workspace: Workspace, buffer: str) -> Tensor:
        y = workspace.take(buffer, (*x.shape[:2], self._channels)).zero_()
        after = None if self._bias is None else "relu"
        torch.ops.mkldnn._convolution_pointwise_.binary(
            as_batch(y), as_batch(x), self._weight, self._bias, [1, 1], [1, 1], [1, 1], 1, "add", 1.0, after, [], None
        )
        return y


class WinogradConvolution:
    """Each 4×4 patch of the result from 36 products a channel pair, where direct convolution takes 144."""

    def __init__(self, weight: Tensor, bias: Tensor | None, direct: Convolution) -> None:
        self._bias, self._direct = bias, direct
        self._input, transform, self._output = (
            torch.kron(*[torch.tensor(rows, dtype=torch.float32)] * 2)
            for rows in (WINOGRAD_INPUT, WINOGRAD_WEIGHT, WINOGRAD_OUTPUT)
        )
        taps = weight.permute(2, 3, 0, 1).reshape(9, -1)
        self._weight = (transform @ taps).view(36, *weight.shape[:2]).mT  # [36, C, K]

    def __call__(self, x: Tensor, workspace: Workspace, buffer: str) -> Tensor:
        (height, width, channels), results = x.shape, self._weight.shape[2]
        down, across = math.ceil(height / 4), math.ceil(width / 4)
        if down * across < LEAST_PATCHES:
            return self._direct(x, workspace, buffer)
        y = workspace.take(buffer, (height, width, results))
        rows_at_once = math.ceil(down / math.ceil(down * across / PATCHES_AT_ONCE))
        for top in range(0, height, 4 * rows_at_once):
            rows = min(rows_at_once, down - top // 4)
            padded = workspace.take("winograd a", (4 * rows + 2, 4 * across + 2, channels)).zero_()
            source = x[max(top - 1, 0) : top + 4 * rows + 1]
            padded[int(top == 0) :][: len(source), 1 : width + 1] = source
            patches = workspace.take("winograd b", (6, 6, rows, across, channels))
            patches.copy_(padded.unfold(0, 6, 4).unfold(1, 6, 4).permute(3, 4, 0, 1, 2))

            spectra = workspace.take("winograd a", (36, rows * across, channels))
            torch.mm(self._input, patches.view(36, -1), out=spectra.view(36, -1))
            products = torch.bmm(spectra, self._weight, out=workspace.take("winograd b", (36, rows * across, results)))
            blocks = workspace.take("winograd a", (4, 4, rows, across, results))
            torch.mm(self._output, products.view(36, -1), out=blocks.view(16, -1))

            strip = workspace.take("winograd b", (4 * rows, 4 * across, results))
            strip.view(rows, 4, across, 4, results).copy_(blocks.permute(2, 0, 3, 1, 4))
            target = y[top : top + 4 * rows].copy_(strip[: height - top, :width])
            if self._bias is not None:
                target.add_(self._bias).relu_()
        return y
