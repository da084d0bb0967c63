"""The wishes that a photo is granted in another way than a generated face."""

from dataclasses import replace

import torch
from torch import Tensor

from atelier_engine.errors import EngineError
from atelier_engine.faces.editor import needs_no_optimiser
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.language import (
    AMUSED,
    EXPRESSION,
    HAPPY,
    HAT,
    MOUTH,
    OLD,
    SAD,
    WRINKLES,
    Wish,
    any_of,
    read_prompt,
)
from atelier_engine.faces.mend import KEPT_COLOURS
from atelier_engine.faces.options import EditOptions
from atelier_engine.faces.paint import swatch_of
from atelier_engine.faces.policy import AGEING, SMILING, policy_of
from atelier_engine.faces.regions import PARSE_BLOCKS, Region
from atelier_engine.faces.render import offset_of, stripped
from atelier_engine.faces.sliders import MOST, Slider
from atelier_engine.photos.grooming import wishes_for
from atelier_engine.photos.parts import AROUND_EYES, Kept

SURPRISED = any_of("surprised? shock amazed astonished")
FEELINGS = {
    SAD: (1.0, 1.0, 0.0),
    any_of(r"scared? afraid fright\w* fear(?:ful)? terrified worried anxious"): (1.0, 0.3, 0.4),
    any_of(r"angr\w+ anger mad furious rage annoyed grumpy scowl frown"): (-0.6, 0.9, 0.0),
    SURPRISED: (0.0, 0.0, 0.9),
}
"""How far each tilts the brows, turns the mouth down and raises the brows."""
GLAD = any_of(f"{HAPPY.pattern} {AMUSED.pattern}")
"""As in "tears of joy"."""
SHAPE = 0.9
WIDE_EYES = 0.35
"""With any more of the generator's surprise, they bulge."""


def is_direct(wish: Wish) -> bool:
    """The optimiser ages and cheers a look-alike in ways that scar real skin, and a dye needs only its colour."""
    is_dye = wish.is_colour and swatch_of(wish) is not None
    return needs_no_optimiser(wish) or is_dye or policy_of(wish) in (AGEING, SMILING)


def refuse_hats(options: EditOptions) -> None:
    """A new one would be carried over as a smear of hair, and nothing shows what lies under a real one."""
    if any(wish.region is Region.HAIR and wish.mentions(HAT) for wish in read_prompt(options.prompt)):
        raise EngineError("Hats cannot be put on or taken off in a photo; leave the hat out, or edit a drawn face.")


def expressions_in(options: EditOptions) -> list[Wish]:
    return [wish for wish in wishes_for(Region.FACE, options) if wish.mentions(EXPRESSION)]


def feelings_in(options: EditOptions) -> dict[Wish, tuple[float, float, float]]:
    wishes = [wish for wish in expressions_in(options) if not (wish.is_removal or wish.mentions(GLAD))]
    return {wish: pulls for wish in wishes for words, pulls in FEELINGS.items() if wish.mentions(words)}


def moves_the_mouth(options: EditOptions) -> bool:
    return any(wish.mentions(MOUTH) for wish in wishes_for(Region.JAW, options))


def surprise_in(options: EditOptions) -> float:
    """How far to gasp. Surprise that comes with another wish for the face or the mouth is left to the generator."""
    wishes = wishes_for(Region.FACE, options)
    if not _is_all_feeling(options) or options.smile or moves_the_mouth(options) or not options.guided:
        return 0
    is_pure = all(wish in feelings_in(options) and wish.mentions(SURPRISED) for wish in wishes)
    return max(wish.degree for wish in wishes) * is_pure


def restrained(kit: Kit, options: EditOptions, face: Tensor, offset: Tensor) -> Tensor:
    """A feeling takes only its shapes from the generator, whose last blocks would stain lips and flatten skin.

    Surprise takes only the eyes, and closes the mouth for a `Gasp` to open.
    """
    if not _is_all_feeling(options):
        return offset
    for region in KEPT_COLOURS:  # with no stain, there is none to paint over
        if not wishes_for(region, replace(options, region="auto")):
            offset = stripped(offset, region)
    feeling = offset[Region.FACE]
    offset = offset - offset_of(feeling, Region.FACE)
    if surprise_in(options):
        closing = min(options.strength, 1) * Slider.named(kit, "smile").offset(kit.atlas, -MOST, face)
        return offset + closing + offset_of(WIDE_EYES * feeling, Region.EYES)
    shapes = torch.arange(len(feeling)) < kit.generator.channels_before(PARSE_BLOCKS)
    return offset + offset_of(SHAPE * shapes * feeling, Region.FACE)


def kept_by(options: EditOptions) -> Kept:
    """`options` are those that the generator got."""
    if not options.strength:
        return Kept.ALL
    if options.direction or options.gender or not options.guided or options.region != "auto":
        return Kept.NOTHING
    kept = Kept.HAIRSTYLE if options.beard else Kept.ALL
    if options.age or options.turn:
        kept &= Kept.COMPLEXION
    for wish in read_prompt(options.prompt):
        is_natural = wish.region is Region.FACE and any(map(wish.mentions, (EXPRESSION, OLD, WRINKLES)))
        if not (is_natural or wish.region in (Region.HAIR, Region.LIPS, Region.NOSE, *AROUND_EYES)):
            kept &= Kept.HAIRSTYLE
        if wish.region in (Region.PICTURE, Region.PERSON) or (wish.region is Region.HAIR and not wish.is_colour):
            kept &= Kept.COMPLEXION
    return kept


def _is_all_feeling(options: EditOptions) -> bool:
    """Whether the face is asked for a feeling, and for nothing but expressions."""
    wishes = wishes_for(Region.FACE, options)
    ages = any(wish.mentions(OLD) or wish.mentions(WRINKLES) for wish in wishes)
    return bool(feelings_in(options)) and expressions_in(options) == wishes and not ages
