"""Trains a latent mapper on the optimiser's own objective, one new face a step."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from atelier_engine.errors import EngineError
from atelier_engine.faces.directions import Aim, first_guess, take_aim
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.language import read_prompt
from atelier_engine.faces.mapper import map_face, mapper_entry, new_mapper
from atelier_engine.faces.objective import Objective, Step
from atelier_engine.faces.optimise import NUDGE_COST, few_channels
from atelier_engine.faces.options import EditOptions
from atelier_engine.faces.render import to_image
from atelier_engine.run import OnProgress, Progress, ignore_progress

STEPS = 200
"""With many more, nudged channels crack the skin, too finely for the draft to show."""
SAVE_EVERY = 20
RATE = 0.06
"""The first step's length, as a share of the longest global direction. It falls evenly to nothing."""
NUDGE_RATE, NUDGE_MEMORY = 0.04, 0.15
"""A channel moves when the last several faces agree on it."""
DISTANCE = 0.003
NETWORK_PACE = {"bias": 1.0, "output": 0.5, "hidden": 0.01, "input": 0.01}
FIRST_SEED = 2**63
"""Beyond the seeds that people can ask for, so that no mapper has seen the face it is given."""


@torch.no_grad()
def train_mapper(
    kit: Kit, prompt: str, *, steps: int | None = None, on_progress: OnProgress = ignore_progress
) -> list[Path]:
    """Train and save a mapper for each wish of the prompt. A stopped run goes on where it was."""
    wishes, steps = read_prompt(prompt), steps or STEPS
    if not wishes:
        raise EngineError("Say what the mapper should change, such as “a big smile”.")
    names = [mapper_entry(wish) for wish in wishes]
    paths = []
    for number, (wish, name) in enumerate(zip(wishes, names, strict=True)):
        aim = take_aim(kit, wish)
        weights = kit.library.load(f"{name}-unfinished") or new_mapper(kit.atlas, torch.Generator().manual_seed(0))
        first, pull = int(weights.pop("steps", 0)), weights.pop("pull", torch.zeros_like(weights["nudge"]))
        for done, step in enumerate(_descend(kit, aim, weights, pull, first, steps), start=first + 1):
            if done % SAVE_EVERY == 0 or done == steps:
                kit.library.save(f"{name}-unfinished", weights | {"steps": torch.tensor(done), "pull": pull})
            fraction = (number + done / steps) / len(wishes)
            on_progress(Progress(fraction, step.read_losses, partial(to_image, step.draft)))
        paths.append(kit.library.save(name, {key: tensor.half() for key, tensor in weights.items()}))
    for name in names:
        kit.library.discard(f"{name}-unfinished")
    return paths


def _descend(kit: Kit, aim: Aim, weights: dict[str, Tensor], pull: Tensor, first: int, steps: int) -> Iterator[Step]:
    """Update `weights`, and the nudge's momentum `pull`, in place.

    The networks are taught the cheapest improvement, not the raw gradient.
    """
    atlas = kit.atlas
    for number in range(first, steps):
        face = kit.face_of(EditOptions.truncation * atlas.adults(FIRST_SEED + number, 1)[0])
        objective = Objective(kit, [aim], face)
        with torch.enable_grad():
            learning = {name: tensor.detach().requires_grad_() for name, tensor in weights.items()}
            nudge = learning.pop("nudge")
            move = map_face(atlas, learning, aim, face)
            edited = face + aim.offset(atlas, move, nudge).to(face.device)
            step = objective(edited, torch.Generator().manual_seed(number))
            correction = move - first_guess(atlas, aim, face)
            distance = DISTANCE * (correction @ aim.space.cost @ correction + NUDGE_COST * nudge.square().sum())
            gradient, tug = torch.autograd.grad(step.total.cpu() + distance, [move, nudge], retain_graph=True)
            updates = torch.autograd.grad(move, list(learning.values()), aim.space.steepest(gradient))
        rate = RATE * aim.policy.lengths[1] * (1 - number / steps)
        for name, update in zip(learning, updates, strict=True):
            weights[name] -= rate * NETWORK_PACE[name] * update
        pull.lerp_(tug, NUDGE_MEMORY)
        weights["nudge"] -= NUDGE_RATE * aim.policy.nudge * (1 - number / steps) * few_channels(pull)
        yield step
