"""Learns sliders: the normal of the boundary that CLIP draws between two phrases among the surveyed faces."""

from pathlib import Path

import torch
from torch import Tensor

from atelier_engine.errors import EngineError
from atelier_engine.faces.directions import direction_file
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.language import Trait, read_prompt
from atelier_engine.faces.library import entry
from atelier_engine.faces.options import SLIDERS
from atelier_engine.faces.policy import POLICIES
from atelier_engine.faces.regions import Region
from atelier_engine.run import OnProgress, ignore_progress
from atelier_engine.training.atlas import phrase_contrast
from atelier_engine.training.progress import counted

SLIDER_TRAITS = {
    "age": (Trait.AGE, Region.PERSON, 1.3),
    "smile": (Trait.SMILE, Region.FACE, 1.2),
    "gender": (Trait.SEX, Region.PERSON, 1.0),
    "glasses": (Trait.GLASSES, Region.EYES, 1.1),
    "beard": (Trait.BEARD, Region.JAW, 2.0),
    "turn": (Trait.POSE, Region.PICTURE, 0.7),
}
"""Each slider's trait, its region, and its unit in standard deviations of natural faces."""


@torch.no_grad()
def train_direction(kit: Kit, name: str, towards: str, away: str, *, on_progress: OnProgress = ignore_progress) -> Path:
    """Save a direction that `EditOptions.direction` can name. Positive amounts lead to `towards`."""
    if name.strip().casefold() in ("", *SLIDERS):
        raise EngineError(f"Give the direction a name of its own; {', '.join(SLIDERS)} are taken.")
    wishes = [*read_prompt(towards), *read_prompt(away)]
    meaning = phrase_contrast(kit.clip, (towards,), (away,))
    if not (wishes and towards.strip() and away.strip()) or towards.casefold().split() == away.casefold().split():
        raise EngineError("Give two phrases that differ, such as “curly hair” and “straight hair”.")
    region = max(wish.region for wish in wishes)  # the narrowest
    free = frozenset(trait for wish in wishes for trait in wish.free)
    path = _save(kit, name, kit.atlas.gradient_of(meaning), region, free)
    on_progress(counted(1.0))
    return path


def train_sliders(kit: Kit) -> None:
    for name, (trait, region, deviations) in SLIDER_TRAITS.items():
        free = {trait, Trait.BEARD} if trait is Trait.SEX else {trait}
        _save(kit, name, kit.atlas.trait(trait)[0] / deviations, region, frozenset(free))


def _save(kit: Kit, name: str, gradient: Tensor, region: Region, free: frozenset[Trait]) -> Path:
    """One unit of the direction gains 1 along `gradient`, unless two would pass the region's longest edit."""
    step = kit.atlas.space(region, free).steepest(gradient)
    length = (1 / (step @ gradient)).clamp(0, POLICIES[region].lengths[1] / 2)
    return kit.library.save(entry("directions", name), direction_file(kit.atlas, length * step, gradient, region))
