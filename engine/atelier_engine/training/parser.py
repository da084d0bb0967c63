"""Teaches a linear probe to find hair, face, body and background in a generator's features, with no labels.

A generator's features cluster by what they show. Each cluster is named after the place in an aligned portrait
where it is commonest, several clusterings vote, and the probe is regressed on the votes.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.generator import Generator
from atelier_engine.faces.parser import Parser
from atelier_engine.faces.regions import MASK_SIDE, PARSE_BLOCKS, Part, coordinates

CLUSTER_COUNTS = (18, 20, 22, 24, 28, 32, 40, 48)
CLUSTERED_PIXELS = 30_000
SHARPNESS = 10.0
"""Turns regressed shares of the vote into logits."""
DOUBTFUL = 0.15
"""The weight of a guess that what lies under long hair is hair too. Real clothes outvote it from other faces."""


def train_parser(generator: Generator, styles: Tensor) -> dict[str, Tensor]:
    """`styles` is [N, S]; 200 faces are enough."""
    random = torch.Generator().manual_seed(0)
    fine = torch.cat([generator.synthesise(batch, PARSE_BLOCKS + 1).permute(0, 2, 3, 1) for batch in styles.split(4)])
    fine = fine.flatten(0, 2)
    chosen = torch.randperm(len(fine), generator=random)[:CLUSTERED_PIXELS].to(fine.device)
    sample = fine[chosen].float()
    centre, deviation = sample.mean(0), sample.std(0).clamp_min(1e-6)
    sample = F.normalize((sample - centre) / deviation, dim=1)
    likelihoods = _typical_places(fine.device)[chosen % MASK_SIDE**2]

    votes = torch.zeros(len(fine), len(Part), device=fine.device)
    for count, start in zip(CLUSTER_COUNTS, sample.split(max(CLUSTER_COUNTS)), strict=False):
        centroids = start[:count]
        for _ in range(20):
            members = F.one_hot((sample @ centroids.T).argmax(1), count).float()
            centroids = F.normalize(members.T @ sample, dim=1)
        names = (members.T @ likelihoods).argmax(1)
        centroids = centroids / deviation
        nearest = ((fine @ centroids.T.to(fine.dtype)).float() - centroids @ centre).argmax(1)
        votes += F.one_hot(names[nearest], len(Part)) / len(CLUSTER_COUNTS)

    shares = votes.view(-1, MASK_SIDE, MASK_SIDE, len(Part)).permute(0, 3, 1, 2).clone()
    near_head = shares[:, :, :44, 9:-9]  # dark hair clusters with dark clothes
    near_head[:, Part.HAIR] += near_head[:, Part.BODY]
    near_head[:, Part.BODY] = 0

    features = torch.cat([generator.synthesise(batch, PARSE_BLOCKS) for batch in styles.split(4)])
    shares = Parser(_regress(features, shares, torch.ones_like(shares[:, 0]))).parts(features)
    doubt = _under_long_hair(shares[:, Part.HAIR]) * shares[:, Part.BODY]
    shares[:, Part.HAIR] += doubt
    shares[:, Part.BODY] -= doubt
    return _regress(features, shares, 1 - (1 - DOUBTFUL) * doubt)


def _regress(features: Tensor, shares: Tensor, trust: Tensor) -> dict[str, Tensor]:
    """From [N, C, 32, 32] features to [N, len(Part), 64, 64] shares, with a [N, 64, 64] weight for each."""
    rows = F.pad(features.permute(0, 2, 3, 1).flatten(0, 2).float(), (0, 1), value=1.0)
    targets = F.pixel_unshuffle(shares, 2).permute(0, 2, 3, 1).flatten(0, 2)
    weighted = rows.T * F.avg_pool2d(trust, 2).flatten()
    gram = weighted @ rows
    probe = SHARPNESS * torch.linalg.solve(gram + 1e-3 * gram.diag().diag(), weighted @ targets)
    return {"weight": probe[:-1].T, "bias": probe[-1]}


def _under_long_hair(hair: Tensor) -> Tensor:
    """[N, 64, 64] shares -> the places beside the neck, below hair that reaches the jaw."""
    across, down = coordinates(hair.device)
    at_jaw = F.max_pool1d(hair[:, 38:46].mean(1, keepdim=True), 13, 1, 6)
    return (at_jaw > 0.5) & (across > 0.1) & (down > 0.6)


def _typical_places(place: torch.device) -> Tensor:
    """[64 * 64, len(Part)]: for each part, an even distribution over pixels that nearly always show it."""
    across, down = coordinates(place)
    places = {
        Part.BACKGROUND: ((across > 0.42) & (down < 0.6)) | ((across > 0.33) & (down < 0.1)),
        Part.HAIR: ((torch.hypot(across / 0.31, (down - 0.42) / 0.36) - 1).abs() < 0.08) & (down < 0.33),
        Part.FACE: torch.hypot(across / 0.21, (down - 0.58) / 0.31) < 1,
        Part.BODY: (down > 0.95) & (across < 0.36),
    }
    return F.normalize(torch.stack([places[part].flatten() for part in Part], dim=1).float(), p=1, dim=0)
