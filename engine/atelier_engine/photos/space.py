"""The coordinates in which a photo is fitted, and the descriptors by which the fit is first compared with it."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.atlas import level_styles
from atelier_engine.faces.draft import DRAFT_BLOCKS
from atelier_engine.faces.generator import Generator, everywhere
from atelier_engine.faces.regions import PARSE_BLOCKS
from atelier_engine.faces.render import Renderer

FOCUS = (0.05, 0.4, 1.0, 0.15)
"""How much each `Part` counts in a fit."""


@dataclass(frozen=True)
class FitSpace:
    """The directions of coarse, medium and fine latents that show most, each in standard deviations of faces."""

    mean_styles: Tensor
    """[S]"""
    basis: Tensor
    """[D, S]"""
    sensitivity: Tensor
    """[D]: how much each coordinate changes the picture, squared. It falls, and sums to 1."""
    projection: Tensor
    """[DESCRIPTORS, C]: the main components of the generator's 32 px features."""
    offset: Tensor

    @classmethod
    def of(cls, tensors: Mapping[str, Tensor], generator: Generator) -> FitSpace:
        latents = tensors["mean"] + F.pad(tensors["latents"], (0, 0, 0, 0, 1, 0))
        styles = level_styles(generator, latents)
        sensitivity = tensors["log_sensitivity"].softmax(0)
        return cls(styles[0], styles[1:] - styles[0], sensitivity, tensors["projection"], tensors["offset"])

    def styles(self, coordinates: Tensor) -> Tensor:
        """[B, D] -> [B, S]"""
        return torch.addmm(self.mean_styles, coordinates, self.basis)

    def draw(self, renderer: Renderer, coordinates: Tensor) -> tuple[Tensor, Tensor]:
        """[B, D] -> the drafts, and their 32 px features."""
        generator, styles = renderer.generator, self.styles(coordinates)
        features = generator.synthesise(styles, PARSE_BLOCKS)
        late = generator.run_blocks(PARSE_BLOCKS, DRAFT_BLOCKS, features, styles, everywhere)
        return renderer.head(late, styles), features

    def describe(self, features: Tensor) -> Tensor:
        """[B, C, 32, 32] -> [B, DESCRIPTORS, 32, 32]"""
        return F.linear(features.permute(0, 2, 3, 1).float(), self.projection, self.offset).permute(0, 3, 1, 2)


def focus_on(parts: Tensor, side: int) -> Tensor:
    """[B, len(Part), H, W] probabilities -> [B, 1, side, side] weights whose mean is 1."""
    weights = torch.stack([share * part for share, part in zip(FOCUS, parts.unbind(1), strict=True)], dim=1)
    weights = F.interpolate(weights.sum(1, keepdim=True), side, mode="bilinear")
    return weights / weights.mean((2, 3), keepdim=True)
