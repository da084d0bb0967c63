"""StyleCLIP's latent optimisation: guided by the atlas, or as its tutorial has it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.clip import SIDE
from atelier_engine.faces.directions import Aim, first_guess
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.options import EditOptions
from atelier_engine.faces.regions import PARENTS
from atelier_engine.faces.render import edited_regions, offset_of, plain_face

ENOUGH = 4.0
LIKENESS = 4.0
STRIDE = 10.0
L2_SCALE = 2.0
MOMENTUM = 0.7


class Step(NamedTuple):
    face: Tensor
    draft: Tensor
    losses: Mapping[str, Tensor]


class Objective:
    """How well a draft grants the wishes and keeps the rest of one face."""

    def __init__(self, kit: Kit, aims: Sequence[Aim], face: Tensor) -> None:
        self._kit = kit
        wanted = {*edited_regions(face), *(aim.wish.region for aim in aims)}
        self._regions = [region for region in PARENTS if region in wanted]
        self._meanings = torch.stack([aim.meaning for aim in aims]).to(face.device)
        self._axes = F.normalize(self._meanings, dim=1)
        self._original = kit.clip.see(kit.renderer.draft(face, edited_regions(face)))[0]

    def __call__(self, face: Tensor, random: torch.Generator) -> Step:
        draft = self._kit.renderer.draft(face, self._regions)
        # A crop that moves from step to step keeps the optimiser from fooling CLIP with fixed patterns.
        side = int(torch.randint(SIDE, draft.shape[2] + 1, (), generator=random))
        top, left = torch.randint(draft.shape[2] - side + 1, (2,), generator=random).tolist()
        seen = self._kit.clip.see(draft[:, :, top : top + side, left : left + side].clamp(-1, 1))[0]
        shown = self._meanings @ (seen - self._kit.atlas.mean_embedding.to(seen.device))
        drift = seen - self._original
        drift = drift - (self._axes @ drift) @ self._axes
        losses = {"prompt": F.softplus(ENOUGH - shown).sum(), "likeness": LIKENESS * drift.square().sum()}
        return Step(face.detach(), draft.detach(), losses)


def rate_at(step: int, steps: int, options: EditOptions) -> float:
    """The tutorial's schedule: a linear rise, then a cosine fall."""
    done = step / steps
    rise = min(1, done / options.ramp_up) if options.ramp_up else 1
    fall = min(1, (1 - done) / options.ramp_down) if options.ramp_down else 1
    return options.learning_rate * rise * (0.5 - 0.5 * math.cos(fall * math.pi))


def optimise_guided(kit: Kit, aims: Sequence[Aim], face: Tensor, steps: int, options: EditOptions) -> Iterator[Step]:
    """Start from the global direction, and descend in the atlas's measure of cost, where Adam would ignore it."""
    place = face.device
    objective = Objective(kit, aims, face)
    random = torch.Generator().manual_seed(options.seed)
    basis = kit.atlas.style_basis.to(place)
    spaces = [aim.space.to(place) for aim in aims]
    moves = torch.stack([first_guess(kit.atlas, aim, face) for aim in aims]).to(place)
    momentum = torch.zeros_like(moves)

    def apply(moves: Tensor) -> Tensor:
        offsets = [offset_of(styles, aim.wish.region) for styles, aim in zip(moves @ basis, aims, strict=True)]
        return sum(offsets, face)

    for step in range(steps):
        with torch.enable_grad():
            result = objective(apply(moves.requires_grad_()), random)
            cost = torch.stack([move @ space.cost @ move for move, space in zip(moves, spaces, strict=True)]).sum()
            losses = {**result.losses, "distance": L2_SCALE * options.l2_lambda * cost}
            (gradient,) = torch.autograd.grad(torch.stack(list(losses.values())).sum(), moves)
        momentum = MOMENTUM * momentum + gradient
        descent = torch.stack([space.steepest(row) for row, space in zip(momentum, spaces, strict=True)])
        moves = moves.detach() - STRIDE * rate_at(step + 1, steps + 1, options) * descent
        yield Step(apply(moves), result.draft, {name: loss.detach() for name, loss in losses.items()})


def optimise_plainly(kit: Kit, face: Tensor, steps: int, options: EditOptions) -> Iterator[Step]:
    """Adam on one latent, through the whole generator, on CLIP's distance to the prompt as it was written."""
    generator = kit.generator
    text = kit.clip.read([options.prompt])[0]
    move = face.new_zeros(1, generator.latent_size, requires_grad=True)
    origin = generator.to_styles(move.detach())
    optimiser = torch.optim.Adam([move])

    def moved() -> Tensor:
        return face + plain_face((generator.to_styles(move) - origin)[0])

    for step in range(steps):
        with torch.enable_grad():
            small = F.interpolate(kit.renderer.picture(moved()).float(), SIDE, mode="area")
            losses = {"prompt": 1 - kit.clip.see(small)[0] @ text, "distance": options.l2_lambda * move.square().sum()}
            optimiser.zero_grad()
            (losses["prompt"] + losses["distance"]).backward()
        optimiser.param_groups[0]["lr"] = rate_at(step, steps, options)
        optimiser.step()
        yield Step(moved().detach(), small.detach(), {name: loss.detach() for name, loss in losses.items()})
