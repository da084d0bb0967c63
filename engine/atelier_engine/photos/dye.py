"""Gives real hair another colour, and the light and shade that natural hair of that colour has."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from atelier_engine.photos.maps import (
    LUMA,
    Pixels,
    as_map,
    blur,
    distance,
    luma,
    mean_of,
    mix,
    ramp,
    shrink,
    softly_under,
    spread,
)
from atelier_engine.photos.texture import comb, draw_strands, grain_of_hair
from atelier_engine.photos.trace import WIDE

BLACK = 0.04
"""Added before logarithms, so that the noise in black hair is not taken for strands."""
FAIR_STRANDS, FAIR_LOCKS, FAIR_LIGHT = 0.11, 0.15, 0.25
"""The deviation of fair hair's log brightness, from its finest detail to its broadest."""
FAIR_SHADES = {0: -1.6, 0.02: -1.1, 0.1: -0.62, 0.25: -0.3, 0.5: -0.05, 0.75: 0.11, 0.9: 0.21, 0.98: 0.31, 1: 0.42}
"""Its quantiles: fair hair has deep shadows and little shine."""
GREY, TYPICAL_SKIN = np.array([(1.05, 0.99, 0.93), (0.82, 0.62, 0.53)], np.float32)
BRIGHTEST_DYE = 0.75
"""As a share of the skin's brightness. A vivid dye that is paler than this glows, and a natural one a little."""
LEAST_STRANDS = 0.13
SALT, PEPPER = 0.11, 0.2
GOLDEN = 0.55
"""Where natural fair hair's green lies, in logarithms, on the way from its blue to its red."""


@dataclass(frozen=True)
class Dye:
    """The look-alike's mean hair colour before and after."""

    old: Pixels
    new: Pixels

    @classmethod
    def between(cls, before: Pixels, after: Pixels, hair: Pixels) -> Dye:
        """The generator often dyes in patches, so the places that it dyed most count most."""
        taken = shrink(hair, 2) * (distance(blur(before, 2), blur(after, 2), 2) ** 2 + 0.002)
        old, new = mean_of(before, taken), mean_of(after, taken)
        # Hair that only moved changes in places too, but not on the whole.
        return cls(old, mix(old, new, ramp(np.abs(mean_of(after - before, shrink(hair, 4))).max(), 0.02, 0.04)))

    def beyond(self, drift: float) -> Dye | None:
        """None if the colour changed by less than `drift`, and the whole dye from twice that."""
        share = ramp(self.distance, drift, 2 * drift)
        return Dye(self.old, mix(self.old, self.new, share)) if share else None

    @property
    def distance(self) -> Pixels:
        return np.asarray(np.abs(self.new - self.old).max())


