"""VGG16's convolutions, forward and backward, without autograd."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.style.convolution import Convolution, as_batch, make_convolution
from atelier_engine.style.layers import LAYER_NAMED, LAYERS, Layer
from atelier_engine.style.workspace import Workspace

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)
POOLING = ([2, 2], [2, 2], [0, 0], [1, 1], False)  # kernel, stride, padding, dilation, round up


@dataclass(frozen=True)
class Activations:
    """One forward pass, valid until the workspace's next."""

    features: dict[Layer, Tensor]
    """[H / stride, W / stride, C] for each layer."""
    winners: dict[Layer, Tensor]
    """Which cell each pooling took, by the layer that follows it."""


class Vgg:
    def __init__(self, weights_file: Path, device: Device) -> None:
        self._mean = torch.tensor(IMAGENET_MEAN, device=device.place).view(3, 1, 1)
        self._deviation = torch.tensor(IMAGENET_DEVIATION, device=device.place).view(3, 1, 1)
        self._weights_file, self._device = weights_file, device
        self._forward: dict[Layer, Convolution] = {}
        self._backward: dict[Layer, Convolution] = {}
        self._load(LAYER_NAMED["relu5_1"])  # the two after it are seldom asked for

    def _load(self, deepest: Layer) -> None:
        with safe_open(self._weights_file, "pt") as weights:
            for layer in LAYERS[len(self._backward) : deepest.depth + 1]:
                weight, bias = (weights.get_tensor(f"{layer.key}.{part}") for part in ("weight", "bias"))
                self._forward[layer] = make_convolution(weight, bias, self._device)
                # The gradient of a convolution is a convolution with the flipped, transposed weights.
                self._backward[layer] = make_convolution(weight.transpose(0, 1).flip(2, 3), None, self._device)

    def forward(self, picture: Tensor, deepest: Layer, workspace: Workspace) -> Activations:
        """picture: [3, H, W] in 0..1."""
        if deepest not in self._backward:
            self._load(deepest)
        x = workspace.take("input", (*picture.shape[1:], 3))
        x.copy_(((picture - self._mean) / self._deviation).permute(1, 2, 0))
        found = Activations({}, {})
        for layer in LAYERS[: deepest.depth + 1]:
            if layer.follows_pooling:
                shape = (x.shape[0] // 2, x.shape[1] // 2, x.shape[2])
                pooled = workspace.take("pooled", shape)
                found.winners[layer] = as_batch(workspace.take(f"{layer.name} winners", shape, torch.int64))
                torch.ops.aten.max_pool2d_with_indices.out(
                    as_batch(x), *POOLING, out=as_batch(pooled), indices=found.winners[layer]
                )
                x = pooled
            x = found.features[layer] = self._forward[layer](x, workspace, layer.name)
        return found

    def backward(
        self, activations: Activations, add_gradient: Callable[[Layer, Tensor, Tensor], None], workspace: Workspace
    ) -> Tensor:
        """The gradient with respect to the picture, [3, H, W]. It overwrites the activations.

        `add_gradient(layer, features, gradient)` adds the loss's own gradient at that layer, in place.
        """
        deepest = max(activations.features)
        gradient = workspace.take("gradient", activations.features[deepest].shape).zero_()
        for layer in LAYERS[deepest.depth :: -1]:
            features = activations.features[layer]
            add_gradient(layer, features, gradient)
            torch.ops.aten.threshold_backward.grad_input(gradient, features, 0, grad_input=features)
            gradient = self._backward[layer](features, workspace, "pooled" if layer.follows_pooling else "gradient")
            if layer.follows_pooling:
                before = activations.features[LAYERS[layer.depth - 1]]
                spread = workspace.take("gradient", before.shape)
                torch.ops.aten.max_pool2d_with_indices_backward.grad_input(
                    as_batch(gradient),
                    as_batch(before),
                    *POOLING,
                    activations.winners[layer],
                    grad_input=as_batch(spread),
                )
                gradient = spread
        return gradient.permute(2, 0, 1).to(torch.float32, memory_format=torch.contiguous_format) / self._deviation
