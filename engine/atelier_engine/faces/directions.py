"""Edits that need no optimisation: global directions from text, and the sliders."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.errors import EngineError
from atelier_engine.faces.atlas import Atlas, Space
from atelier_engine.faces.clip import Clip
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.language import Wish
from atelier_engine.faces.library import entry
from atelier_engine.faces.policy import POLICIES
from atelier_engine.faces.regions import Region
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

GOAL, REMOVAL_GOAL = 2.7, 1.0
"""A global direction leads a face to where it shows the wish by this many standard deviations of natural faces."""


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
    space: Space


def contrast(clip: Clip, towards: Sequence[str], away: Sequence[str]) -> Tensor:
    """The [512] unit direction from one set of texts to another."""
    embeddings = clip.read([*towards, *away]).cpu()
    return F.normalize(embeddings[: len(towards)].mean(0) - embeddings[len(towards) :].mean(0), dim=0)


def take_aim(kit: Kit, wish: Wish, neutral: str | None = None) -> Aim:
    meaning = _meaning_of(kit.clip, wish.words)
    if wish.is_removal:
        meaning = -meaning
    elif neutral:
        meaning = meaning - _meaning_of(kit.clip, neutral)
    elif texts := POLICIES[wish.region].rivals:
        rivals = torch.stack([_meaning_of(kit.clip, words) for words in texts])
        opposition = -kit.atlas.correlation(rivals, meaning)
        weight = RIVAL_WEIGHT * (opposition.max() / TRUE_OPPOSITE).clamp(0, 1).square()
        meaning = meaning - weight * (10 * opposition).softmax(0) @ rivals
    meaning = F.normalize(meaning, dim=0)
    atlas = kit.atlas
    return Aim(
        wish, meaning, atlas.deviation_of(meaning), atlas.gradient_of(meaning), atlas.space(wish.region, wish.free)
    )


@lru_cache(maxsize=256)
def _meaning_of(clip: Clip, words: str) -> Tensor:
    return contrast(clip, [frame.format(words) for frame, _ in FRAMES], [plain for _, plain in FRAMES])


def first_guess(atlas: Atlas, aim: Aim, face: Tensor) -> Tensor:
    """The [D] move that the atlas expects to grant the wish: longer for a face that is further from it."""
    step = aim.space.steepest(aim.gradient)
    # A face without glasses is an average face, not the opposite of one with them.
    goal = REMOVAL_GOAL if aim.wish.is_removal else GOAL
    shortfall = goal - atlas.locate(styles_in(face, aim.wish.region)) @ aim.gradient
    return (
        aim.wish.degree
        * step
        * (shortfall / (step @ aim.gradient).clamp_min(1e-8)).clamp(*POLICIES[aim.wish.region].lengths)
    )


def global_direction(atlas: Atlas, aim: Aim, face: Tensor, disentanglement: float) -> Tensor:
    """StyleCLIP's global direction, as an offset for `face`.

    The paper keeps channels whose relevance passes a threshold, which means something else for each text. Here
    `disentanglement` is the share that is dropped.
    """
    styles = first_guess(atlas, aim, face) @ atlas.style_basis
    relevance = (styles / atlas.style_deviation).abs()
    return offset_of(styles * (relevance >= relevance.quantile(disentanglement)), aim.wish.region).to(face.device)


def load_direction(kit: Kit, name: str) -> dict[str, Tensor]:
    """A slider, or a direction that was trained later."""
    saved = kit.library.load(entry("directions", name))
    if saved is None:
        raise EngineError(f"No direction is called “{name}”; `atelier train direction` learns one.")
    return saved


def slide(kit: Kit, name: str, amount: float, face: Tensor) -> Tensor:
    """The offset that moves a face along a learned direction."""
    saved = load_direction(kit, name)
    region = Region(int(saved["region"]))
    if region in (Region.EYES, Region.JAW):
        # Glasses and beards appear only past a boundary, so a face that starts far from it takes longer strides.
        position = float(kit.atlas.locate(styles_in(face, region)) @ saved["gauge"])
        amount *= 1 + min(max(-math.copysign(0.5, amount) * position, 0), 0.6)
    return offset_of(amount * saved["styles"], region).to(face.device)


def direction_file(atlas: Atlas, move: Tensor, gradient: Tensor, region: Region) -> dict[str, Tensor]:
    """`move` is one unit of the direction, and its gauge tells how many units a face is from the average."""
    gauge = gradient / (move @ gradient).clamp_min(1e-8)
    return {"styles": move @ atlas.style_basis, "gauge": gauge, "region": torch.tensor(int(region))}
