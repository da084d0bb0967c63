"""Grows a beard on the real jaw, hair by hair. The generator's are smudges as pale as the skin beneath."""

from typing import NamedTuple

import numpy as np

from atelier_engine.photos.dye import BLACK
from atelier_engine.photos.fibres import Drawn, draw, sample, scatter, softness
from atelier_engine.photos.lips import find_mouth
from atelier_engine.photos.maps import (
    Pixels,
    as_map,
    blur,
    grow,
    luma,
    mean_of,
    mix,
    places,
    ramp,
    resize,
    shrink,
    spread,
)
from atelier_engine.photos.parts import SIDE, Parts, ears_of

BROWN = np.array([0.36, 0.3, 0.25], np.float32)
"""As a share of the skin's colour. It stands in for the hair of a bald head, and beards lean to it."""
WARMTH = np.array([0.07, -0.02, -0.07], np.float32)
TYPICAL_SKIN = 1.0
"""Its brightness in the light that the dyes are given for."""
WHITEST = 1.05
HAIRS = 105_000
"""On skin as large as the face's square."""
LENGTH, POINTS = 0.04, 7
FINENESS = 2048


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
        whiskers = self._drawn(mouth, own.face, side).blurred(softness(unedited))
        face, hair = (shrink(ramp(part, 0.6, 0.9), 3) + 1e-6 for part in (own.face, own.hair))
        skin = mean_of(small, face) + BLACK
        colour = mix(BROWN * skin, mean_of(resize(unedited, SIDE), hair) + BLACK, 0.75 * ramp(hair.mean(), 0.005, 0.03))
        colour = mix(colour, (self.dye[:3] + BLACK) * np.sqrt(skin.mean() / TYPICAL_SKIN), self.dye[3])
        light = resize((spread(small, face * (1 - mouth), 5).clip(0) + BLACK) / skin, side)
        light = mix(luma(light), light, 0.4) ** 1.2
        fairness = ramp(colour.mean() / skin.mean(), 0.6, 1.1)
        shade = whiskers.shade * (1 - 0.35 * fairness)
        hues = np.log(colour / colour.mean()) * (1 - 0.3 * shade) + WARMTH * (1 - fairness)
        hairs = WHITEST * np.tanh(colour.mean() * np.exp(shade + hues) * light / WHITEST) - BLACK

        bare = 1 - resize(blur(shrink(mouth, 1), 1), side)
        cover = whiskers.cover * mix(bare, 1, 0.3)
        shadow = blur(np.roll(cover, side // SIDE, axis=0), 1.5 * side / SIDE) * bare
        shadow += (
            0.35
            * blur(np.roll(cover, 7 * side // SIDE, axis=0), 5 * side / SIDE)
            * resize(own.body * (1 - face), side)
            * (1 - shadow)
        )
        shaded = mix(edited, luma(edited), 0.35 * shadow) * (1 - (0.7 - 0.3 * fairness) * shadow)
        return mix(shaded, hairs, cover), ramp(shadow + cover, 0, 0.03)

    def _drawn(self, mouth: Pixels, face: Pixels, side: int) -> Drawn:
        random, (down, across) = np.random.default_rng(0), places(SIDE)
        rows, columns = (np.nonzero(mouth > mouth.max() / 2)[axis] / SIDE for axis in (0, 1))
        top, middle, half = rows.min(), columns.mean(), np.ptp(columns) / 2
        skin = blur(ramp(face, 0.5, 0.8) * (1 - grow(ears_of(face), 3)), 1.5)
        # Each cheek runs from the mouth's middle to the outline, however the head is turned.
        edges = np.nonzero(skin[round(0.68 * SIDE)] > 0.5)[0] / SIDE
        left, right = (middle - edges.min(initial=0.35), edges.max(initial=0.65) - middle)
        out = np.where(across < middle, (middle - across) / max(left, 0.1), (across - middle) / max(right, 0.1))
        wide = np.abs(across - middle) / (half + 0.02)
        nose = np.clip(top - 0.044, 0.638, 0.685)
        corners = rows[np.abs(columns - middle) > 0.8 * half].mean()

        arch = nose + (corners - nose - 0.025).clip(0.01) * (wide / 1.1) ** 3
        moustache = ramp(down - arch, -0.01, 0.02) * (1 - ramp(wide, 1.0, 1.45)) * (1 - ramp(down - corners, 0, 0.03))
        moustache *= 1.1 - 0.5 * (1 - ramp(wide, 0.02, 0.14))
        below = ramp(down - corners, -0.015, 0.025)
        under_lip = 1 - ramp(np.hypot((wide - 0.47) / 0.36, (down - rows.max() - 0.004) / 0.04), 0.4, 1.2)
        chin = below * (0.6 + 0.55 * ramp(down - rows.max(), 0.02, 0.08)) * (1 - ramp(wide, 1.0, 1.45))
        line = corners - (corners - 0.53) * ramp(out, 0.45, 1.2) ** 1.5
        cheeks = 0.85 * ramp(down - line, -0.075, 0.09) ** 1.4 * ramp(wide, 0.8, 1.2)
        zones = np.dstack([moustache, chin, cheeks]).astype(np.float32)
        uneven = 1 + 0.18 * resize(as_map(random.standard_normal((40, 40))), SIDE)
        density = zones.max(2, keepdims=True)
        grown = (zones * ramp(self.growth, 0, 0.25)).max(2, keepdims=True) / (density + 1e-6)
        jaw = np.maximum(skin, 0.7 * blur(np.roll(skin, 6, axis=0), 3) * ramp(down, 0.74, 0.86))
        density = density * uneven * jaw * (1 - 0.8 * under_lip) * (1 - blur(grow(mouth, 1), 1))
        growth = (zones * self.growth * (0.6, 1.25, 1)).sum(2, keepdims=True) / (
            (zones * (self.growth > 0)).sum(2, keepdims=True) + 1e-6
        )

        roots = scatter(density, HAIRS, random)[:, None]
        rim = 1 - blur(shrink(skin, 5), 4)
        sideways = np.sign(across - middle) * (
            0.9 * moustache * ramp(wide, 0, 0.7) - 0.5 * cheeks * (1 - 0.8 * rim) * ramp(down, 0.62, 0.85)
        )
        tufts, gloss = (
            sample(resize(as_map(random.standard_normal((cells, cells))), SIDE), roots) for cells in (64, 48)
        )
        veer, bend, size, tone, height = random.standard_normal((5, *roots.shape), np.float32)
        along = np.linspace(0, 1, POINTS, dtype=np.float32)
        length = LENGTH * sample(growth * (0.22 + 0.78 * blur(density, 2).clip(0, 1)), roots) * np.exp(0.25 * size)
        heading = (
            np.pi / 2
            - sample(sideways, roots)
            + 0.3 * tufts
            + 0.28 * veer
            + bend * (along - 0.3)
            + 0.35 * np.sin(7 * along + 9 * size)
        )
        paths = roots + np.cumsum(length / POINTS * np.exp(1j * heading), axis=1) - 0.2j * length
        # Every root is there at any growth, so that a film's hairs stay in their places.
        depth = np.where(random.random(roots.shape) < sample(grown, roots), 0.4 + 0.3 * along + 0.08 * height, -1)
        underside = sample(rim * ramp(down, 0.72, 0.88), roots)
        shade = 0.45 * tone + 0.14 * gloss + 0.7 * (along - 0.7) + 0.18 * height - 0.4 * underside
        return draw(paths, depth, shade, side, FINENESS)
