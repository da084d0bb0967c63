"""The wishes that a photo is granted in another way than a generated face."""

import torch
from torch import Tensor

from atelier_engine.faces.generator import Generator
from atelier_engine.faces.language import AMUSED, EXPRESSION, HAPPY, MAKEUP, SAD, Wish, any_of, read_prompt
from atelier_engine.faces.mend import KEPT_COLOURS
from atelier_engine.faces.options import EditOptions
from atelier_engine.faces.regions import PARSE_BLOCKS, Region
from atelier_engine.faces.render import offset_of, stripped
from atelier_engine.photos.grooming import wishes_for

FEELINGS = {
    SAD: (1.0, 1.0),
    any_of(r"scared? afraid fright\w* fear(?:ful)? terrified worried anxious"): (1.0, 0.3),
    any_of(r"angr\w+ anger mad furious rage annoyed grumpy scowl frown"): (-0.6, 0.9),
}
"""How far each tilts the brows, and turns the mouth down."""
GLAD = any_of(f"{HAPPY.pattern} {AMUSED.pattern}")
"""As in "tears of joy"."""
SHAPE = 0.9


def expressions_in(options: EditOptions) -> list[Wish]:
    return [wish for wish in wishes_for(Region.FACE, options) if wish.mentions(EXPRESSION)]


def feelings_in(options: EditOptions) -> dict[Wish, tuple[float, float]]:
    wishes = [wish for wish in expressions_in(options) if not (wish.is_removal or wish.mentions(GLAD))]
    return {wish: pulls for wish in wishes for words, pulls in FEELINGS.items() if wish.mentions(words)}


def restrained(generator: Generator, options: EditOptions, offset: Tensor) -> Tensor:
    """The real lips and eyes keep their colours, so they need none of the paint that mends the look-alike's.

    A feeling takes only its shapes from the generator, whose last blocks would stain lips and flatten skin.
    """
    for region in KEPT_COLOURS:
        if not (options.region == region.name.lower() or wishes_for(region, options) or _takes_off_make_up(options)):
            offset = stripped(offset, region)
    if not feelings_in(options) or expressions_in(options) != wishes_for(Region.FACE, options):
        return offset
    shapes = torch.arange(offset.shape[1]) < generator.channels_before(PARSE_BLOCKS)
    return offset - offset_of(offset[Region.FACE] * (1 - SHAPE * shapes), Region.FACE)


def _takes_off_make_up(options: EditOptions) -> bool:
    return any(wish.is_removal and wish.mentions(MAKEUP) for wish in read_prompt(options.prompt))
