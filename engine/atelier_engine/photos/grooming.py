"""Reads the wishes for beards and curls, which a photo gets as drawn hairs and not from the generator."""

import re
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from PIL import ImageColor

from atelier_engine.faces.editor import MAX_WISHES
from atelier_engine.faces.language import BEARD, DYEING, Wish, any_of, read_prompt
from atelier_engine.faces.options import EditOptions
from atelier_engine.faces.paint import HUES
from atelier_engine.faces.regions import Region
from atelier_engine.faces.sliders import MOST
from atelier_engine.photos.maps import Pixels, mix

CURLS = any_of("curl(?:ier)? ringlet perm frizz wav[ey]")
WAVES, STRAIGHT = any_of("wav[ey] loose"), any_of("straight(?:en)?")
CUT, HAIRED = any_of(r"short bob pixie crop(?:ped)? (?:hair)?cut mohawk"), re.compile(r"-?\bhaired\b")
WAVY = 0.6

ZONES = {
    any_of(r"beard stubble unshaven facial\shair whisker"): (1, 1, 1),
    any_of("goatee"): (1, 1, 0),
    any_of("mo?ustache"): (1, 0, 0),
}
"""Above the lip, on the chin and on the cheeks."""
LENGTHS = {
    any_of("stubble unshaven"): 0.25,
    any_of("short small thin trim(?:med)? neat"): 0.6,
    any_of("long big(?:ger)? huge bushy thick"): 1.8,
    any_of("full"): 1.2,
}
LONGEST = 2.5
SWATCHES = {
    any_of("red(?:dish)? ginger auburn"): "#8c4424",
    any_of("blonde? gold(?:en)?"): "#b49468",
    **HUES,
    any_of("dark"): "#342820",
}
SHAVEN, TRIMMING = any_of("shaven"), any_of("trim shorter thinner smaller")


class Grooming(NamedTuple):
    curl: float = 0.0
    """1 for ringlets, and less for waves."""
    growth: Pixels = np.zeros(3, np.float32)
    """The beard's length in each of the zones. 1 is a full beard's."""
    dye: Pixels = np.zeros(4, np.float32)
    """The beard's colour, and how far that replaces the hair's."""

    @classmethod
    def of(cls, numbers: Pixels) -> Grooming:
        return cls(float(numbers[0]), numbers[1:4], numbers[4:])

    @property
    def numbers(self) -> Pixels:
        return np.hstack(self).astype(np.float32)

    def after(self, options: EditOptions) -> Grooming:
        curl, growth, dye = self
        for wish in wishes_for(Region.HAIR, options):
            if wish.mentions(CURLS):
                curl = 0 if wish.is_removal else wish.degree * (WAVY if wish.mentions(WAVES) else 1)
            elif wish.mentions(STRAIGHT) and not wish.is_removal:
                curl = 0
        beards = [wish for wish in wishes_for(Region.JAW, options) if wish.mentions(BEARD)]
        if grown := [wish for wish in beards if not _shaves(wish) and (growth.any() or not wish.mentions(TRIMMING))]:
            named = [swatch for wish in grown for words, swatch in SWATCHES.items() if wish.mentions(words)]
            dye = _dye(named[0]) if named else dye * growth.any()
            if not (named and growth.any()) or any(map(_is_shaped, grown)):
                growth = np.max([_zones(wish) * _length(wish) for wish in grown], axis=0)
        for wish in filter(_shaves, beards):
            growth = growth * (1 - _zones(wish))
        growth = growth + options.beard / MOST * (1 if options.beard > 0 else growth)
        curl = min(max(self.curl + options.strength * (curl - self.curl), 0), 2)
        growth = mix(self.growth, growth, options.strength).clip(0, LONGEST)
        return Grooming(curl, growth, dye if options.strength else self.dye)


def left_to_draw(options: EditOptions, has_hair: bool) -> EditOptions:
    """What the generator must still do. A method that was asked for by name gets the whole prompt.

    Plain glasses come from their slider: CLIP knows a look-alike too well to lead it to them.
    """
    options = replace(options, beard=min(options.beard, 0))
    if not (options.leaves_the_method_open and options.guided and options.region == "auto"):
        return options
    wishes = read_prompt(options.prompt)
    if len(wishes) > MAX_WISHES:  # the generator says that the last ones were left out
        return options
    left = [_left_of(wish, has_hair) for wish in wishes]
    if left == [str(wish) for wish in wishes]:
        return options
    glasses = MOST if "glasses" in map(str, wishes) else options.glasses
    return replace(options, prompt=", ".join(filter(None, left)), glasses=glasses)


def wishes_for(region: Region, options: EditOptions) -> list[Wish]:
    if options.region not in ("auto", region.name.lower()):
        return []
    return [wish for wish in read_prompt(options.prompt)[:MAX_WISHES] if wish.region is region]


def _left_of(wish: Wish, has_hair: bool) -> str:
    if wish.is_removal or _shaves(wish):
        return str(wish)
    if wish.region is Region.HAIR and wish.mentions(CURLS) and has_hair:
        if wish.mentions(CUT):  # curls are drawn only on hair that keeps its length or gains
            return wish.words
        rest = " ".join(HAIRED.sub("", WAVES.sub("", CURLS.sub("", wish.words))).split())
        return f"{rest.removesuffix(' hair')} hair" if DYEING.sub("", rest).strip(" -") else ""
    unknown = reduce(lambda words, known: known.sub("", words), (*ZONES, *LENGTHS, *SWATCHES, DYEING), wish.words)
    is_grown = wish.mentions(BEARD) and not wish.mentions(TRIMMING) and not unknown.strip(" -")
    return "" if is_grown or wish.words == "glasses" else wish.words


def _shaves(wish: Wish) -> bool:
    return wish.is_removal or wish.mentions(SHAVEN)


def _is_shaped(wish: Wish) -> bool:
    return not _zones(wish).all() or any(map(wish.mentions, LENGTHS))


def _zones(wish: Wish) -> Pixels:
    named = [zones for words, zones in ZONES.items() if wish.mentions(words)]
    return np.array(min(named, key=sum, default=(1, 1, 1)), np.float32)


def _length(wish: Wish) -> float:
    return wish.degree * next((length for words, length in LENGTHS.items() if wish.mentions(words)), 1)


def _dye(swatch: str) -> Pixels:
    return np.array(ImageColor.getcolor(swatch, "RGBA"), np.float32) / 255
