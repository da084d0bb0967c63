"""Opens a real mouth by parting its lips and dropping its jaw. The generator's gasps have garbled teeth."""

from typing import NamedTuple

import numpy as np

from atelier_engine.photos.fibres import sample
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.maps import Pixels, as_map, blur, luma, mix, places, ramp
from atelier_engine.photos.patch import Canvas, Patch

SIDE = 512
GAP, TEETH = 0.062, 0.016
"""Their heights, in shares of the face's square."""
UPPER_LIP = 0.14
"""Its share of the movement."""
PURSED, PARTED = 0.16, 0.86
"""How much narrower the mouth gets, and the share of its width that opens."""


class Gasp(NamedTuple):
    opening: float = 0.0
    left: complex = 0j
    right: complex = 0j
    """The ends of the line between the closed lips, in the face's square."""
    sag: float = 0.0
    skin: Pixels = np.zeros(3, np.float32)
    black: Pixels = np.zeros(3, np.float32)

    @classmethod
    def on(cls, square: Pixels, left: complex, right: complex, opening: float) -> Gasp:
        """`left` and `right` are roughly the corners of the closed mouth."""
        shades = np.log(luma(square).clip(0) + 0.05)
        valleys = blur(shades, len(square) / 90) - blur(shades, len(square) / 400)
        shifts = np.linspace(-0.02, 0.02, 17)
        lefts, rights, sags = (axis.reshape(-1, 1) for axis in np.meshgrid(shifts, shifts, shifts))
        along = np.linspace(0.1, 0.9, 40)
        lines = (left + 1j * lefts) * (1 - along) + (right + 1j * rights) * along + 4j * sags * along * (1 - along)
        best = (sample(valleys, lines).mean(1, keepdims=True) - 60 * (lefts**2 + rights**2 + sags**2)).argmax()
        around = sample_colours(square, (left + right) / 2)
        black = np.quantile(square.reshape(-1, 3), 0.004, axis=0).clip(0, 0.2 * around)
        return cls(
            opening, left + 1j * lefts.item(best), right + 1j * rights.item(best), sags.item(best), around, black
        )

    @classmethod
    def of(cls, numbers: Pixels) -> Gasp:
        opening, left_x, left_y, right_x, right_y, sag = numbers[:6].tolist()
        return cls(opening, complex(left_x, left_y), complex(right_x, right_y), sag, numbers[6:9], numbers[9:])

    @property
    def numbers(self) -> Pixels:
        ends = self.left.real, self.left.imag, self.right.real, self.right.imag
        return np.hstack([self.opening, *ends, self.sag, self.skin, self.black]).astype(np.float32)

    def scaled(self, share: float) -> Gasp:
        return self._replace(opening=share * self.opening)

    def patches(self, frame: Frame) -> list[Patch]:
        if not self.opening:
            return []
        down, across = places(SIDE)
        middle, half = (self.left + self.right) / 2, (self.right - self.left) / 2
        beside = (across - middle.real) / half.real
        nearness = np.exp(-((beside / 1.5) ** 2) - ((down - middle.imag - 0.02) / 0.085) ** 2)
        pursing = PURSED * self.opening * beside * nearness * (1 + np.abs(beside))
        wide = beside + pursing
        seam = middle.imag + half.imag * wide + self.sag * (1 - wide**2).clip(0)
        gap = GAP * self.opening * (1 - (wide / PARTED) ** 2).clip(0) ** 0.7
        under_top, under_bottom = down - seam + UPPER_LIP * gap, down - seam - (1 - UPPER_LIP) * gap

        # Further from the lips, the whole jaw moves as one.
        jaw = GAP * self.opening * np.exp(-((beside * half.real / 0.17) ** 2))
        drop = mix(gap, jaw, ramp(down - seam - gap, -0.01, 0.07)) * (1 - ramp(down - seam, 0.08, 0.98 - middle.imag))
        lift = UPPER_LIP * gap * (1 - ramp(-under_top, 0.015, 0.08))
        fall = np.clip(seam - down, -(1 - UPPER_LIP) * drop, lift)
        canvas = Canvas(np.zeros((SIDE, SIDE, 3), np.float32))
        depth = np.minimum(under_top, -under_bottom) - 0.004 * (1 - ramp(gap, 0, 0.01))
        canvas.lay(self.black + 0 * depth, 0.45 * ramp(depth, -0.011, 0.001) * ramp(gap, 0, 0.02))
        canvas.lay(self._inside(wide, under_top, gap), ramp(depth, -0.004, 0.002) * ramp(gap, 0, 0.005))
        return [canvas.patch(frame, as_map(np.dstack([pursing * half.real, fall])))]

    def _inside(self, wide: Pixels, under_top: Pixels, gap: Pixels) -> Pixels:
        """Its hues are powers of the skin's, so a grey photo stays grey."""
        brightness = self.skin.mean() + 1e-3
        hue = (self.skin + 0.02) / (brightness + 0.02)
        tongue = ramp(under_top / (gap + 1e-4) - 0.35 * wide**2, 0.45, 0.95)
        pixels = self.black + brightness * hue**2.2 * (0.045 + 0.17 * tongue)
        # Each tooth is narrower than the last, as the row curves away.
        clefts = np.cos(np.pi * 4.2 * np.abs(wide) ** 1.15) ** 16
        edge = TEETH * (1 - (wide / 0.72) ** 2) - 0.0015 * clefts
        light = (
            (0.5 + 0.5 * ramp(under_top, 0, TEETH)) * (1 - 0.22 * clefts) * (1 - 0.8 * ramp(np.abs(wide), 0.15, 0.75))
        )
        return mix(pixels, self.black + 1.05 * brightness * hue**0.45 * light, ramp(edge - under_top, -0.002, 0.002))


def sample_colours(square: Pixels, mouth: complex) -> Pixels:
    top, bottom, left, right = (
        len(square) * np.add([mouth.imag] * 2 + [mouth.real] * 2, (-0.2, 0.03, -0.12, 0.12))
    ).astype(int)
    return np.quantile(square[top:bottom, left:right].reshape(-1, 3), 0.65, axis=0).astype(np.float32)
