"""Where a face's square lies in a photo, laid out as in the generator's training pictures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from atelier_engine.photos.maps import Pixels, as_map, blur

type Box = tuple[int, int, int, int]

EYES = complex(-0.006, -0.068)
"""Midway between the eyes, where the square runs from -1 to 1."""
EYE_TO_EYE, EYES_TO_MOUTH = 0.535, 0.528


@dataclass(frozen=True)
class Frame:
    """Points are complex numbers, so `centre + reach * z` scales, turns and shifts the square's point z."""

    centre: complex
    reach: complex
    """From the centre to the middle of the square's right edge, in the photo's pixels."""

    @classmethod
    def around(cls, landmarks: Sequence[Sequence[float]]) -> Frame:
        left_eye, right_eye, _, left_corner, right_corner = (complex(x, y) for x, y in landmarks)
        eyes = (left_eye + right_eye) / 2
        across = (right_eye - left_eye) / EYE_TO_EYE
        down = ((left_corner + right_corner) / 2 - eyes) / EYES_TO_MOUTH / 1j
        # Turning or nodding shortens only one of the two.
        reach = (across + down) / abs(across + down) * max(abs(across), abs(down))
        return cls(eyes - reach * EYES, reach)

    @property
    def side(self) -> float:
        return 2 * abs(self.reach)

    def without_drift(self, scale: complex, shift: complex) -> Frame:
        """The frame that is aligned, if this one's point z shows the aligned point `scale * z + shift`."""
        return Frame(self.centre - self.reach * shift / scale, self.reach / scale)

    def placed_in(self, corner: complex, zoom: float) -> Frame:
        """The same square in a part of the photo that begins at `corner` and is enlarged by `zoom`."""
        return Frame((self.centre - corner) * zoom, self.reach * zoom)

    def to_photo(self, side: int) -> NDArray[np.float64]:
        """[2, 3]: from the pixel indices of the square, drawn `side` wide, to those of the photo."""
        step = 2 * self.reach / side
        first = self.centre + (step / 2 - self.reach) * (1 + 1j) - (0.5 + 0.5j)
        return np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])

    def box_in(self, size: tuple[int, int], part: tuple[float, float, float, float] = (-1, -1, 1, 1)) -> Box:
        """The pixels of a photo of that size that hold the square, or a part of it."""
        corners = [self.centre + self.reach * complex(x, y) for x in part[::2] for y in part[1::2]]
        (left, right), (top, bottom) = (
            (min(max(math.floor(min(values)), 0), limit - 1), min(max(math.ceil(max(values)), 1), limit))
            for values, limit in zip(([z.real for z in corners], [z.imag for z in corners]), size, strict=True)
        )
        return left, top, right, bottom

    def crop(self, photo: Image.Image, side: int) -> Pixels:
        """[side, side, 3] in 0..1. Past the photo's edge, its last row or column goes on."""
        box = self.box_in(photo.size)
        factor = max(1, int(self.side / side / 1.5))
        frame = self.placed_in(complex(*box[:2]), 1 / factor)
        pixels: Pixels = as_map(photo.reduce(factor, box).convert("RGB")) / 255
        if frame.side > 1.1 * side:
            pixels = blur(pixels, 0.4 * math.sqrt((frame.side / side) ** 2 - 1))
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        square = cv2.warpAffine(pixels, frame.to_photo(side), (side, side), None, flags, cv2.BORDER_REPLICATE)
        return square.clip(0, 1).astype(np.float32)

    def coverage(self, size: tuple[int, int], side: int) -> Pixels:
        """[side, side, 1]: 1 where the square lies within a photo of that size."""
        indices = np.dstack([*np.meshgrid(np.arange(side), np.arange(side)), np.ones((side, side))])
        places = indices @ self.to_photo(side).T + 0.5
        return np.asarray(((places >= 0) & (places <= size)).all(2, keepdims=True), np.float32)
