"""Places a wish in CLIP's space and in the atlas, which gives its global direction with no optimisation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.atlas import Atlas, Space
from atelier_engine.faces.clip import Clip
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.language import Wish
from atelier_engine.faces.policy import Policy, policy_of
from atelier_engine.faces.render import offset_of, styles_in

FRAMES = (
    ("a {} face", "a face"),
    ("a photo of a person with {}", "a photo of a person"),
    ("a photo of a {} person", "a photo of a person"),
    ("a close-up portrait of a face with {}", "a close-up portrait of a face"),
)
"""A wish may be an adjective or a noun, so it is read both ways, each against the sentence without it."""

RIVAL_WEIGHT = 0.7
TRUE_OPPOSITE = 0.4
"""A rival counts in full once its correlation with the wish, over natural faces, is this far below zero."""
SHUNNING = 0.5

REMOVAL_REACH, REMOVAL_GOAL = 1.0, 0.04
"""A face without glasses is an average face, not the opposite of one with them."""


@dataclass(frozen=True)
class Aim:
    """A wish, placed in CLIP's space and in the atlas."""

    wish: Wish
    meaning: Tensor
    """[512]: the unit direction in which CLIP's embedding should move."""
    deviation: float
    """How much natural faces differ along it."""
    gradient: Tensor
    """[D]: what each coordinate adds to that, in standard deviations of natural faces."""
    policy: Policy
    space: Space

    @property
    def goal(self) -> float:
        """The gain in CLIP's cosine, over the average face, at which the wish is granted."""
        if self.wish.is_removal:
            return REMOVAL_GOAL
        return self.wish.degree * min(self.policy.goal, self.policy.boldest * self.deviation)

    def offset(self, atlas: Atlas, move: Tensor, nudge: Tensor) -> Tensor:
        """What to add to a face."""
        return offset_of(atlas.styles_of(move, self.policy, nudge), self.wish.region)


def contrast(clip: Clip, towards: Sequence[str], away: Sequence[str]) -> Tensor:
    """The [512] unit direction from one set of texts to another."""
    embeddings = clip.read([*towards, *away]).cpu()
    return F.normalize(embeddings[: len(towards)].mean(0) - embeddings[len(towards) :].mean(0), dim=0)


def take_aim(kit: Kit, wish: Wish, neutral: str | None = None) -> Aim:
    meaning, policy = meaning_of(kit.clip, wish.for_clip), policy_of(wish)
    if wish.is_removal:
        meaning = -meaning
    elif neutral:
        meaning = meaning - meaning_of(kit.clip, neutral)
    elif texts := policy.rivals:
        rivals = torch.stack([meaning_of(kit.clip, words) for words in texts])
        opposition = -kit.atlas.correlation(rivals, meaning)
        weight = RIVAL_WEIGHT * (opposition.max() / TRUE_OPPOSITE).clamp(0, 1).square()
        meaning = meaning - weight * (10 * opposition).softmax(0) @ rivals
    meaning = F.normalize(meaning, dim=0)
    atlas = kit.atlas
    space = atlas.space(policy, wish.free)
    gradient = atlas.gradient_of(meaning)
    if policy.shunned is not None:
        gradient = gradient - SHUNNING * gradient.norm() * atlas.trait(policy.shunned)[0]
    return Aim(wish, meaning, atlas.deviation_of(meaning), gradient, policy, space)


@lru_cache(maxsize=256)
def meaning_of(clip: Clip, words: str) -> Tensor:
    return contrast(clip, [frame.format(words) for frame, _ in FRAMES], [plain for _, plain in FRAMES])


def first_guess(atlas: Atlas, aim: Aim, face: Tensor) -> Tensor:
    """The [D] move that the atlas expects to grant the wish: longer for a face that is further from it."""
    policy, position = aim.policy, atlas.locate(styles_in(face, aim.wish.region))
    retreat = aim.space.retreat(position, policy.shrink)
    shown = (position + retreat) @ aim.gradient
    # A face that has less of something than the average face has none to remove.
    shortfall = (REMOVAL_REACH - shown) * (shown < 0) if aim.wish.is_removal else policy.reach - shown
    return aim.wish.degree * (retreat + aim.space.advance(aim.gradient, shortfall, policy.lengths))


def global_direction(atlas: Atlas, aim: Aim, face: Tensor, disentanglement: float) -> Tensor:
    """StyleCLIP's global direction, as an offset for `face`.

    The paper keeps channels whose relevance passes a threshold, which means something else for each text. Here
    `disentanglement` is the share that is dropped.
    """
    styles = atlas.styles_of(first_guess(atlas, aim, face), aim.policy)
    relevance = (styles / atlas.style_deviation).abs()
    return offset_of(styles * (relevance >= relevance.quantile(disentanglement)), aim.wish.region).to(face.device)
