"""Distils a generator's last blocks into the draft head."""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.draft import DRAFT_BLOCKS, DRAFT_SIDE, WIDTH, DraftHead
from atelier_engine.faces.generator import Generator

CODE_SIZE = 192
LEARNING_RATE = 5e-3
TILES = 8
STEPS_PER_PICTURE = 10


@torch.enable_grad()
def train_draft_head(
    generator: Generator, styles: Tensor, pictures: int, report: Callable[..., None]
) -> dict[str, Tensor]:
    """Learn from `pictures` full renders of the [N, S] `styles`, reporting the share done and the error."""
    random = torch.Generator().manual_seed(0)

    def normal(*shape: int) -> Tensor:
        return torch.randn(shape, generator=random).to(styles.device)

    centre, deviation = styles.mean(0), styles.std(0).clamp_min(1e-8)
    early = generator.channels_before(DRAFT_BLOCKS)

    # A full render is dear, so each tile of it gets late styles of its own. Edits overshoot, so these do too.
    examples = []
    for index in range(pictures):
        chosen = styles[torch.randint(len(styles), (TILES**2,), generator=random)]
        tiles = centre + 1.3 * normal(TILES**2, 1) * (chosen - centre)
        tiles += 0.3 * deviation * normal(TILES**2, 1) * normal(*tiles.shape)
        features = generator.synthesise(chosen[:1], DRAFT_BLOCKS)
        picture = generator.run_blocks(DRAFT_BLOCKS, None, features, tiles, _tile)
        examples.append((features, tiles[:, early:].clone(), F.interpolate(picture.float(), DRAFT_SIDE, mode="area")))
        report(0.4 * index / pictures)

    # Inputs of one size let one learning rate suit every layer.
    sample = torch.cat([features for features, _, _ in examples[:16]]).float()
    feature_scale = sample.square().mean((0, 2, 3), keepdim=True).clamp_min(1e-8).rsqrt() / 4
    fixed = {"centre": centre[early:], "scale": 0.01 / deviation[early:]}
    channels = sample.shape[1]
    shapes = {"narrow": (WIDTH, channels, 1, 1), "refine": (WIDTH, WIDTH, 1, 1), "paint": (12, WIDTH, 3, 3)}
    learned = {f"{name}.weight": normal(*shape) / math.prod(shape[1:]) ** 0.5 for name, shape in shapes.items()}
    learned |= {f"{name}.bias": styles.new_zeros(shape[0]) for name, shape in shapes.items()}
    learned["code"] = 0.1 * normal(CODE_SIZE, len(centre) - early)
    learned["gains"] = styles.new_zeros(channels + 2 * WIDTH, CODE_SIZE)

    def assemble() -> dict[str, Tensor]:
        return fixed | learned | {"narrow.weight": learned["narrow.weight"] * feature_scale}

    steps = pictures * STEPS_PER_PICTURE
    optimiser = torch.optim.Adam([tensor.requires_grad_() for tensor in learned.values()], betas=(0.9, 0.99))
    for step in range(steps):
        features, tiles, target = examples[step % pictures]
        error = F.l1_loss(DraftHead(assemble())(features, tiles, _tile), target)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / 100, 1 - step / steps)
        optimiser.zero_grad()
        error.backward()
        optimiser.step()
        report(0.4 + 0.6 * step / steps, draft=error.item())
    return {name: tensor.detach() for name, tensor in assemble().items()}


def _tile(rows: Tensor, side: int) -> Tensor:
    cells = rows.view(TILES, 1, TILES, 1, -1).expand(-1, side // TILES, -1, side // TILES, -1)
    return cells.reshape(1, side, side, -1).permute(0, 3, 1, 2)