class Strands:
    """Real hair, parted into its colour and the logarithms of its light, its locks and its strands."""

    def __init__(self, pixels: Pixels, matte: Pixels, shadow: Pixels, skin: Pixels) -> None:
        """`shadow` is where the face and neck keep light from the hair, which dark hair does not show.

        The colour of the `skin` hints at that of the light.
        """
        self._skin = _brightness(skin + BLACK)
        hue = np.log((skin + BLACK) / TYPICAL_SKIN)
        self._light_hue = np.exp((0.2 * (hue - hue @ LUMA[0])).clip(-0.05, 0.05))
        self._scale = scale = len(pixels) / WIDE
        self._core = core = ramp(matte, 0.7, 1) + 1e-6
        self._shadow = shadow
        colours = pixels.clip(0) + BLACK
        # Along the edge, what is brighter than the hair within is skin or sky that shows through.
        inner = blur(shrink(core, round(2 * scale)), scale)
        within = spread(colours, inner + 0.01 * core, 3 * scale)
        colours = colours * mix(np.minimum(1.1 * luma(within) / luma(colours), 1), 1, inner)
        self.colours = mix(within, colours, ramp(matte, 0.3, 0.9))
        self._mean = mean_of(self.colours, core)
        self._shade = np.log(luma(self.colours) / _brightness(self._mean))
        locks, self._light = (spread(self._shade, core, sigma * scale) for sigma in (1.8, 10))
        self._strands, self._locks = self._shade - locks, locks - self._light
        self._strand_power = spread(np.minimum(self._strands**2, 0.03), inner + 0.01 * core, 3 * scale)
        self._detail = np.sqrt(mean_of((self._shade - self._light) ** 2, inner + 1e-6)).item()

    def dyed(self, dye: Dye, drawn: Pixels, known: Pixels) -> tuple[Pixels, float]:
        """The hair's new colours, and the gain of detail finer than they are.

        `drawn` is the log detail of the look-alike's hair where it is `known`. Dark hair hides much of its own.
        """
        target = mix(self._mean + dye.new - dye.old, dye.new + BLACK, ramp(dye.distance, 0.08, 0.25)).clip(BLACK)
        target = _without_rinse(_natural(target), self._light_hue)
        greying = _greying(self._mean, target)
        vividness = _vividness(target) * ramp(dye.distance, 0.03, 0.12)
        target = target * min(BRIGHTEST_DYE * self._skin / _brightness(target), 1) ** mix(0.25, 1, vividness)
        target = mix(target, self._mean, PEPPER * greying)
        brightness = _brightness(target)
        lightening = brightness / _brightness(self._mean)
        bleach = max(ramp(math.log(lightening), 0.1, 0.9), 0.7 * vividness * (1 - ramp(self._detail, 0.1, 0.2)))
        contrast = min(lightening ** (-0.25 if lightening > 1 else -0.45), 1.7)
        shade = contrast * self._shade
        if bleach:
            broad, borrowed = spread(self._fair, self._core, 8 * self._scale), 0.6 * known * min(lightening / 4, 1)
            fair = broad + (self._fair - broad) * (1 - borrowed) + 1.5 * borrowed * luma(drawn)
            shade = mix(shade, fair * min(max(0.6 / brightness, 1) ** 0.6, 1.7), bleach)
        # Smooth hair, once darkened, would look like a cap.
        lacking = LEAST_STRANDS * (1 - ramp(self._strand_power, 0, 0.01))
        shade = shade + (lacking * (1 - ramp(lightening, 0.7, 1.1)) + SALT * greying) * self.drawn
        shade = shade + (0.5 + 0.5 * greying) * bleach * self._depths
        # Light that goes deeper into hair comes back more coloured, and its shine has the colour of the light.
        shine = brightness * np.exp(shade)
        knee = max(0.7, brightness)
        shine = knee + softly_under(shine - knee, max(1.05 - knee, 0.01))
        saturation = (1 - 0.7 * shade).clip(0.4, 1.9) * (1 - 0.7 * ramp(shine, 0.8, 1.1))
        saturation *= 1 - vividness * (0.12 + 0.6 * (1 - ramp(shine, 0.05, 0.22)))  # no dye shows in the dark
        streaks = np.log(self.colours / self._mean) - self._shade
        hues = np.exp(
            np.log(target / brightness) * saturation
            + (1 - (0.85 - 0.25 * vividness) * ramp(dye.distance, 0.015, 0.12)) * streaks
        )
        return hues * (shine / luma(hues)) - BLACK, min(contrast * lightening, 1.6)

    @cached_property
    def drawn(self) -> Pixels:
        """Made-up strands that run as the real ones do, with a deviation of 1."""
        return draw_strands(self._along, 12 * self._scale)

    @cached_property
    def _depths(self) -> Pixels:
        """The real hair's shadows, which bleach would lift into a haze."""
        return np.minimum(spread(self._shade, self._core, 2.5 * self._scale) + 0.1, 0)

    @cached_property
    def _along(self) -> Pixels:
        return grain_of_hair(self._locks + self._light, self._core, 7 * self._scale)

    @cached_property
    def _fair(self) -> Pixels:
        """The shade with the contrast of fair hair. Where black hair shows no strands, some are drawn."""
        scale, core = self._scale, self._core
        is_noise = 0.75 * (1 - ramp(blur(luma(self.colours), 2 * scale) - BLACK, 0.03, 0.16))
        strands = mix(self._strands, comb(self._strands, self._along, 3 * scale), is_noise)
        seen = np.hypot(np.sqrt(spread(strands**2, core, 8 * scale).clip(0)), 0.06)
        strands = 2.5 * np.tanh((strands + 0.045 * self.drawn) / seen / 2.5)
        locks, light = (
            part / np.sqrt(mean_of(part**2, core) + least**2)
            for part, least in ((self._locks, 0.07), (self._light - mean_of(self._light, core), 0.15))
        )
        shade = FAIR_STRANDS * strands + FAIR_LOCKS * locks + FAIR_LIGHT * light - self._shadow
        ranks, natural = zip(*FAIR_SHADES.items(), strict=True)
        found = np.quantile(shade[core >= core.max() / 2], ranks)
        return mix(shade - found[len(found) // 2].item(), as_map(np.interp(shade, found, natural)), 0.55)


def _without_rinse(colour: Pixels, light: Pixels) -> Pixels:
    """The generator's grey hair leans to blue or green. Real grey is a little warm."""
    red, green, blue = np.log(colour)
    is_cool = ramp(min(green, (green + blue) / 2) - red, -0.12, -0.04)
    is_pale = (1 - ramp(max(green, blue) - red, 0.3, 0.45)) * (1 - ramp(max(red, green) - blue, 0.2, 0.3))
    is_pale *= 1 - ramp(blue - green, 0.15, 0.3)
    return mix(colour, _brightness(colour) * GREY * light, is_cool * is_pale)


def _greying(old: Pixels, new: Pixels) -> float:
    """Hair that goes grey, but not white, does so strand by strand, and some of the old colour is left."""
    is_grey = (1 - ramp(np.ptp(np.log(new)), 0.2, 0.35)) * (1 - ramp(_brightness(new), 0.68, 0.85))
    return float(is_grey * ramp(_brightness(new) / _brightness(old), 1, 1.5))


def _vividness(colour: Pixels) -> float:
    """0 for the colours that hair has by nature."""
    red, green, blue = np.log(colour)
    return float(ramp(max(blue - green, green - red), 0.1, 0.3))


def _natural(colour: Pixels) -> Pixels:
    """The generator's blond leans to green or pink."""
    red, green, blue = np.log(colour)
    warmth = max(red - blue, 1e-3)
    is_blond = ramp(warmth, 0.18, 0.28) * (1 - ramp(warmth, 0.7, 0.9)) * ramp(_brightness(colour), 0.3, 0.42)
    is_blond *= 1 - ramp(abs((green - blue) / warmth - GOLDEN), 0.4, 0.6)
    golden = np.exp(max(warmth, 0.42) * np.array([1, GOLDEN, 0], np.float32))
    return mix(colour, golden * _brightness(colour) / _brightness(golden), is_blond)


def _brightness(colour: Pixels) -> float:
    return float(colour @ LUMA[0])
