"""Draws many faces and records what CLIP and the parser see in each: the evidence behind the atlas."""

import math
from collections.abc import Callable, Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.atlas import LEVEL_BLOCKS, level_styles
from atelier_engine.faces.clip import Clip
from atelier_engine.faces.draft import DRAFT_BLOCKS
from atelier_engine.faces.generator import everywhere
from atelier_engine.faces.regions import PARSE_BLOCKS, Part
from atelier_engine.faces.render import Renderer

TRUNCATION = 0.95
OWN_SHARE = 0.25
"""Of each level's variance. Levels that differ a little show which of them causes what."""
KEPT_SHARE = 0.7
CLIP_BATCH = 25


def sample_latents(renderer: Renderer, mean_latent: Tensor, count: int, seed: int) -> Tensor:
    """[count, 3, latent_size], less the mean."""
    generator, levels = renderer.generator, len(LEVEL_BLOCKS)
    z = torch.randn(count * (levels + 1), generator.latent_size, generator=torch.Generator().manual_seed(seed))
    latents = (generator.to_w(z.to(generator.device.place)).cpu() - mean_latent).view(count, levels + 1, -1)
    return TRUNCATION * (math.sqrt(1 - OWN_SHARE) * latents[:, :1] + math.sqrt(OWN_SHARE) * latents[:, 1:])


def without_children(latents: Tensor, earlier: Mapping[str, Tensor], child: Tensor) -> Tensor:
    """A third of random faces are children, whom Atelier does not edit. An earlier survey predicts which."""
    known, scores = earlier["latents"].flatten(1), earlier["embeddings"] @ child
    kernel = known @ known.T
    duals = torch.linalg.solve(kernel + 0.25 * kernel.diag().mean() * torch.eye(len(known)), scores - scores.mean())
    predicted = latents.flatten(1) @ (known.T @ duals)
    return latents[predicted < predicted.quantile(KEPT_SHARE)]


def survey(
    renderer: Renderer, clip: Clip, mean_latent: Tensor, latents: Tensor, report: Callable[[float], None]
) -> dict[str, Tensor]:
    generator = renderer.generator
    styles = level_styles(generator, (latents + mean_latent).to(generator.device.place))
    embeddings, thumbnails, parts = [], [], []
    for number, batch in enumerate(styles.split(CLIP_BATCH)):
        drafts = []
        for few in batch.split(CLIP_BATCH if generator.device.is_gpu else 1):  # one face at a time stays in cache
            shapes = generator.synthesise(few, PARSE_BLOCKS)
            parts.append(F.avg_pool2d(renderer.parser.parts(shapes), 2).half())
            features = generator.run_blocks(PARSE_BLOCKS, DRAFT_BLOCKS, shapes, few, everywhere)
            drafts.append(renderer.head(features, few).clamp(-1, 1))
        embeddings.append(clip.see(torch.cat(drafts)))
        thumbnails.append(F.avg_pool2d(torch.cat(drafts), 4).half())
        report(number * CLIP_BATCH / len(styles))
    seen = {"embeddings": embeddings, "thumbnails": thumbnails, "parts": parts}
    return {"latents": latents} | {name: torch.cat(rows).cpu() for name, rows in seen.items()}


def probe_features(
    renderer: Renderer, mean_latent: Tensor, basis: Tensor, latents: Tensor, report: Callable[[float], None]
) -> dict[str, Tensor]:
    """How much each pair of coordinates disturbs the 32 px features, inside the face and outside: [D, D] each.

    A regression misses changes that differ from face to face. The gradients of random projections do not.
    """
    generator, random = renderer.generator, torch.Generator().manual_seed(0)
    place = generator.device.place
    deviation = None
    gradients: dict[str, list[Tensor]] = {"inside": [], "outside": []}
    for number, batch in enumerate(latents.split(8)):
        with torch.enable_grad():
            moved = (0.7 * batch + mean_latent).to(place).requires_grad_()
            features = generator.synthesise(level_styles(generator, moved), PARSE_BLOCKS)
        if deviation is None:
            deviation = features.detach().float().std((0, 2, 3), keepdim=True).clamp_min(1e-6)
        face = F.avg_pool2d(renderer.parser.parts(features)[:, Part.FACE, None], 2)
        noise = torch.randn(features.shape, generator=random).to(place) / deviation
        for rows, mask in zip(gradients.values(), (face, 1 - face), strict=True):
            (gradient,) = torch.autograd.grad(features, moved, (noise * mask).to(features.dtype), retain_graph=True)
            rows.append(gradient.cpu().flatten(1) @ basis.flatten(1).T)
        report(number * 8 / len(latents))
    return {name: torch.cat(rows).T @ torch.cat(rows) for name, rows in gradients.items()}
