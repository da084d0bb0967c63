"""The wishes that a photo is granted in another way than a generated face."""

from dataclasses import replace

import torch
from torch import Tensor

from atelier_engine.faces.generator import Generator
from atelier_engine.faces.language import AMUSED, EXPRESSION, HAPPY, OLD, SAD, WRINKLES, Wish, any_of, read_prompt
from atelier_engine.faces.mend import KEPT_COLOURS
from atelier_engine.faces.options import EditOptions
from atelier_engine.faces.regions import PARSE_BLOCKS, Region
from atelier_engine.faces.render import offset_of, stripped
from atelier_engine.photos.grooming import wishes_for
from atelier_engine.photos.parts import Kept

SURPRISED = any_of("surprised? shock amazed astonished")
FEELINGS = {
    SAD: (1.0, 1.0, 0.0),
    any_of(r"scared? afraid fright\w* fear(?:ful)? terrified worried anxious"): (1.0, 0.3, 0.4),
    any_of(r"angr\w+ anger mad furious rage annoyed grumpy scowl frown"): (-0.6, 0.9, 0.0),
    SURPRISED: (0.0, 0.0, 0.8),
}
"""How far each tilts the brows, turns the mouth down and raises the brows."""
GLAD = any_of(f"{HAPPY.pattern} {AMUSED.pattern}")
"""As in "tears of joy"."""
SHAPE = 0.9
GASP = 0.8
"""Surprise takes less of the shapes, which break the teeth, and the last blocks too, for their wide eyes."""


def expressions_in(options: EditOptions) -> list[Wish]:
    return [wish for wish in wishes_for(Region.FACE, options) if wish.mentions(EXPRESSION)]


def feelings_in(options: EditOptions) -> dict[Wish, tuple[float, float, float]]:
    wishes = [wish for wish in expressions_in(options) if not (wish.is_removal or wish.mentions(GLAD))]
    return {wish: pulls for wish in wishes for words, pulls in FEELINGS.items() if wish.mentions(words)}


def restrained(generator: Generator, options: EditOptions, offset: Tensor) -> Tensor:
    """A feeling takes only its shapes from the generator, whose last blocks would stain lips and flatten skin."""
    if not feelings_in(options) or expressions_in(options) != wishes_for(Region.FACE, options):
        return offset
    for region in KEPT_COLOURS:  # with no stain, there is none to paint over
        if not wishes_for(region, replace(options, region="auto")):
            offset = stripped(offset, region)
    shapes = torch.arange(offset.shape[1]) < generator.channels_before(PARSE_BLOCKS)
    is_surprised = any(wish.mentions(SURPRISED) for wish in feelings_in(options))
    kept = torch.where(shapes, GASP, 1) if is_surprised else SHAPE * shapes
    return offset - offset_of(offset[Region.FACE] * (1 - kept), Region.FACE)


def kept_by(options: EditOptions) -> Kept:
    """`options` are those that the generator got."""
    if not options.strength:
        return Kept.ALL
    if options.direction or options.gender or not options.guided or options.region != "auto":
        return Kept.NOTHING
    kept = Kept.HAIRSTYLE if options.glasses or options.beard else Kept.ALL
    if options.age or options.turn:
        kept &= Kept.COMPLEXION
    for wish in read_prompt(options.prompt):
        is_natural = wish.region is Region.FACE and any(map(wish.mentions, (EXPRESSION, OLD, WRINKLES)))
        if not (is_natural or wish.region in (Region.HAIR, Region.LIPS)):
            kept &= Kept.HAIRSTYLE
        if wish.region in (Region.PICTURE, Region.PERSON) or (wish.region is Region.HAIR and not wish.is_colour):
            kept &= Kept.COMPLEXION
    return kept
