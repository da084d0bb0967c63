"""A small network that stands in for a generator's blocks above 128 px, which cost most of its time.

CLIP sees 224 px, so optimising and training need no more than this 256 px draft. It reads the styles of the
blocks that it replaces, since those set the colours.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.generator import Spread, everywhere

DRAFT_BLOCKS = 6
"""The generator's own blocks, up to 128 px, that run before the head."""
DRAFT_SIDE = 256
WIDTH = 32


@dataclass(frozen=True)
class DraftHead:
    weights: Mapping[str, Tensor]

    def __call__(self, features: Tensor, styles: Tensor, spread: Spread = everywhere) -> Tensor:
        """[B, C, 128, 128] and float32 styles [N, S] -> [B, 3, 256, 256] in about -1..1."""
        weights = self.weights
        late = styles[:, -len(weights["centre"]) :] - weights["centre"]
        code = F.linear(late * weights["scale"], weights["code"])
        gains = (1 + F.linear(code, weights["gains"])).to(features.dtype).split([features.shape[1], WIDTH, WIDTH], 1)

        def convolve(name: str, x: Tensor, gain: Tensor) -> Tensor:
            weight, bias = (weights[f"{name}.{part}"].to(x.dtype) for part in ("weight", "bias"))
            return F.conv2d(x * spread(gain, x.shape[2]), weight, bias, padding=weight.shape[2] // 2)

        x = F.leaky_relu(convolve("narrow", features, gains[0]), 0.2)
        x = F.leaky_relu(convolve("refine", x, gains[1]), 0.2)
        return F.pixel_shuffle(convolve("paint", x, gains[2]), 2).float()
