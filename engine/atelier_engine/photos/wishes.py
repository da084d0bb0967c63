"""The wishes that a photo is granted in another way than a generated face."""

from dataclasses import replace
from enum import Enum, auto

import torch
from torch import Tensor

from atelier_engine.faces.editor import MAX_WISHES
from atelier_engine.faces.generator import Generator
from atelier_engine.faces.language import AMUSED, BEARD, COLOUR, EXPRESSION, HAPPY, SAD, Wish, any_of, read_prompt
from atelier_engine.faces.mend import KEPT_COLOURS
from atelier_engine.faces.options import EditOptions
from atelier_engine.faces.regions import PARSE_BLOCKS, Region
from atelier_engine.faces.render import offset_of, stripped
from atelier_engine.faces.sliders import MOST

FEELINGS = {
    SAD: (1.0, 1.0),
    any_of(r"scared? afraid fright\w* fear(?:ful)? terrified worried anxious"): (1.0, 0.3),
    any_of(r"angr\w+ anger mad furious rage annoyed grumpy scowl frown"): (-0.6, 0.9),
}
"""How far each tilts the brows, and turns the mouth down."""
GLAD = any_of(f"{HAPPY.pattern} {AMUSED.pattern}")
"""As in "tears of joy"."""
SHAPE = 0.9
UNLIKE_HAIR = any_of(f"{COLOUR.pattern} shaven")
DARK = any_of("dark black brown")
"""The generator would draw these paler than the hair's colour makes them."""


class BeardChange(Enum):
    KEPT = auto()
    GROWN = auto()
    """All that is new on the jaw is whiskers, which should match the person's hair."""
    REDRAWN = auto()
    """The generator's jaw is carried as it is."""


def with_sliders(options: EditOptions) -> EditOptions:
    """Plain glasses and beards come from the sliders. CLIP knows a look-alike too well to lead it to either."""
    if not (options.leaves_the_method_open and options.guided and options.region == "auto"):
        return options
    wishes = [str(wish) for wish in read_prompt(options.prompt)]
    others = [wish for wish in wishes if wish not in ("glasses", "beard")]
    if others == wishes:
        return options
    glasses, beard = (MOST if name in wishes else getattr(options, name) for name in ("glasses", "beard"))
    return replace(options, prompt=", ".join(others), glasses=glasses, beard=beard)


def expressions_in(options: EditOptions) -> list[Wish]:
    return [wish for wish in _wishes_for(Region.FACE, options) if wish.mentions(EXPRESSION)]


def feelings_in(options: EditOptions) -> dict[Wish, tuple[float, float]]:
    wishes = [wish for wish in expressions_in(options) if not (wish.is_removal or wish.mentions(GLAD))]
    return {wish: pulls for wish in wishes for words, pulls in FEELINGS.items() if wish.mentions(words)}


def restrained(generator: Generator, options: EditOptions, offset: Tensor) -> Tensor:
    """A feeling takes only its shapes from the generator, whose last blocks would stain lips and flatten skin."""
    if not feelings_in(options) or expressions_in(options) != _wishes_for(Region.FACE, options):
        return offset
    for region in KEPT_COLOURS:  # with no stain, there is none to paint over
        if not _wishes_for(region, replace(options, region="auto")):
            offset = stripped(offset, region)
    shapes = torch.arange(offset.shape[1]) < generator.channels_before(PARSE_BLOCKS)
    return offset - offset_of(offset[Region.FACE] * (1 - SHAPE * shapes), Region.FACE)


def beard_change(options: EditOptions) -> BeardChange:
    wishes = _wishes_for(Region.JAW, options)
    beards = [wish for wish in wishes if wish.mentions(BEARD)]
    if not (options.strength and (beards or options.beard)):
        return BeardChange.KEPT
    is_plain = not any(wish.is_removal or UNLIKE_HAIR.search(DARK.sub("", wish.words)) for wish in beards)
    return BeardChange.GROWN if is_plain and beards == wishes and options.beard >= 0 else BeardChange.REDRAWN


def _wishes_for(region: Region, options: EditOptions) -> list[Wish]:
    if options.region not in ("auto", region.name.lower()):
        return []
    return [wish for wish in read_prompt(options.prompt)[:MAX_WISHES] if wish.region is region]
