"""Opens a real mouth by parting its lips and dropping its jaw. The generator's gasps have garbled teeth."""

from typing import NamedTuple

import numpy as np

from atelier_engine.photos import parts
from atelier_engine.photos.complexion import monochrome_palette
from atelier_engine.photos.fibres import Points, sample
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.jaw import Mouth
from atelier_engine.photos.lips import find_mouth
from atelier_engine.photos.maps import Pixels, as_map, blur, grow, luma, mix, noise, places, ramp, resize
from atelier_engine.photos.patch import Canvas, Patch

SIDE = 512
GAP, TEETH = 0.064, 0.021
"""Their heights, in shares of the face's square."""
WIDEST = 1.5
UPPER_LIP = 0.22
"""Its share of the movement."""
PURSED, PARTED = 0.2, 0.92
"""How much narrower the mouth gets, and the share of its width that opens."""
FLESH = np.array([1.3, 0.72, 0.8], np.float32)


class Gasp(NamedTuple):
    opening: float = 0.0
    left: complex = 0j
    right: complex = 0j
    """The ends of the line between the closed lips, in the face's square."""
    sag: float = 0.0
    black: float = 0.0
    """The photo's deepest shadow."""
    colourful: float = 1.0
    """0 in a grey or sepia photo."""
    skin: Pixels = np.zeros(3, np.float32)

    @classmethod
    def on(cls, square: Pixels, lips: Pixels, opening: float) -> Gasp:
        """The face in `square` has its mouth closed, and `lips` are the look-alike's."""
        mouth = Mouth.of(resize(find_mouth(square, resize(lips, len(square))), parts.SIDE))
        left, right = (complex(mouth.middle + way * mouth.half_width, mouth.corners) for way in (-1, 1))
        down, across = places(len(square))
        around = (np.abs(down - mouth.top + 0.07) < 0.1) & (np.abs(across - mouth.middle) < 0.15)
        skin = np.quantile(square[around[:, :, 0]], 0.65, axis=0).astype(np.float32)
        black = min(float(np.quantile(luma(square), 0.004)), 0.2 * float(skin.mean()))
        colourful = float(monochrome_palette(square) is None)
        return cls(min(opening, WIDEST), *_darkest_line(square, left, right), max(black, 0), colourful, skin)

    @classmethod
    def of(cls, numbers: Pixels) -> Gasp:
        opening, left_x, left_y, right_x, right_y, sag, black, colourful = numbers[:8].tolist()
        return cls(opening, complex(left_x, left_y), complex(right_x, right_y), sag, black, colourful, numbers[8:])

    @property
    def numbers(self) -> Pixels:
        ends = self.left.real, self.left.imag, self.right.real, self.right.imag
        return np.hstack([self.opening, *ends, self.sag, self.black, self.colourful, self.skin]).astype(np.float32)

    def towards(self, other: Gasp, done: float) -> Gasp:
        """A closed mouth has no place of its own."""
        first, last = (one if one.opening else (other if other.opening else self) for one in (self, other))
        opening = float(mix(self.opening, other.opening, done))
        return Gasp.of(mix(first.numbers, last.numbers, done))._replace(opening=opening)

    def patches(self, frame: Frame) -> list[Patch]:
        if not self.opening:
            return []
        down, across = places(SIDE)
        middle, half = (self.left + self.right) / 2, (self.right - self.left) / 2
        beside = (across - middle.real) / half.real
        nearness = np.exp(-((beside / 1.2) ** 2) - ((down - middle.imag - 0.02) / 0.085) ** 2)
        pursing = PURSED * self.opening * beside * nearness * (1 + np.abs(beside))
        wide = beside + pursing
        seam = middle.imag + half.imag * wide + self.sag * (1 - wide**2).clip(0)
        gap = GAP * self.opening * (1 - (wide / PARTED) ** 2).clip(0) ** 0.75
        under_top, under_bottom = down - seam + UPPER_LIP * gap, down - seam - (1 - UPPER_LIP) * gap

        # Further from the lips, the whole jaw moves as one.
        jaw = GAP * self.opening * np.exp(-((beside * half.real / 0.17) ** 2))
        drop = mix(gap, jaw, ramp(down - seam - gap, -0.01, 0.13)) * (1 - ramp(down - seam, 0.08, 0.98 - middle.imag))
        lift = UPPER_LIP * gap * (1 - ramp(-under_top, 0.015, 0.08))
        fall = np.clip(seam - down, -(1 - UPPER_LIP) * drop, lift)
        canvas = Canvas(np.zeros((SIDE, SIDE, 3), np.float32))
        depth = np.minimum(under_top, -under_bottom) - 0.004 * (1 - ramp(gap, 0, 0.01))
        canvas.lay(self.black + 0.1 * self.skin + 0 * depth, 0.5 * ramp(depth, -0.014, 0.002) * ramp(gap, 0, 0.02))
        canvas.lay(self._inside(wide, under_top, gap), ramp(depth, -0.005, 0.004) * ramp(gap, 0, 0.005))
        return [canvas.patch(frame, as_map(np.dstack([pursing * half.real, fall])))]

    def _inside(self, wide: Pixels, under_top: Pixels, gap: Pixels) -> Pixels:
        brightness = self.skin.mean() + 1e-3
        hue = (self.skin + 0.02) / (brightness + 0.02)
        bumps = noise(np.random.default_rng(0), SIDE // 8, SIDE)
        tongue = ramp(under_top / (gap + 1e-4) - 0.45 * wide**2, 0.4, 0.85) * (1 + 0.13 * bumps)
        pixels = brightness * hue**0.7 * FLESH**self.colourful * (0.08 + 0.32 * tongue)
        # Each tooth is narrower than the last, as the row curves away.
        clefts = np.cos(np.pi * 4.6 * np.abs(wide) ** 1.15) ** 16
        edge = TEETH * (1 - (wide / 0.88) ** 2) - 0.0015 * clefts + 0.0006 * bumps
        light = (0.6 + 0.6 * ramp(under_top, 0, 0.8 * TEETH)) * (1 - 0.28 * clefts) * (1 + 0.03 * bumps)
        light *= 1 - 0.8 * ramp(np.abs(wide), 0.2, 0.85)
        return self.black + mix(pixels, brightness * hue**0.45 * light, ramp(edge - under_top, -0.003, 0.003))


def _darkest_line(square: Pixels, left: complex, right: complex) -> tuple[complex, complex, float]:
    """The ends and the sag of the darkest arc near a straight line."""
    shades = np.log(luma(square).clip(0) + 0.05)
    valleys = blur(shades, len(square) / 90) - blur(shades, len(square) / 400)
    shifts, along = np.linspace(-0.028, 0.028, 23), np.linspace(0.1, 0.9, 40)
    at_left, at_right, at_middle = (axis.reshape(-1, 1) for axis in np.meshgrid(shifts, shifts, shifts))
    sags, lefts, rights = at_middle - (at_left + at_right) / 2, left + 1j * at_left, right + 1j * at_right
    arcs = lefts * (1 - along) + rights * along + 4j * sags * along * (1 - along)
    strain = at_left**2 + at_right**2 + 3 * sags**2
    best = (sample(valleys, arcs).mean(1, keepdims=True) - 30 * strain).argmax()
    left, right, sag = lefts.item(best), rights.item(best), sags.item(best)

    # Thin lips end before the mouth does, so the arc goes on for as long as it stays dark.
    def point(share: Pixels | float) -> Points:
        return np.asarray(left * (1 - share) + right * share + 4j * sag * share * (1 - share))

    beyond, usual = np.linspace(0, 0.45, 30), sample(valleys, arcs[best]).mean()
    troughs = grow(valleys, len(square) // 128)
    first, last = (
        beyond[np.cumprod(sample(troughs, point(end + way * beyond[1:])) > 0.5 * usual).sum()].clip(0.04)
        for end, way in ((0, -1), (1, 1))
    )
    return point(-first).item(), point(1 + last).item(), sag * (1 + first + last) ** 2
