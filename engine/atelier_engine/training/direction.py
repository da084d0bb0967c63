"""Learns a slider: the normal of the boundary that CLIP draws between two phrases among the surveyed faces."""

from pathlib import Path

import torch
import torch.nn.functional as F

from atelier_engine.errors import EngineError
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.language import read_prompt
from atelier_engine.faces.library import entry
from atelier_engine.faces.options import SLIDERS
from atelier_engine.faces.sliders import direction_file
from atelier_engine.run import OnProgress, ignore_progress
from atelier_engine.training.atlas import phrase_contrast
from atelier_engine.training.progress import counted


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
    gauge = F.normalize(kit.atlas.gradient_of(meaning), dim=0)
    path = kit.library.save(entry("directions", name), direction_file(gauge, region, free))
    on_progress(counted(1.0))
    return path
