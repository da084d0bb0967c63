"""Grows a beard on the real jaw, hair by hair. The generator's are smudges as pale as the skin beneath."""

from functools import partial
from typing import NamedTuple

import numpy as np

from atelier_engine.photos.dye import BLACK
from atelier_engine.photos.fibres import Drawn, draw, sample, scatter, softness
from atelier_engine.photos.jaw import Jaw
from atelier_engine.photos.lips import find_mouth
from atelier_engine.photos.maps import (
    Pixels,
    blur,
    luma,
    mean_of,
    mix,
    noise,
    ramp,
    resize,
    shrink,
    spread,
)
from atelier_engine.photos.parts import SIDE, Parts

BROWN = np.array([0.36, 0.3, 0.25], np.float32)
"""As a share of the skin's colour. It stands in for the hair of a bald head, and beards lean to it."""
WARMTH = np.array([0.07, -0.02, -0.07], np.float32)
"""In logarithms: dark beards are redder than the hair."""
SHEEN = 0.35
"""How far they take the hue of the skin, which shines through and lights them."""
WHITEST = 1.05
HAIRS = 95_000
"""On skin as large as the face's square."""
LENGTH, POINTS = 0.04, 7
ZONE_LENGTHS = np.array([0.6, 1.25, 1], np.float32)


class Beard(NamedTuple):
    growth: Pixels
    dye: Pixels
    """Both as in `Grooming`."""
    lips: Pixels
    """The look-alike's, at the drawings' size."""

    def on(self, edited: Pixels, unedited: Pixels, own: Parts) -> tuple[Pixels, Pixels]:
        """Its colours, after the unedited hair and in the face's light, and where it or its shadow lies."""
        side, small = len(edited), resize(edited, SIDE)
        mouth = resize(find_mouth(edited, self.lips), SIDE)
        jaw = Jaw.of(own.face, mouth)
        whiskers = self._drawn(jaw, side).blurred(0.9 * softness(unedited))
        face, hair = (shrink(ramp(part, 0.6, 0.9), 3) + 1e-6 for part in (own.face, own.hair))
        skin = mean_of(small, face) + BLACK
        colour = mix(BROWN * skin, mean_of(resize(unedited, SIDE), hair) + BLACK, 0.75 * ramp(hair.mean(), 0.005, 0.03))
        colour = mix(colour, skin * colour.mean() / skin.mean(), SHEEN)
        colour = mix(colour, (self.dye[:3] + BLACK) * np.sqrt(skin.mean()), self.dye[3])
        light = resize((spread(small, face * (1 - mouth), 2).clip(0) + BLACK) / skin, side)
        light = mix(luma(light), light, 0.4) ** 1.4
        fairness = ramp(colour.mean() / skin.mean(), 0.6, 1.1)
        shade = whiskers.shade * (1 - 0.35 * fairness)
        hues = np.log(colour / colour.mean()) * (1 - 0.3 * shade) + WARMTH * (1 - fairness)
        hairs = WHITEST * np.tanh(colour.mean() * np.exp(shade + hues) * light / WHITEST) - BLACK

        bare = 1 - resize(blur(shrink(mouth, 1), 1), side)
        fineness = 0.35 + 0.65 * ramp(blur(whiskers.cover, 4 * side / SIDE), 0.05, 0.55)  # lone hairs are thin
        cover = whiskers.cover * fineness * mix(bare, 1, 0.3)
        shadow: Pixels = blur(np.roll(cover, side // SIDE, axis=0), 1.5 * side / SIDE) * bare
        on_neck = blur(np.roll(cover, 7 * side // SIDE, axis=0), 5 * side / SIDE) * resize(
            blur(1 - own.background, 4) * (1 - face), side
        )
        roots = np.sqrt((jaw.zones * ramp(self.growth, 0, 0.25)).max(2, keepdims=True)) * jaw.skin
        shadow = mix(shadow, 1, 0.25 * on_neck + 0.22 * resize(blur(roots, 3), side) * bare)
        shaded = mix(edited, luma(edited), 0.2 * shadow) * (1 - (0.62 - 0.25 * fairness) * shadow)
        return mix(shaded, hairs, cover), ramp(shadow + cover, 0, 0.03)

    def _drawn(self, jaw: Jaw, side: int) -> Drawn:
        random = np.random.default_rng(0)
        bumps = partial(noise, random, side=SIDE)
        fullest = jaw.zones.max(2, keepdims=True)
        density = fullest * jaw.skin * np.exp(0.1 * bumps(24) + 0.25 * bumps(72))
        grown = jaw.zones * ramp(self.growth, 0, 0.25)
        lengths = (grown * self.growth * ZONE_LENGTHS).sum(2, keepdims=True) / (grown.sum(2, keepdims=True) + 1e-6)
        lengths *= LENGTH * (0.3 + 0.7 * blur(density, 2).clip(0, 1))

        # Every root is there at any growth, so that a film's hairs stay in their places.
        roots = scatter(density, HAIRS, random)[:, None]
        has_grown = random.random(roots.shape) * sample(fullest, roots) < sample(grown.max(2, keepdims=True), roots)
        veer, bend, size, tone, height = random.standard_normal((5, *roots.shape), np.float32)
        along, length = np.linspace(0, 1, POINTS, dtype=np.float32), sample(lengths, roots) * np.exp(0.25 * size)
        kinks = 0.2 * veer + bend * (along - 0.3) + 0.35 * np.sin(7 * along + 9 * size)
        heading = np.pi / 2 + sample(0.4 * bumps(64) - jaw.slant, roots) + kinks
        paths = roots + np.cumsum(length / POINTS * np.exp(1j * heading), axis=1) - 0.2j * length
        shade = sample(0.12 * bumps(16) + 0.16 * bumps(44) + 0.3 * bumps(100) - 0.55 * jaw.underside, roots) + 0.9 * (
            along - 0.7
        )
        shade = shade + 0.5 * tone + 0.2 * height + 0.7 * (height > 1.7)
        return draw(paths, np.where(has_grown, 0.4 + 0.3 * along + 0.08 * height, -1), shade, side)
