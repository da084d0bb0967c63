"""Small copies of a photo, for previews and films."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from atelier_engine.photos.frame import Frame

MARGIN = 1.2


@dataclass(frozen=True)
class View:
    picture: Image.Image
    corner: complex
    zoom: float

    @classmethod
    def whole(cls, photo: Image.Image, long_side: int) -> View:
        zoom = long_side / max(photo.size)
        width, height = (max(1, round(side * zoom)) for side in photo.size)
        return cls(photo.resize((width, height), reducing_gap=2).convert("RGB"), 0, zoom)

    @classmethod
    def around(cls, photo: Image.Image, frames: Sequence[Frame], side: int) -> View:
        """A square over those faces. It reaches past the photo, in black, only where they would not fit otherwise."""
        centres, halves = np.array([f.centre for f in frames]), np.array([f.side / 2 for f in frames])
        spans = [(min(middles - halves), max(middles + halves)) for middles in (centres.real, centres.imag)]
        extent = max(end - start for start, end in spans)
        least = extent - min(frame.side for frame in frames) / 2
        length = round(min(MARGIN * extent, max(min(photo.size), least)))
        left, top = (
            round(min(max((start + end - length) / 2, 0), limit - length) if length <= limit else (limit - length) / 2)
            for (start, end), limit in zip(spans, photo.size, strict=True)
        )
        square = photo.crop((left, top, left + length, top + length)).convert("RGB")
        return cls(square.resize((side, side), Image.Resampling.LANCZOS), complex(left, top), side / length)

    def place(self, frame: Frame) -> Frame:
        return frame.placed_in(self.corner, self.zoom)
