"""StyleCLIP's latent mapper: coarse, medium and fine networks that each move their own level's latent.

Here they only correct the global direction, which already does most of the work. That is why they train in minutes.
"""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.atlas import Atlas
from atelier_engine.faces.directions import Aim, first_guess
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.language import EMPHASIS, Wish
from atelier_engine.faces.library import entry
from atelier_engine.faces.render import edited_regions, styles_in

WIDTH = 64
ENOUGH, LONGEST = 0.7, 1.25
"""A face that gets less than this share of its goal is sent further, up to so many times as far."""


def mapper_entry(wish: Wish) -> str:
    return entry("mappers", f"{EMPHASIS.sub('', str(wish))} in {wish.region.name}")


def new_mapper(atlas: Atlas, random: torch.Generator) -> dict[str, Tensor]:
    """The three networks lie along each tensor's first axis. Untrained, they give the global direction.

    `nudge` moves single style channels, by the same amount for every face.
    """
    _, levels, latent_size = atlas.basis.shape
    return {
        "input": torch.randn(levels, latent_size, WIDTH, generator=random),
        "hidden": torch.randn(levels, WIDTH, WIDTH, generator=random) * 1.5 / WIDTH,
        "output": torch.zeros(levels, WIDTH, latent_size),
        "bias": torch.zeros(levels, 1, latent_size),
        "nudge": torch.zeros_like(atlas.style_deviation),
    }


def map_face(atlas: Atlas, weights: Mapping[str, Tensor], aim: Aim, face: Tensor) -> Tensor:
    """The [D] move for a face."""
    axes = atlas.basis.flatten(1)
    latents = (atlas.locate(styles_in(face, aim.wish.region)) @ axes).view_as(weights["bias"])
    hidden = F.leaky_relu(F.normalize(latents, dim=2) @ weights["input"], 0.2)
    corrections = F.leaky_relu(hidden @ weights["hidden"], 0.2) @ weights["output"] + weights["bias"]
    return first_guess(atlas, aim, face) + F.normalize(axes, dim=1) @ corrections.flatten()


def apply_mapper(kit: Kit, weights: Mapping[str, Tensor], aim: Aim, face: Tensor) -> Tensor:
    """The edited face. Some faces resist a change, so CLIP looks once at how much of it shows."""
    move = map_face(kit.atlas, weights, aim, face)
    offset = aim.offset(kit.atlas, move, weights["nudge"]).to(face.device)
    draft = kit.renderer.draft(face + offset, edited_regions(face + offset))
    shown = (kit.clip.see_one(draft.clamp(-1, 1)).cpu() - kit.atlas.mean_embedding) @ aim.meaning
    return face + offset * float(ENOUGH * aim.goal / shown.clamp(ENOUGH * aim.goal / LONGEST, ENOUGH * aim.goal))
