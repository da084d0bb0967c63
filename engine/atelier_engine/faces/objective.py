"""What the optimiser and the mappers minimise."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.clip import SIDE
from atelier_engine.faces.colours import tints
from atelier_engine.faces.directions import Aim, meaning_of
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.language import MAKEUP, Trait, Wish
from atelier_engine.faces.regions import FINE_SIDE, MASK_SIDE, PARENTS, Region, coordinates
from atelier_engine.faces.render import edited_regions

COSINE_UNIT = 0.03
"""Roughly how much natural faces differ along any one wish."""
LIKENESS, PIXELS, SKIN = 3.0, 40.0, 35.0
EYES = 15.0
SLITS, CHIN = 25.0, (..., slice(204, 224), slice(100, 156))
"""The price of upright streaks, and where the chin lies in a draft."""
STAIN, STAIN_FROM = 40.0, 0.07
"""The price of a patch of skin that changes its tint. The mean alone would hide a blue lid or a grey ring."""
SKIN_SIDE = 32
GLARE, BRIGHTEST = 400.0, 0.92
"""CLIP likes a colour best where it is burnt out and has lost its texture."""
WATCHED = {Trait.GLASSES: "eyeglasses", Trait.BEARD: "a beard", Trait.HAT: "a hat"}
"""These come and go all at once, so the atlas alone does not hold them."""
TOLERANCE = 0.7
STRANGER, STRANGER_FROM = 10.0, 0.28
"""The added price of drifting in CLIP's space, and the squared distance from which it is paid."""


class Step(NamedTuple):
    face: Tensor
    draft: Tensor
    losses: Mapping[str, Tensor]

    @property
    def total(self) -> Tensor:
        return torch.stack(list(self.losses.values())).sum()

    def read_losses(self) -> dict[str, float]:
        return {name: loss.item() for name, loss in self.losses.items()}


class Objective:
    """How well a draft grants the wishes and keeps the rest of one face.

    StyleCLIP's loss falls for ever, and holds identity with a face recogniser. This one stops once a wish shows,
    and holds the rest of CLIP's embedding, the pixels and the skin's colour.
    """

    def __init__(self, kit: Kit, aims: Sequence[Aim], face: Tensor, *, keep_person: bool = True) -> None:
        self._kit = kit
        self._keep_person = keep_person
        self._likeness = max(aim.policy.likeness for aim in aims)
        wishes = [aim.wish for aim in aims]
        wanted = {*edited_regions(face), *(wish.region for wish in wishes)}
        self._regions = [region for region in PARENTS if region in wanted]
        self._meanings = torch.stack([aim.meaning for aim in aims]).to(face.device)
        goals = face.new_tensor([aim.goal for aim in aims])

        self._draft = kit.renderer.draft(face, edited_regions(face))
        self._embedding = kit.clip.see(self._draft.clamp(-1, 1))[0]
        average = self._meanings @ kit.atlas.mean_embedding.to(face.device)
        least_gains = face.new_tensor([0 if wish.is_removal else COSINE_UNIT for wish in wishes])
        self._goals = torch.maximum(average + goals, self._meanings @ self._embedding + least_gains)

        masks = dict(zip(Region, kit.renderer.masks(face, list(Region)).split(1, dim=1), strict=True))
        freedom = [masks[aim.policy.loose or aim.wish.region] * (1 - aim.policy.firmness) for aim in aims]
        self._firmness = 1 - F.avg_pool2d(torch.cat(freedom).amax(0), FINE_SIDE // MASK_SIDE)
        if any(aim.policy.holds_eyes for aim in aims):
            across, down = coordinates(face.device)
            self._firmness += EYES * (torch.hypot((across - 0.135) / 0.06, (down - 0.468) / 0.028) < 1)
        self._streaks = _streaks(self._draft) if any(aim.policy.holds_chin for aim in aims) else None
        watched = [
            meaning_of(kit.clip, words) * all(trait not in wish.free for wish in wishes)
            for trait, words in WATCHED.items()
        ]
        self._watched = torch.stack(watched).to(face.device)
        self._skin = _weights(_bare_skin(masks, wishes), SKIN_SIDE) * all(Trait.SKIN not in w.free for w in wishes)
        self._skin_tints = tints(F.interpolate(self._draft, SKIN_SIDE, mode="area"))

    def __call__(self, face: Tensor, random: torch.Generator | None = None) -> Step:
        """With `random`, CLIP sees a crop that moves, so that no fixed pattern can fool it."""
        view = draft = self._kit.renderer.draft(face, self._regions)
        if random is not None:
            side = int(torch.randint(SIDE, draft.shape[2] + 1, (), generator=random))
            top, left = torch.randint(draft.shape[2] - side + 1, (2,), generator=random).tolist()
            view = draft[:, :, top : top + side, left : left + side]
        seen = self._kit.clip.see_one(view.clamp(-1, 1))
        losses = {"prompt": F.softplus((self._goals - self._meanings @ seen) / COSINE_UNIT, beta=2).sum()}
        losses["glare"] = GLARE * (draft.abs() - self._draft.abs().clamp_min(BRIGHTEST)).relu().mean()
        if self._keep_person:
            drift = seen - self._embedding
            change = F.avg_pool2d(draft - self._draft, draft.shape[2] // MASK_SIDE)
            unasked = drift - (self._meanings @ drift) @ self._meanings
            strayed = unasked.square().sum()
            losses["traits"] = ((self._watched @ unasked).abs() / COSINE_UNIT - TOLERANCE).relu().square().sum()
            losses["likeness"] = self._likeness * (LIKENESS * strayed + STRANGER * (strayed - STRANGER_FROM).relu())
            losses["pixels"] = PIXELS * (change.abs() * self._firmness).mean()
            shift = (F.interpolate(change, SKIN_SIDE, mode="area") * self._skin).sum((2, 3))
            stains = (tints(F.interpolate(draft, SKIN_SIDE, mode="area")) - self._skin_tints).norm(dim=1)
            losses["skin"] = SKIN * shift.square().sum() + STAIN * (self._skin * (stains - STAIN_FROM).relu()).sum()
        if self._streaks is not None:
            losses["chin"] = SLITS * (_streaks(draft) - self._streaks).relu()
        return Step(face.detach(), draft.detach(), losses)


def _bare_skin(masks: Mapping[Region, Tensor], wishes: Sequence[Wish]) -> Tensor:
    """The face's skin, less what the wishes may cover or colour."""
    covered = {Region.MOUTH}
    for wish in wishes:
        if wish.region in (Region.JAW, Region.LIDS, Region.CHEEKS):
            covered.add(wish.region)
        if Trait.GLASSES in wish.free or wish.mentions(MAKEUP):
            covered.add(Region.EYES)
        if Trait.BEARD in wish.free:
            covered.add(Region.JAW)
    return masks[Region.FACE] * masks[Region.SKIN] * (1 - torch.cat([masks[region] for region in covered]).amax(0))


def _streaks(draft: Tensor) -> Tensor:
    """A power of four lets a few deep ones count for more than stubble."""
    shades = F.avg_pool2d(draft[CHIN].mean(1, keepdim=True), (3, 1), 1)
    return (shades.diff(2, dim=3).pow(4).mean() + 1e-12) ** 0.25


def _weights(mask: Tensor, side: int) -> Tensor:
    small = F.interpolate(mask, side, mode="area")
    return small / small.sum().clamp_min(1)
