"""A linear map of a generator's faces, regressed on thousands of them as CLIP saw them.

Its coordinates are whitened: one unit is one standard deviation of natural faces, in any direction. They span
separate latents for the coarse, medium and fine blocks. The atlas knows what each coordinate does to CLIP's
embedding and what it costs in likeness, so the best direction for any text is one linear solve. It stays on the CPU.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.generator import Generator
from atelier_engine.faces.language import Trait
from atelier_engine.faces.policy import Policy

LEVEL_BLOCKS = (0, 2, 4)
"""The first block of the coarse (4 and 8 px), medium (16 and 32 px) and fine (the rest) levels."""
FIRST_NUDGED_BLOCK = 2
"""Single channels of the blocks before this one bend the head out of shape."""
KEPT_SPACES = 8
"""Each is 5 MB."""
ADULT_BELOW = -0.3
"""In standard deviations along the direction in which faces look like children."""


def level_styles(generator: Generator, latents: Tensor) -> Tensor:
    """[B, 3, latent_size], a latent for each level -> [B, S]."""
    styles = generator.to_styles(latents.flatten(0, 1)).unflatten(0, (-1, len(LEVEL_BLOCKS)))
    bounds = pairwise([*(generator.channels_before(block) for block in LEVEL_BLOCKS), styles.shape[2]])
    return torch.cat([styles[:, level, start:end] for level, (start, end) in enumerate(bounds)], dim=1)


@dataclass(frozen=True)
class Space:
    """The moves that an edit may make."""

    cost: Tensor
    """[D, D]: a move m costs m @ cost @ m."""
    ease: Tensor
    """[D, D]: turns a gradient into the move that gains most for its cost and leaves the held traits alone."""

    def steepest(self, gradient: Tensor) -> Tensor:
        """[D] -> the best move of cost 1."""
        return self.ease @ gradient / self.slope(gradient)

    def slope(self, gradient: Tensor) -> Tensor:
        """What that move gains."""
        return (gradient @ self.ease @ gradient).clamp_min(1e-20).sqrt()

    def retreat(self, position: Tensor, share: float) -> Tensor:
        """The move that takes [D] coordinates part of the way to the average face, as far as that is cheap."""
        return -share * self.ease @ position

    def advance(self, gradient: Tensor, gain: Tensor, lengths: tuple[float, float]) -> Tensor:
        """The cheapest move that gains so much along a gradient, within bounds on its length."""
        return (gain / self.slope(gradient)).clamp(*lengths) * self.steepest(gradient)

    def to(self, place: torch.device) -> Space:
        return Space(self.cost.to(place), self.ease.to(place))


class Atlas:
    def __init__(self, tensors: Mapping[str, Tensor], generator: Generator) -> None:
        self._tensors = tensors
        self._generator = generator
        self._spaces: dict[tuple[Policy, frozenset[Trait]], Space] = {}
        self._placed: dict[torch.device, tuple[Tensor, Tensor]] = {}
        self.mean_latent = tensors["mean_latent"]
        self.mean_embedding = tensors["mean_embedding"]
        self.basis = tensors["basis"]
        """[D, 3, latent_size]"""
        self.to_clip = tensors["to_clip"]
        """[D, 512]: what each coordinate adds to CLIP's embedding."""

    @cached_property
    def style_basis(self) -> Tensor:
        """[D, S]"""
        place = self._generator.device.place
        styles = level_styles(self._generator, F.pad(self.basis, (0, 0, 0, 0, 0, 1)).to(place)).cpu()
        return styles[:-1] - styles[-1]

    @cached_property
    def style_deviation(self) -> Tensor:
        return self.style_basis.square().sum(0).sqrt().clamp_min(1e-12)

    def styles_of(self, move: Tensor, policy: Policy, nudge: Tensor | None = None) -> Tensor:
        """A [D] move, and an [S] nudge of single channels in standard deviations -> [S], on the move's device."""
        if move.device not in self._placed:
            self._placed[move.device] = self.style_basis.to(move.device), self.style_deviation.to(move.device)
        basis, deviation = self._placed[move.device]
        nudged = 0 if nudge is None else self._within(nudge * deviation, FIRST_NUDGED_BLOCK, None)
        return self._within(move @ basis + nudged, *policy.blocks)

    def locate(self, styles: Tensor) -> Tensor:
        """[S] -> the [D] coordinates that come closest."""
        factor, mean_styles = self._locator
        projection = self.style_basis @ ((styles.cpu() - mean_styles) / self.style_deviation.square())
        return torch.cholesky_solve(projection[:, None], factor)[:, 0]

    def coordinates_of(self, latents: Tensor) -> Tensor:
        """[N, latent_size] latents, less the mean -> [N, D]."""
        return latents @ self.basis.sum(1).T / self.basis.square().sum((1, 2))

    def gradient_of(self, meaning: Tensor) -> Tensor:
        """A [512] direction of CLIP's space -> what each coordinate adds to it, in standard deviations."""
        return self.to_clip @ meaning / self.deviation_of(meaning)

    def deviation_of(self, meaning: Tensor) -> float:
        return float((meaning @ self._tensors["clip_covariance"] @ meaning).clamp_min(1e-12).sqrt())

    def correlation(self, meanings: Tensor, meaning: Tensor) -> Tensor:
        """[N, 512] and [512] -> [N], over natural faces."""
        return F.cosine_similarity(meanings @ self.to_clip.T, self.to_clip @ meaning, dim=1)

    def adults(self, seed: int, count: int) -> Tensor:
        """[count, latent_size]: the seed's first latents that look adult, less the mean."""
        random = torch.Generator().manual_seed(seed)
        z = torch.randn(max(3 * count, 40), self._generator.latent_size, generator=random)
        latents = self._generator.to_w(z.to(self._generator.device.place)).cpu() - self.mean_latent
        childishness = (latents @ self._tensors["childishness"]).clamp_min(ADULT_BELOW)
        return latents[childishness.argsort(stable=True)[:count]]  # the adults tie, and so keep their order

    def space(self, policy: Policy, free: frozenset[Trait]) -> Space:
        held = policy.held - free
        if (policy, held) not in self._spaces:
            if len(self._spaces) >= KEPT_SPACES:
                self._spaces.clear()
            cost = torch.eye(len(self.basis))
            for name, weight in policy.costs.items():
                cost += weight * self._tensors[f"cost.{name}"]
            ease = torch.cholesky_inverse(torch.linalg.cholesky(cost))
            if held:
                traits = torch.cat([self.trait(trait) for trait in sorted(held)])
                moves = traits @ ease
                ease -= moves.T @ torch.linalg.solve(moves @ traits.T, moves)
            self._spaces[policy, held] = Space(cost, ease)
        return self._spaces[policy, held]

    def trait(self, trait: Trait) -> Tensor:
        """[N, D]: unit gradients of the measures of a trait."""
        return self._tensors[f"trait.{trait.name.lower()}"]

    def _within(self, styles: Tensor, first_block: int, end_block: int | None) -> Tensor:
        first, end = map(self._generator.channels_before, (first_block, end_block))
        return F.pad(styles[first:end], (first, len(styles) - end))

    @cached_property
    def _locator(self) -> tuple[Tensor, Tensor]:
        scaled = self.style_basis / self.style_deviation
        gram = scaled @ scaled.T + 1e-2 * torch.eye(len(scaled))
        mean_styles = self._generator.to_styles(self.mean_latent[None].to(self._generator.device.place))[0].cpu()
        return torch.linalg.cholesky(gram), mean_styles
