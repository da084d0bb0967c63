"""Lays a change, worked out in a face's square, on the photo's own pixels at their own size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, product

import cv2
import numpy as np
from PIL import Image

from atelier_engine.photos.frame import Box, Frame
from atelier_engine.photos.maps import Pixels, as_map, as_picture, blur, mix, ramp, resize

STRIP_PIXELS = 1 << 19
"""A head that fills a large photo is done in strips, to bound the memory."""
GRAIN_TILE = 12
GRAIN_SIZE = 0.6
STILL = np.zeros((1, 1, 2), np.float32)


@dataclass(frozen=True)
class Patch:
    """Within `mask`, the result is `keep` times the photo moved by `flow`, plus `paint`."""

    frame: Frame
    flow: Pixels
    keep: Pixels
    paint: Pixels
    mask: Pixels

    def apply(self, photo: Image.Image) -> Image.Image:
        """An RGB or RGBA photo, changed. The one that is given stays as it is."""
        left, top, width, height = cv2.boundingRect((self.mask > 0).astype(np.uint8))
        if not width:
            return photo
        frame, result = self.frame, photo.copy()
        edges = np.array([left - 1, top - 1, left + width + 1, top + height + 1])
        west, north, east, south = 2 * edges / len(self.mask) - 1
        left, top, right, bottom = frame.box_in(photo.size, (west, north, east, south))
        kept, paint = self.keep, self.paint
        if (shrink := len(paint) / frame.side) > 1.1:  # or single hairs would sparkle on a small face
            kept, paint = (blur(field, 0.4 * math.sqrt(shrink**2 - 1)) for field in (kept, paint))
        turn = frame.to_photo(1)[:, :2].astype(np.float32)
        fields = np.dstack([resize(self.flow, len(self.mask)) @ turn.T, self.mask])
        grain = _grain_of(photo, frame)
        rows = max(1, STRIP_PIXELS // (right - left))
        for row in range(top, bottom, rows):
            box = (left, row, right, min(row + rows, bottom))
            flow, mask = np.split(_lay(fields, frame, box, cv2.INTER_LINEAR, cv2.BORDER_CONSTANT), [2], axis=2)
            keep = _lay(kept, frame, box, cv2.INTER_LINEAR)
            # What is painted gets the grain that was lost with the photo's pixels.
            white = np.random.default_rng(row).standard_normal(keep.shape, np.float32)
            noise = blur(white, GRAIN_SIZE) * (grain * np.sqrt(1 - np.minimum(keep, 1) ** 2))
            changed = keep * _moved(photo, box, flow) + _lay(paint, frame, box, cv2.INTER_CUBIC) + noise
            original = photo.crop(box)
            strip = Image.composite(as_picture(changed), original.convert("RGB"), as_picture(mask[:, :, 0]))
            if photo.mode == "RGBA":
                strip.putalpha(original.getchannel("A"))
            result.paste(strip, box)
        return result


class Canvas:
    """Layers over the real pixels, with how much of their own detail is left."""

    def __init__(self, real: Pixels) -> None:
        self._real = self.pixels = real
        self._keep: Pixels = np.ones_like(real[:, :, :1])
        self._touched: Pixels = np.zeros_like(self._keep)

    def lay(self, pixels: Pixels, mask: Pixels, keep: Pixels | float = 0.0) -> None:
        mask = resize(mask, len(pixels))
        self._touched = np.maximum(self._touched, mask)
        self.pixels, self._keep = mix(self.pixels, pixels, mask), self._keep + mask * (keep - self._keep)

    def patch(self, frame: Frame, flow: Pixels = STILL) -> Patch:
        """`flow` is what the real pixels were moved by."""
        moved = resize(2 * len(flow) * np.abs(flow).max(2, keepdims=True), len(self._touched))
        mask = ramp(np.maximum(self._touched, moved), 0.02, 0.1)
        return Patch(frame, flow, self._keep, self.pixels - self._keep * self._real, mask)


def moving(frame: Frame, flow: Pixels) -> Patch:
    """A patch that only moves the photo's pixels."""
    return Canvas(np.zeros((len(flow), len(flow), 3), np.float32)).patch(frame, flow)


def apply_all(photo: Image.Image, *groups: Sequence[Patch]) -> Image.Image:
    for patch in chain(*groups):
        photo = patch.apply(photo)
    return photo


def _lay(square: Pixels, frame: Frame, box: Box, method: int, border: int = cv2.BORDER_REPLICATE) -> Pixels:
    matrix = frame.placed_in(complex(*box[:2]), 1).to_photo(len(square))
    return as_map(cv2.warpAffine(square, matrix, (box[2] - box[0], box[3] - box[1]), None, method, border))


def _moved(photo: Image.Image, box: Box, flow: Pixels) -> Pixels:
    """The box's pixels in 0..1, each taken from `flow` pixels away."""
    margin = math.ceil(np.abs(flow).max()) + 2
    left, top = max(box[0] - margin, 0), max(box[1] - margin, 0)
    source = photo.crop((left, top, min(box[2] + margin, photo.width), min(box[3] + margin, photo.height)))
    across = flow[:, :, 0] + np.arange(box[0] - left, box[2] - left, dtype=np.float32)
    down = flow[:, :, 1] + np.arange(box[1] - top, box[3] - top, dtype=np.float32)[:, None]
    moved = cv2.remap(np.asarray(source.convert("RGB")), across, down, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    return as_map(moved) / 255


def _grain_of(photo: Image.Image, frame: Frame) -> float:
    """The deviation of white noise that, once blurred, is about as rough as the smoother places around the face."""
    roughness = []
    for across, down in product(np.linspace(-0.8, 0.8, 6).tolist(), repeat=2):
        left, top, _, _ = frame.box_in(photo.size, (across, down, across, down))
        tile = photo.crop((left, top, min(left + GRAIN_TILE, photo.width), min(top + GRAIN_TILE, photo.height)))
        shades = as_map(tile.convert("L")) / 255
        roughness.append(np.median(np.abs(shades - blur(shades, GRAIN_SIZE))))
    return 4 * float(np.quantile(roughness, 0.25))
