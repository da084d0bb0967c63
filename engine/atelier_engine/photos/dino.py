"""DINOv2 small, run straight from its published tensors. Its features tell hair from skin, clothes and background."""

from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from atelier_engine.device import Device

PATCH, HEADS = 14, 6
READ_LAYERS = (6, 8, 10)
"""Earlier ones take dark clothes for dark hair, and later ones are speckled."""
TRAINED_GRID = 37
PIXEL_MEAN, PIXEL_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Dino:
    """Products run at the device's precision, and the residual stream in float32."""

    def __init__(self, path: Path, device: Device) -> None:
        self.device = device
        self._weights = {}
        for name, tensor in load_file(path).items():
            dtype = device.dtype if ".attention." in name or ".mlp." in name else torch.float32
            self._weights[name.removeprefix("encoder.layer.").removeprefix("embeddings.")] = tensor.to(
                device.place, dtype
            )

    @torch.no_grad()
    def features(self, picture: Tensor) -> Tensor:
        """[1, 3, H, W] in -1..1 -> [patches, 1152], row by row: a unit vector from each layer that is read."""
        weights = self._weights
        mean, deviation = torch.tensor([PIXEL_MEAN, PIXEL_STD], device=picture.device)[:, :, None, None]
        pixels = (picture / 2 + 0.5 - mean) / deviation
        patches = F.conv2d(pixels, *self._pair("patch_embeddings.projection"), stride=PATCH)
        grid, places = patches.shape[2:], weights["position_embeddings"]
        trained = places[:, 1:].mT.unflatten(2, (TRAINED_GRID, TRAINED_GRID))
        patches = patches + F.interpolate(trained, grid, mode="bicubic")
        x = torch.cat([weights["cls_token"] + places[:, :1], patches.flatten(2).mT], dim=1)
        normal, read = self._normalise(x, "0.norm1"), []
        for layer in range(max(READ_LAYERS)):
            query, key, value = (
                self._linear(normal, f"{layer}.attention.attention.{name}").unflatten(2, (HEADS, -1)).transpose(1, 2)
                for name in ("query", "key", "value")
            )
            attended = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
            x = x + weights[f"{layer}.layer_scale1.lambda1"] * self._linear(attended, f"{layer}.attention.output.dense")
            hidden = F.gelu(self._linear(self._normalise(x, f"{layer}.norm2"), f"{layer}.mlp.fc1"))
            x = x + weights[f"{layer}.layer_scale2.lambda1"] * self._linear(hidden, f"{layer}.mlp.fc2")
            normal = self._normalise(x, f"{layer + 1}.norm1")
            if layer + 1 in READ_LAYERS:
                read.append(F.normalize(normal[0, 1:], dim=1))
        return torch.cat(read, dim=1)

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _normalise(self, x: Tensor, name: str) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], *self._pair(name), eps=1e-6)

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return F.linear(x.to(self.device.dtype), *self._pair(name))
