"""Carries an edit of the generator's look-alike over to the real face."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from atelier_engine.faces.regions import Part
from atelier_engine.photos.bands import carry_bands
from atelier_engine.photos.encoder import Encoder
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.maps import (
    Pixels,
    as_batch,
    as_map,
    blur,
    dot,
    grow,
    mix,
    optical_flow,
    ramp,
    resize,
    spread,
    warp,
)
from atelier_engine.photos.network import INPUT_SIDE
from atelier_engine.photos.patch import Patch

SIDE = 256
"""Of flows and masks. Lengths in this module are in its pixels."""


class Parts(NamedTuple):
    background: Pixels
    hair: Pixels
    face: Pixels
    body: Pixels

    @property
    def head(self) -> Pixels:
        return self.hair + self.face

    def warp(self, flow: Pixels) -> "Parts":
        return Parts(*(warp(part, flow).clip(0, 1) for part in self))


class Carrier:
    def __init__(
        self, encoder: Encoder, photo: Image.Image, frame: Frame, lookalike: Image.Image, most: int = 1024
    ) -> None:
        self._encoder = encoder
        self.side = side = min(
            most, SIDE if frame.side < 1.2 * SIDE else 2 * SIDE if frame.side < 4 * SIDE else 4 * SIDE
        )
        self._real = frame.crop(photo, side)
        real = resize(self._real, SIDE)
        self._real_parts = self._parse(real)
        drawn = self._pixels(lookalike)
        small = resize(drawn, SIDE)
        face = self._real_parts.face * frame.coverage(photo.size, SIDE)
        self._register = blur(optical_flow(real, small).clip(-0.03, 0.03) * face, 6)
        self._before = warp(drawn, self._register)
        self._before_parts = self._parse(small).warp(self._register)
        steps = np.minimum(np.arange(SIDE), np.arange(SIDE)[::-1]).astype(np.float32)
        edge = ramp(steps, 0, 14)
        self._window = (edge[:, None] * edge)[:, :, None]

    def carry(self, edited: Image.Image) -> Patch:
        side = self.side
        drawn = self._pixels(edited)
        after, new = warp(drawn, self._register), self._parse(resize(drawn, SIDE)).warp(self._register)
        small_before, small_after = resize(self._before, SIDE), resize(after, SIDE)
        difference = small_after - small_before
        changed = blur(grow(ramp(blur(dot(difference, difference), 2) ** 0.5, 0.008, 0.025), 4), 3)

        face = blur(grow(self._before_parts.face * new.face, 3), 4)
        flow = blur(optical_flow(small_after, small_before), 1.5) * face * changed * self._window
        real, before = warp(self._real, flow), warp(self._before, flow)
        own, old = self._real_parts.warp(flow), self._before_parts.warp(flow)
        result, keep = carry_bands(real, before, after, own.face)

        small_real, small_before = resize(real, SIDE), resize(before, SIDE)
        both = old.hair * new.hair
        dye = spread(small_after - small_before, both, 3)
        result = mix(result, real + resize(dye, side), resize(own.hair * (1 - old.hair), side))
        inside = resize(1 - own.background, side)
        result, keep = mix(real, result, inside), mix(np.ones_like(keep), keep, inside)

        grown = resize(ramp(new.hair - old.hair, 0.2, 0.7), side)
        result, keep = mix(result, after, grown), keep * (1 - grown)
        lost = ramp(old.hair - new.hair, 0.2, 0.7)
        gone = resize(grow(np.maximum(own.hair, lost), 2) * ramp(spread(lost, old.hair, 2), 0.3, 0.7), side)
        plate = spread(small_real, 1 - grow(ramp(1 - own.background, 0.1, 0.5), 4), 3)
        bare = mix(after, resize(plate, side), resize(ramp(new.background, 0.2, 0.8), side))
        result, keep = mix(result, bare, gone), keep * (1 - gone)

        head = blur(grow(ramp(np.maximum(own.head, new.head), 0.1, 0.5), 5), 3)
        mask = ramp(head * self._window * np.maximum(changed, np.maximum(own.hair, resize(gone, SIDE))), 0.02, 1)
        return Patch(flow, keep, result - keep * real, mask)

    def _pixels(self, picture: Image.Image) -> Pixels:
        return resize(as_map(picture.reduce(max(1, picture.width // self.side))) / 255, self.side)

    def _parse(self, pixels: Pixels) -> Parts:
        logits = self._encoder.read(as_batch(resize(pixels, INPUT_SIDE), self._encoder.space.basis.device)).parts
        shares = resize(logits[0].softmax(0).permute(1, 2, 0).contiguous().cpu().numpy(), SIDE)
        return Parts(*(shares[:, :, part, None].copy() for part in Part))
