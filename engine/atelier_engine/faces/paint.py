"""Makes a named colour true. CLIP takes blue for grey and magenta for a sunburn, and likes any colour best in neon."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import torch
from PIL import ImageColor
from torch import Tensor

from atelier_engine.faces.colours import logs
from atelier_engine.faces.language import DYEING, HAT, MAKEUP, RED, Trait, Wish, any_of
from atelier_engine.faces.regions import COATS, Region
from atelier_engine.faces.render import Renderer, paint_of, stripped


class Cover(NamedTuple):
    """How far a region goes towards a swatch, from 0 to 1."""

    tint: float
    lightness: float
    exposure: float = 0.5
    """How far the swatch's lightness follows the skin's, which stands in for the picture's lighting."""
    vividness: float = 1.0
    shading: float = 1.0
    """How far "dark" and "light" count. Skin that is darkened much turns muddy."""


COVERS = {
    Region.HAIR: Cover(0.85, 0.25, vividness=0.6),
    Region.SKIN: Cover(0.7, 0.5, exposure=1, shading=0.2),
    Region.CHEEKS: Cover(0.55, 0.3, exposure=1),
    Region.LIDS: Cover(0.75, 0.75, exposure=0.8, vividness=0.6),
    Region.IRISES: Cover(1, 0.2, vividness=0.45),
    Region.LIPS: Cover(1, 0.85),
}
HUES = {
    RED: "#b81828",
    any_of("orange"): "#e07020",
    any_of("yellow"): "#e0c830",
    any_of("green"): "#48903c",
    any_of("teal turquoise"): "#209898",
    any_of("blue"): "#3470c0",
    any_of("purple violet lilac lavender"): "#84349c",
    any_of("magenta"): "#c82890",
    any_of("pink"): "#e86098",
    any_of("brown"): "#603c28",
    any_of("hazel amber"): "#886830",
    any_of(r"gr[ae]y(?:ish)? silver"): "#94887e",
    any_of("white"): "#e8e4e0",
    any_of("black"): "#201c1c",
}
PIGMENTS = {
    any_of(r"sunburn\w*"): "#c46c5c",
    any_of("blush rosy flushed"): "#dc6468",
    any_of(r"tan(?:ned)?"): "#ac6c44",
    any_of("pale"): "#f4d8cc",
    any_of("blonde?"): "#e4a468",
    any_of("lipstick"): "#b83040",
    any_of(r"eye\s?shadow smoke?y"): "#584040",
}
"""These count where no hue is named."""
SHADINGS = {any_of("dark deep"): -0.45, any_of("light pastel"): 0.25}
PLAIN = any_of(r"skin(?:ned)? complexion cheek eye subtle heavy long short curl wavy straight")
TYPICAL_SKIN = "#c8947c"
LIGHTEST = 0.55
"""Above this mean lightness, highlights burn out."""


def is_paint(wish: Wish) -> bool:
    """Whether colour is all that it asks for, which leaves nothing to optimise."""
    return wish.region in COATS and swatch_of(wish) is not None


def wash(wishes: Sequence[Wish], face: Tensor) -> Tensor:
    """Take off earlier paint that the wishes replace or remove."""
    for wish in wishes:
        if wish.is_removal and wish.mentions(MAKEUP):
            face = reduce(stripped, (Region.LIPS, Region.LIDS, Region.CHEEKS), face)
        elif wish.mentions(HAT):
            continue
        elif is_paint(wish) or Trait.HAIR_COLOUR in wish.free or (wish.is_removal and wish.region in COATS):
            face = stripped(face, wish.region)
    return face


def paint(renderer: Renderer, wishes: Sequence[Wish], original: Tensor, face: Tensor) -> Tensor:
    """The edited `face`, with the mean colour of each wish's region brought to the one that it names."""
    painted = [(wish, swatch) for wish in wishes if (swatch := swatch_of(wish))]
    if not painted:
        return face
    (skin,) = logs(renderer.look(original, [Region.SKIN]).colours).cpu()
    exposure = (skin - _logs_of(TYPICAL_SKIN)).mean()
    colours = logs(renderer.look(face, [wish.region for wish, _ in painted]).colours).cpu()
    for (wish, swatch), colour in zip(painted, colours, strict=True):
        cover, target = COVERS[wish.region], _logs_of(swatch)
        shade = cover.shading * sum(step for words, step in SHADINGS.items() if wish.mentions(words))
        lightness = (target.mean() + shade + cover.exposure * exposure).clamp_max(LIGHTEST) - colour.mean()
        tint = cover.vividness * (target - target.mean()) - (colour - colour.mean())
        gain = wish.degree * (cover.tint * tint + cover.lightness * lightness)
        face = face + paint_of(gain.to(face.device), wish.region, face)
    return face


def swatch_of(wish: Wish) -> str | None:
    if wish.is_removal or wish.region not in COVERS:
        return None
    if wish.region is Region.HAIR and wish.mentions(RED):
        return None  # it may be ginger
    hues, pigments = ([swatch for words, swatch in table.items() if wish.mentions(words)] for table in (HUES, PIGMENTS))
    rest = reduce(lambda words, known: known.sub("", words), (*HUES, *PIGMENTS, *SHADINGS, DYEING, PLAIN), wish.words)
    if rest.strip(" -") and (wish.region in (Region.HAIR, Region.SKIN) or not hues):
        return None  # the colour may be a hat's or a freckle's, or one that has no swatch
    return None if len(hues) > 1 else next(iter(hues + pigments), None)


def _logs_of(swatch: str) -> Tensor:
    return logs(torch.tensor(ImageColor.getrgb(swatch)) / 127.5 - 1)
