"""Carries an edit of the generator's look-alike over to the real face.

What only moves is moved in the photo. What changes in shade or texture is changed band by band. The generator's
own pixels are used only for what the photo does not have, such as teeth, glasses or another hairstyle.
"""

from functools import cached_property

import numpy as np
from PIL import Image

from atelier_engine.photos.bands import carry_bands
from atelier_engine.photos.encoder import Encoder
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.hair import SQUARE, Dye, Hair, matte_of
from atelier_engine.photos.maps import (
    Pixels,
    as_batch,
    as_map,
    blur,
    dot,
    grow,
    luma,
    mean_of,
    mix,
    optical_flow,
    ramp,
    resize,
    spread,
    warp,
)
from atelier_engine.photos.network import INPUT_SIDE
from atelier_engine.photos.parts import SIDE, Drawing, Parts
from atelier_engine.photos.patch import Patch

LARGEST_SIDE = 512
"""The generator has little detail beyond this. The photo's own is kept at any size."""
RESTYLED, CUT_OFF = 0.18, 0.35
"""The share of the hair's area that must come or go for it to be drawn anew, and go for the real hair to be erased."""


class Carrier:
    def __init__(self, encoder: Encoder, photo: Image.Image, frame: Frame, lookalike: Drawing) -> None:
        self._photo, self._frame = photo, frame
        self.side = SIDE if frame.side < 1.2 * SIDE else LARGEST_SIDE
        self._real = frame.crop(photo, self.side)
        real = resize(self._real, SIDE)
        reading = encoder.read(as_batch(resize(real, INPUT_SIDE), encoder.space.basis.device))
        self._own = Parts.of(reading.parts.softmax(1))
        self._palette = _monochrome_palette(real)

        # The look-alike's features lie a few pixels off the real ones.
        face = ramp(self._own.face, 0.5, 0.9) * frame.coverage(photo.size, SIDE)
        offsets = optical_flow(real, resize(self._pixels(lookalike.picture), SIDE)).clip(-0.025, 0.025)
        self._register = blur(offsets * face, 9) / (blur(face, 9) + 0.1)
        self._before, self._old = self._registered(lookalike)

    def carry(self, edited: Drawing) -> list[Patch]:
        after, new = self._registered(edited)
        small_before, small_after = resize(self._before, SIDE), resize(after, SIDE)
        changed = blur(grow(ramp(_distance(small_before, small_after, 2), 0.008, 0.025), 4), 3)
        flow = _movement(small_before, small_after, grow(self._old.face * new.face, 5) * changed)
        own, old = self._own.warp(flow), self._old.warp(flow)
        area = float(old.hair.sum()) + 0.03 * SIDE**2
        growth = (new.hair - old.hair) * (1 - np.maximum(old.body, new.body))  # long hair is often read as clothes
        gained, lost = (float(ramp(sign * growth, 0.3, 0.7).sum()) / area for sign in (1, -1))

        patches, real, before = [], self._real, self._before
        kept_hair = ramp(self._old.hair * new.hair, 0.5, 0.9)
        dye = Dye.between(small_before, small_after, kept_hair)
        if lost > CUT_OFF:
            patches.append(self._hair.removed())
        elif dye.depth > 0.02 and kept_hair.mean() > 0.01:
            patches.append(self._hair.dyed(dye))
            before = before + resize(dye.tint(small_before, self._old.hair)[0], self.side)
        for patch in patches:
            keep, paint, mask = (resize(field[SQUARE], self.side) for field in (patch.keep, patch.paint, patch.mask))
            real = mix(real, keep * real + paint, mask)
        real, before = warp(real, flow), warp(before, flow)
        small_before = resize(before, SIDE)

        # Outlines never match exactly, so bands are carried only where all three pictures show the same part.
        carried, keep, sharp = carry_bands(real, before, after, own.face)
        skin = ramp(np.minimum(own.face, np.maximum(old.face, new.face)), 0.15, 0.6)
        hairline = blur(grow(ramp(own.hair + old.hair + new.hair, 0.3, 0.8), 3), 3) * dye.depth
        skin *= 1 - hairline
        hair = ramp(own.hair * old.hair * new.hair, 0.3, 0.8) * (lost <= CUT_OFF)
        shared = blur(np.minimum(skin + hair, 1), 2) * changed * _window()
        canvas = Canvas(real)
        canvas.lay(carried, shared, keep)

        tone = ramp(self._own.face * self._old.face, 0.5, 0.9)
        lighting = (spread(resize(self._real, SIDE), tone, 10) + 0.1) / (
            spread(resize(self._before, SIDE), tone, 10) + 0.1
        )
        drawn_skin = (sharp + 0.1) * resize(lighting, self.side) - 0.1
        difference = small_after - small_before
        fresh = ramp(_distance(difference, spread(difference, skin, 10), 1.5), 0.06, 0.13)
        fresh = blur(grow(np.maximum(fresh, ramp(_strain(flow), 0.4, 0.8)), 1), 1.2) * (1 - hairline)
        canvas.lay(
            drawn_skin,
            fresh * ramp(new.face, 0.3, 0.7) * ramp(np.maximum(own.face, own.hair), 0.2, 0.6) * changed * _window(),
        )

        if lost > CUT_OFF:
            scalp = matte_of(small_after, new.head) * blur(grow(1 - ramp(own.face * old.face, 0.5, 0.9), 5), 4)
            canvas.lay(drawn_skin, scalp * blur(grow(ramp(own.hair + old.hair, 0.2, 0.6), 6), 4) * _window())
        if lost > CUT_OFF or gained + lost > RESTYLED + 0.4 * dye.depth:  # dyed real hair looks better
            shift = (mean_of(resize(self._real, SIDE), kept_hair) - dye.old) * (1 - 0.7 * dye.depth)
            canvas.lay(
                sharp + shift, matte_of(small_after, new.hair) ** 2 * (1 - ramp(new.face, 0.5, 0.9)) * _window(0.8)
            )

        mask = ramp(np.maximum(canvas.touched, 2 * SIDE * np.abs(flow).max(2, keepdims=True)), 0.02, 0.1)
        return [*patches, Patch(self._frame, flow, canvas.keep, canvas.pixels - canvas.keep * real, mask)]

    @cached_property
    def _hair(self) -> Hair:
        return Hair(self._photo, self._frame, self._own, self._old)

    def _registered(self, drawing: Drawing) -> tuple[Pixels, Parts]:
        return warp(self._pixels(drawing.picture), self._register), Parts.of(drawing.parts).warp(self._register)

    def _pixels(self, picture: Image.Image) -> Pixels:
        pixels = resize(as_map(picture.reduce(max(1, picture.width // self.side))) / 255, self.side)
        return pixels if self._palette is None else luma(pixels) * self._palette[0] + self._palette[1]


class Canvas:
    """Layers over the real pixels, with how much of their own detail is left."""

    def __init__(self, real: Pixels) -> None:
        self.pixels = real
        self.keep: Pixels = np.ones_like(real[:, :, :1])
        self.touched: Pixels = np.zeros((SIDE, SIDE, 1), np.float32)

    def lay(self, pixels: Pixels, mask: Pixels, keep: Pixels | float = 0.0) -> None:
        self.touched = np.maximum(self.touched, mask)
        mask = resize(mask, len(pixels))
        self.pixels, self.keep = mix(self.pixels, pixels, mask), self.keep + mask * (keep - self.keep)


def _movement(before: Pixels, after: Pixels, where: Pixels) -> Pixels:
    """The flow from `after` to `before`, trusted only where it explains the change."""
    flow = optical_flow(after, before)
    error = warp(before, flow) - after
    trust = where * (1 - ramp(_distance(error, blur(error, 8), 2), 0.03, 0.09))
    return blur(flow * trust, 2.5) / (blur(trust, 2.5) + 0.05) * blur(where, 4) * _window()


def _strain(flow: Pixels) -> Pixels:
    down, across = np.gradient(SIDE * flow, axis=(0, 1))
    return as_map(np.sqrt((down**2 + across**2).sum(2)))


def _distance(first: Pixels, second: Pixels, sigma: float) -> Pixels:
    return np.sqrt(blur(dot(first - second, first - second), sigma))


def _window(full: float = 0.9) -> Pixels:
    """Fades to nothing at the square's edge. It is rounded, so that hair which reaches that far ends in a curve."""
    steps = np.abs(np.linspace(-1, 1, SIDE, dtype=np.float32)) ** 3
    return as_map(1 - ramp(np.cbrt(steps[:, None] + steps), full, 1))


def _monochrome_palette(pixels: Pixels) -> Pixels | None:
    """For a grey or sepia photo, the slope and offset of its colours against their brightness."""
    colours = resize(pixels, 64).reshape(-1, 3)
    shades = np.pad(luma(colours[None])[0], ((0, 0), (0, 1)), constant_values=1)
    palette = np.linalg.lstsq(shades, colours, rcond=None)[0].astype(np.float32)
    return palette if np.std(shades @ palette - colours) < 0.006 else None
