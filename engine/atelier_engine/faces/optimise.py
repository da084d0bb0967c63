"""StyleCLIP's latent optimisation: guided by the atlas, or as its tutorial has it."""

import math
from collections.abc import Iterator, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.clip import SIDE
from atelier_engine.faces.directions import Aim, first_guess
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.objective import Objective, Step
from atelier_engine.faces.options import EditOptions
from atelier_engine.faces.render import plain_face

GUIDED_STEPS, TUTORIAL_STEPS = 12, 150
TRIAL_LENGTHS = (1.0, 0.7, 1.35)
"""Multiples of the global direction to start from. Glasses appear all at once, so no gradient leads to them."""
MOMENTUM = 0.7
NUDGE_COST = 0.02


def count_steps(options: EditOptions) -> int:
    return options.steps or (GUIDED_STEPS if options.guided else TUTORIAL_STEPS)


def rate_at(step: int, steps: int, options: EditOptions) -> float:
    """The tutorial's schedule: a linear rise, then a cosine fall."""
    done = step / steps
    rise = min(1, done / options.ramp_up) if options.ramp_up else 1
    fall = min(1, (1 - done) / options.ramp_down) if options.ramp_down else 1
    return options.learning_rate * rise * (0.5 - 0.5 * math.cos(fall * math.pi))


def few_channels(gradient: Tensor) -> Tensor:
    """A unit step along [..., S] that favours the channels which matter most."""
    return F.normalize(gradient * gradient.abs(), dim=-1, eps=1e-30)


def optimise_guided(
    kit: Kit, aims: Sequence[Aim], face: Tensor, options: EditOptions, *, keep_person: bool = True
) -> Iterator[Step]:
    """Start from the global direction, and descend by the atlas's measure of cost, which Adam would ignore.

    The first of the steps that it yields is that direction.
    """
    place, steps = face.device, count_steps(options)
    objective = Objective(kit, aims, face, keep_person=keep_person)
    random = torch.Generator().manual_seed(options.seed)
    spaces = [aim.space.to(place) for aim in aims]
    strides, paces = face.new_tensor([[aim.policy.stride, aim.policy.nudge] for aim in aims]).split(1, 1)

    def apply(moves: Tensor, nudges: Tensor) -> Tensor:
        return sum((aim.offset(kit.atlas, *rows) for aim, *rows in zip(aims, moves, nudges, strict=True)), face)

    guess = torch.stack([first_guess(kit.atlas, aim, face) for aim in aims]).to(place)
    nudges = face.new_zeros(len(aims), face.shape[1])
    totals: list[Tensor] = []
    for length in TRIAL_LENGTHS:
        trial = objective(apply(length * guess, nudges))
        if not totals:
            yield trial
        totals.append(trial.total)
    moves = start = guess * TRIAL_LENGTHS[int(torch.stack(totals).argmin())]

    push, pull, steepest_slopes = torch.zeros_like(moves), torch.zeros_like(nudges), torch.zeros_like(strides)
    for step in range(steps):
        with torch.enable_grad():
            moves, nudges = moves.detach().requires_grad_(), nudges.detach().requires_grad_()
            result = objective(apply(moves, nudges), random)
            costs = [row @ space.cost @ row for row, space in zip(moves - start, spaces, strict=True)]
            distance = options.l2_lambda * (torch.stack(costs).sum() + NUDGE_COST * nudges.square().sum())
            gradients = torch.autograd.grad(result.total + distance, [moves, nudges])
        push, pull = MOMENTUM * push + gradients[0], MOMENTUM * pull + gradients[1]
        # Measured against the steepest slope so far, steps shrink once the wish is granted.
        slopes = torch.stack([space.slope(row) for row, space in zip(push, spaces, strict=True)])[:, None]
        steepest_slopes = torch.maximum(steepest_slopes, slopes)
        rate = rate_at(step + 1, steps + 1, options) * slopes / steepest_slopes
        descent = torch.stack([space.steepest(row) for row, space in zip(push, spaces, strict=True)])
        moves = moves.detach() - rate * strides * descent
        nudges = nudges.detach() - rate * paces * few_channels(pull)
        yield Step(apply(moves, nudges), result.draft, {**result.losses, "distance": distance})


def optimise_plainly(kit: Kit, face: Tensor, options: EditOptions) -> Iterator[Step]:
    """Adam on one latent, through the whole generator, on CLIP's distance to the prompt as it was written."""
    generator, steps = kit.generator, count_steps(options)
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
        yield Step(moved().detach(), small.detach(), losses)
