"""Regresses the atlas on a survey."""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.clip import Clip
from atelier_engine.faces.directions import contrast
from atelier_engine.faces.language import Trait
from atelier_engine.faces.regions import Part
from atelier_engine.training.survey import OWN_SHARE

COORDINATES = 768
RIDGE = 1300
"""Weighs most on the latent's minor axes, which change the picture least."""
FRAMES = ("{}", "a photo of {}", "a close-up portrait photo of {}", "a cropped photo of {}")

CHILD = ("a child", "a kid"), ("an adult", "a grown-up person")
TRAIT_PHRASES = {
    Trait.SEX: (("a man",), ("a woman",)),
    Trait.AGE: (
        ("an old person", "an elderly man", "an elderly woman"),
        ("a young person", "a young man", "a young woman"),
    ),
    Trait.SMILE: (("a smiling face", "a happy person"), ("a serious face", "an unsmiling person")),
    Trait.GLASSES: (("a person wearing glasses",), ("a person",)),
    Trait.BEARD: (("a man with a beard", "a bearded face"), ("a man", "a face")),
    Trait.SUNGLASSES: (("a person wearing dark sunglasses",), ("a person wearing clear eyeglasses",)),
}


def phrase_contrast(clip: Clip, towards: tuple[str, ...], away: tuple[str, ...]) -> Tensor:
    return contrast(clip, *([frame.format(text) for text in texts for frame in FRAMES] for texts in (towards, away)))


def find_axes(latents: Tensor) -> dict[str, Tensor]:
    """The principal axes of the survey's three-level latents, from [N, latent_size] plain ones."""
    variances, axes = torch.linalg.eigh(latents.T.cov())
    variances, axes = variances.flip(0).clamp_min(1e-6 * variances.max()), axes.flip(1)
    mixtures = F.normalize(torch.tensor([[1.0, 1, 1], [1, 0, -1], [1, -2, 1]]), dim=1)
    shares = 0.9 * torch.tensor([3 - 2 * OWN_SHARE, OWN_SHARE, OWN_SHARE])
    spreads, order = (shares[:, None] * variances).flatten().sort(descending=True)
    basis = torch.kron(mixtures, axes.T.contiguous())[order] * spreads.sqrt()[:, None]
    return {
        "mean_latent": latents.mean(0),
        "basis": basis[:COORDINATES].unflatten(1, (len(mixtures), -1)),
        "penalty": RIDGE * variances.mean() / spreads[:COORDINATES],
    }


def fit_atlas(
    clip: Clip, axes: Mapping[str, Tensor], seen: Mapping[str, Tensor], disturbances: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    basis = axes["basis"]
    to_coordinates = basis.flatten(1).T / basis.square().sum((1, 2))
    coordinates = seen["latents"].flatten(1) @ to_coordinates
    centred = coordinates - coordinates.mean(0)
    projector: Tensor = torch.linalg.solve(centred.T @ centred + axes["penalty"].diag(), centred.T)

    def regress(measures: Tensor) -> Tensor:
        return projector @ (measures - measures.mean(0)).flatten(1)

    to_clip = regress(seen["embeddings"])
    traits = {trait: (to_clip @ phrase_contrast(clip, *texts))[None] for trait, texts in TRAIT_PHRASES.items()}
    # CLIP sees a hint of glasses on some kinds of face and not on others, so only its verdict is kept.
    glasses = seen["embeddings"] @ phrase_contrast(clip, *TRAIT_PHRASES[Trait.GLASSES])
    traits[Trait.GLASSES] = regress(_upper_cluster(glasses)[:, None]).T
    child = to_clip @ phrase_contrast(clip, *CHILD)
    traits[Trait.AGE] = torch.cat([traits[Trait.AGE], child[None]])
    traits[Trait.SKIN] = regress(seen["thumbnails"][:, :, 32:44, 20:44].mean((2, 3))).T  # cheeks and nose
    hair = F.interpolate(seen["parts"][:, Part.HAIR, None], seen["thumbnails"].shape[2])
    traits[Trait.HAIR_COLOUR] = regress((seen["thumbnails"] * hair).sum((2, 3)) / (hair.sum((2, 3)) + 1)).T
    traits[Trait.POSE] = regress(_pose(seen["parts"][:, Part.FACE])).T

    pixels = regress(seen["thumbnails"])
    inner = pixels.view(-1, *seen["thumbnails"].shape[1:])[:, :, 22:54, 18:46]
    effects = {
        "meaning": to_clip,
        "pixels": pixels,
        "outline": regress(F.avg_pool2d(seen["parts"], 2)),
        "features": (inner - F.avg_pool2d(inner, 7, 1, 3, count_include_pad=False)).flatten(1),
    }
    costs = {name: effect @ effect.T for name, effect in effects.items()} | dict(disturbances)

    childishness = (to_coordinates @ child).view_as(basis[0]).sum(0)
    deviation = (basis.sum(1) @ childishness).norm() / (3 * 0.9 * (3 - 2 * OWN_SHARE)) ** 0.5
    return {
        "mean_latent": axes["mean_latent"],
        "mean_embedding": seen["embeddings"].mean(0) - coordinates.mean(0) @ to_clip,
        "childishness": childishness / deviation,
        "basis": basis.half(),
        "to_clip": to_clip.half(),
        "clip_covariance": seen["embeddings"].T.cov(),
        **{f"cost.{name}": (cost / cost.trace().clamp_min(1e-20)).half() for name, cost in costs.items()},
        **{f"trait.{trait.name.lower()}": F.normalize(rows, dim=1) for trait, rows in traits.items()},
    }


def _upper_cluster(scores: Tensor) -> Tensor:
    """[N] -> 1 for the higher of two clusters, and 0 for the lower."""
    is_high = scores > scores.mean()
    for _ in range(10):
        is_high = scores > (scores[is_high].mean() + scores[~is_high].mean()) / 2
    return is_high.float()


def _pose(faces: Tensor) -> Tensor:
    """[N, side, side] masks -> [N, 2]. The eyes are aligned, so the face's bulk moves against a turn or a nod."""
    steps = torch.linspace(0.5, -0.5, faces.shape[1])
    moments = torch.stack([faces.sum(1) @ steps, faces.sum(2) @ steps], dim=1)
    return moments / faces.sum((1, 2)).clamp_min(1e-3)[:, None]
