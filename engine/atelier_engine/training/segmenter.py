"""Teaches the segmenter what hair, bodies and hats are like, from generated faces and their parts."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.kit import Kit
from atelier_engine.faces.render import to_image
from atelier_engine.models.catalogue import DINOV2
from atelier_engine.models.store import ModelStore
from atelier_engine.photos.dino import PATCH, Dino
from atelier_engine.photos.maps import (
    Pixels,
    as_batch,
    as_map,
    blur,
    distance,
    luma,
    mean_of,
    mix,
    places,
    ramp,
    resize,
)
from atelier_engine.photos.segmenter import GRID, SEGMENTER, Segment
from atelier_engine.run import OnProgress, ignore_progress
from atelier_engine.training.progress import counted
from atelier_engine.training.wardrobe import cloth, headwear, shoulders

FACES = 300
SIDE = PATCH * GRID // 2
"""A face's square, as large as it is in the wide frame."""
SURE = 0.7
"""Patches that are less than this of one part teach nothing."""
RIDGE = 1e-3
REAL_HATS = 2
"""They score about half of what the made-up ones do."""


@torch.no_grad()
def train_segmenter(
    kit: Kit, models: ModelStore, *, faces: int = FACES, on_progress: OnProgress = ignore_progress
) -> Path:
    dino, random = Dino(models.path(DINOV2), kit.generator.device), np.random.default_rng(0)
    features, answers = [], []
    for number, latent in enumerate(kit.atlas.adults(0, faces)):
        pixels, shares = _dressed(kit, kit.face_of(0.9 * latent), random)
        shares_by_patch = torch.from_numpy(resize(shares, SIDE // PATCH)).flatten(0, 1)
        is_sure = shares_by_patch.amax(1) > SURE
        features.append(dino.features(as_batch(pixels, dino.device.place)).cpu()[is_sure])
        answers.append(shares_by_patch[is_sure])
        on_progress(counted((number + 1) / faces))
    rows = F.pad(torch.cat(features), (0, 1), value=1.0)
    gram = rows.T @ rows + RIDGE * len(rows) * torch.eye(rows.shape[1])
    weights = torch.linalg.solve(gram, rows.T @ torch.cat(answers))
    weights[:, Segment.HEADWEAR] *= REAL_HATS
    return kit.library.save(SEGMENTER, {"weight": weights[:-1].T, "bias": weights[-1]})


def _dressed(kit: Kit, face: Tensor, random: np.random.Generator) -> tuple[Pixels, Pixels]:
    """A picture as a camera might give it, and each pixel's shares of the segments."""
    pixels: Pixels = as_map(to_image(kit.renderer.picture(face), SIDE)) / 255
    parts = F.interpolate(kit.renderer.parts(face).float().cpu(), SIDE, mode="bilinear")
    background, hair, skin, body = map(as_map, parts[0])
    # The parser takes whatever lies under long hair for hair.
    shades, down = blur(np.sqrt(pixels), 3), places(SIDE)[0]
    unlike = distance(shades, mean_of(shades, hair**4 * (np.abs(down - 0.45) < 0.25)), 1)
    hair = hair * (1 - ramp(down, 0.7, 0.8) * np.maximum(ramp(unlike, 0.06, 0.12), ramp(down, 0.85, 0.9)))
    shares, complexion = as_map(np.dstack([background, hair, skin + body, 0 * hair])), mean_of(pixels, skin)

    for segment, shape, chance in ((Segment.HEADWEAR, headwear, 0.35), (Segment.BODY, shoulders, 0.45)):
        if random.random() < chance:
            cover = blur(shape(SIDE, random), 0.8) * (1 - skin * (segment is Segment.BODY))
            is_bare = segment is Segment.BODY and random.random() < 0.3
            worn = complexion * (0.6 + 0.5 * blur(cover, SIDE / 30)) if is_bare else cloth(cover, random)
            pixels = mix(pixels, worn.clip(0, 1), cover)
            shares = mix(shares, np.eye(len(Segment), dtype=np.float32)[segment], cover)
    pixels = mix(pixels, luma(pixels), float(random.random() < 0.08)) ** random.lognormal(0, 0.25)
    return blur(pixels * as_map(random.lognormal(0, 0.07, (1, 1, 3))), 0.1 + 2 * random.random() ** 4), shares
