"""Takes back what age or an expression brings along: glasses, and new lip and eye colours."""

from collections.abc import Sequence
from functools import cache, partial

import torch
from torch import Tensor

from atelier_engine.faces.colours import logs
from atelier_engine.faces.directions import meaning_of
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.language import EXPRESSION, Trait, Wish
from atelier_engine.faces.policy import AGEING, policy_of
from atelier_engine.faces.regions import Region
from atelier_engine.faces.render import paint_of
from atelier_engine.faces.sliders import Slider

KEPT_COLOURS = (Region.LIPS, Region.IRISES)
LIGHTNESS_KEPT = 0.5
"""The rest is the expression's own shading."""
MOST_GAIN = 0.1
"""The mask is wider than a pouting lip, and more than this would tint the skin around it green."""
FIRMLY_OFF = -3.0
WEARS_GLASSES, GAINED_GLASSES = 0.04, 0.025
"""In CLIP's cosine: over the average face, and over the unedited one."""


def mend(kit: Kit, wishes: Sequence[Wish], original: Tensor, face: Tensor) -> Tensor:
    of_face = [wish for wish in wishes if wish.region is Region.FACE]
    ages = any(policy_of(wish) is AGEING for wish in of_face)
    if not (ages or any(wish.mentions(EXPRESSION) for wish in of_face)):
        return face
    before, after = (kit.renderer.look(one, KEPT_COLOURS) for one in (original, face))
    if all(wish.mentions(EXPRESSION) or wish.region is Region.HAIR or policy_of(wish) is AGEING for wish in wishes):
        gains = (logs(before.colours) - logs(after.colours)) * (before.is_seen & after.is_seen)[:, None]
        for region, gain in zip(KEPT_COLOURS, gains.clamp(-MOST_GAIN, MOST_GAIN), strict=True):
            face = face + paint_of(gain - (1 - LIGHTNESS_KEPT) * gain.mean(), region, face)
    if all(Trait.GLASSES not in wish.free for wish in wishes):
        was, now = (cache(partial(_glasses_on, kit, look.draft)) for look in (before, after))
        # Age brings a ghost of them, too faint for CLIP.
        if (ages or (now() > 0 and now() > was() + GAINED_GLASSES)) and was() < WEARS_GLASSES:
            face = face + Slider.named(kit, "glasses").offset(kit.atlas, FIRMLY_OFF, face)
    return face


def glasses_in(kit: Kit, embedding: Tensor) -> float:
    kinds = torch.stack([meaning_of(kit.clip, words) for words in ("eyeglasses", "sunglasses")])
    return float((kinds.cpu() @ (embedding - kit.atlas.mean_embedding)).max())


def _glasses_on(kit: Kit, draft: Tensor) -> float:
    return glasses_in(kit, kit.clip.see_one(draft.clamp(-1, 1)).cpu())
