"""Learns the encoder's correction, by regression on families of faces that differ about as much as a guess errs."""

import torch
from torch import Tensor

from atelier_engine.faces.kit import Kit
from atelier_engine.photos.correction import COLOUR_CELLS, DESCRIPTOR_CELLS, Correction, summarise
from atelier_engine.photos.network import DESCRIPTORS, INPUT_SIDE
from atelier_engine.photos.space import FitSpace, focus_on

FAMILY = 8
DEVIATION = 0.8
WELL_READ = 8e-4
"""The network finds the coordinates whose sensitivity is above this, so a family shares them."""
COLOURS, SHAPES, EMBEDDING = 1.0, 0.03, 0.75
RIDGE, CAUTION = 50.0, 6e-4
RANK = 170
"""As much as keeps the encoder's file under 10 MB."""


class Families:
    def __init__(self, kit: Kit, space: FitSpace) -> None:
        self._kit, self._space = kit, space
        self._errors = (1 + space.sensitivity / WELL_READ).rsqrt()
        self._gram = torch.diag(torch.full_like(self._errors, RIDGE))
        self._effects = self._errors.new_zeros(())
        self._focus = self._errors.new_zeros(1, 1, INPUT_SIDE, INPUT_SIDE)

    def observe(self) -> Tensor:
        """Draw one family, and return its pictures."""
        kit, errors = self._kit, self._errors
        shared, moves = (DEVIATION * torch.randn(FAMILY + 1, len(errors), device=errors.device)).split([1, FAMILY])
        pictures, features = self._space.draw(kit.renderer, shared * (1 - errors**2).sqrt() + moves * errors)
        seen = summarise(pictures.clamp(-1, 1), self._space.describe(features), kit.clip.see(pictures))
        moves = moves - moves.mean(0)
        self._gram += moves.T @ moves
        self._effects = self._effects + moves.T @ seen
        self._focus += focus_on(kit.renderer.parser.parts(features), INPUT_SIDE).sum(0)
        return pictures

    def finish(self) -> Correction:
        """A damped Gauss-Newton step, with the mean Jacobian in place of the face's own."""
        focus = self._focus / self._focus.mean()
        weights = summarise(
            COLOURS / COLOUR_CELLS**2 * focus.expand(1, 3, -1, -1),
            SHAPES / DESCRIPTOR_CELLS**2 * focus.expand(1, DESCRIPTORS, -1, -1),
            torch.full_like(self._kit.atlas.mean_embedding[None], EMBEDDING, device=focus.device),
        ).sqrt()
        jacobian = torch.linalg.solve(self._gram, self._effects) * weights
        moves, gains, axes = torch.linalg.svd(jacobian, full_matrices=False)
        moves = (moves * gains / (gains**2 + CAUTION)).T * self._errors
        return Correction((axes * weights)[:RANK].T, moves[:RANK])
