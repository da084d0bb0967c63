"""3×3 convolutions with zero padding on [H, W, C] tensors, each device's fastest way."""

from typing import Protocol

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.style.workspace import Workspace


class Convolution(Protocol):
    def __call__(self, x: Tensor, workspace: Workspace, buffer: str) -> Tensor:
        """[H, W, C] to [H, W, K]. The result may live in the workspace, under the name `buffer`."""


def make_convolution(weight: Tensor, bias: Tensor | None, device: Device) -> Convolution:
    """weight: [K, C, 3, 3]. A convolution that has a bias is followed by a ReLU."""
    weight = weight.to(device.place, device.dtype, memory_format=torch.channels_last)
    bias = None if bias is None else bias.to(device.place, device.dtype)
    if not has_onednn(device):
        return PlainConvolution(weight, bias)
    return PackedConvolution(weight, bias)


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
