"""A linear map from how a photo differs from a guess's picture to how the guess should change.

The network reads shapes well, but is trained to look past the light, and does not see what CLIP sees.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

COLOUR_CELLS, DESCRIPTOR_CELLS = 16, 8


class Correction(NamedTuple):
    axes: Tensor
    """[F, rank]"""
    moves: Tensor
    """[rank, D]"""

    def __call__(self, difference: Tensor) -> Tensor:
        """[B, F] from `summarise` -> [B, D]"""
        return difference @ self.axes @ self.moves


def summarise(pictures: Tensor, descriptors: Tensor, embeddings: Tensor) -> Tensor:
    """[B, F]. It is linear, so it takes differences too."""
    colours, shapes = (
        F.adaptive_avg_pool2d(pictures, COLOUR_CELLS),
        F.adaptive_avg_pool2d(descriptors, DESCRIPTOR_CELLS),
    )
    return torch.cat([colours.flatten(1), shapes.flatten(1), embeddings], dim=1)
