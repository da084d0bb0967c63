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
from atelier_engine.photos.hair import SQUARE, Hair, matte_of
from atelier_engine.photos.hairstyle import HairChange
from atelier_engine.photos.maps import (
    Pixels,
    as_batch,
    as_map,
    blur,
    distance,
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
SHADOW = 0.1
"""Added before ratios of brightness, which mean little in the dark."""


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
        """The patches to lay on the photo, in order."""
        after, new = self._registered(edited)
        small_before, small_after = resize(self._before, SIDE), resize(after, SIDE)
        changed = blur(grow(ramp(distance(small_before, small_after, 2), 0.008, 0.025), 4), 3)
        flow = _movement(small_before, small_after, grow(self._old.face * new.face, 5) * changed)
        own, old = self._own.warp(flow), self._old.warp(flow)
        hair = HairChange.between(small_before, small_after, old, new)

        patches, real, before = self._treat_hair(hair)
        real, before = warp(real, flow), warp(before, flow)
        carried, keep, softened = carry_bands(real, before, after, own.face)
        canvas = Canvas(real)

        # Outlines never match exactly, so bands are carried only where the photo and the drawings show the same part.
        clear_of_dye = 1 - hair.dye.depth * blur(grow(ramp(own.hair + old.hair + new.hair, 0.3, 0.8), 3), 3)
        skin = ramp(np.minimum(own.face, np.maximum(old.face, new.face)), 0.15, 0.6) * clear_of_dye
        strands = ramp(own.hair * old.hair * new.hair, 0.3, 0.8) * (not hair.is_cut_off)
        canvas.lay(carried, blur(np.minimum(skin + strands, 1), 2) * changed * _window(), keep)

        lit = (softened + SHADOW) * self._lighting - SHADOW
        fresh = _new_features(small_after - resize(before, SIDE), skin, flow) * clear_of_dye
        canvas.lay(lit, fresh * ramp(new.face, 0.3, 0.7) * ramp(own.head, 0.2, 0.6) * changed * _window())
        if hair.is_cut_off:
            scalp = matte_of(small_after, new.head) * blur(grow(1 - ramp(own.face * old.face, 0.5, 0.9), 5), 4)
            canvas.lay(lit, scalp * blur(grow(ramp(own.hair + old.hair, 0.2, 0.6), 6), 4) * _window())
        if hair.is_restyled:
            shift = (mean_of(resize(real, SIDE), hair.kept) - hair.dye.new) * (not hair.is_cut_off)
            matte = matte_of(small_after, new.hair) ** 2 * (1 - ramp(new.face, 0.5, 0.9))
            canvas.lay(softened + shift, matte * _window(0.8))

        mask = ramp(np.maximum(canvas.touched, 2 * SIDE * np.abs(flow).max(2, keepdims=True)), 0.02, 0.1)
        return [*patches, Patch(self._frame, flow, canvas.keep, canvas.pixels - canvas.keep * real, mask)]

    def _treat_hair(self, hair: HairChange) -> tuple[list[Patch], Pixels, Pixels]:
        """Any patch for the real hair, then the real square and the look-alike as they are after it."""
        before = self._before
        if hair.is_cut_off:
            patch = self._hair.removed()
        elif hair.is_dyed:
            patch = self._hair.dyed(hair.dye)
            before = before + resize(hair.dye.tint(resize(before, SIDE), self._old.hair)[0], self.side)
        else:
            return [], self._real, before
        keep, paint, mask = (resize(field[SQUARE], self.side) for field in (patch.keep, patch.paint, patch.mask))
        return [patch], mix(self._real, keep * self._real + paint, mask), before

    @cached_property
    def _lighting(self) -> Pixels:
        """The broad light and colour of the real skin, over the look-alike's."""
        skin = ramp(self._own.face * self._old.face, 0.5, 0.9)
        real, drawn = (spread(resize(pixels, SIDE), skin, 10) + SHADOW for pixels in (self._real, self._before))
        return resize(real / drawn, self.side)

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
    trust = where * (1 - ramp(distance(error, blur(error, 8), 2), 0.03, 0.09))
    return blur(flow * trust, 2.5) / (blur(trust, 2.5) + 0.05) * blur(where, 4) * _window()


def _new_features(difference: Pixels, skin: Pixels, flow: Pixels) -> Pixels:
    """Where the edit differs by more than a shade, or where the real pixels would be torn."""
    down, across = np.gradient(SIDE * flow, axis=(0, 1))
    torn = ramp(as_map(np.sqrt((down**2 + across**2).sum(2))), 0.4, 0.8)
    unlike = ramp(distance(difference, spread(difference, skin, 10), 1.5), 0.06, 0.13)
    return blur(grow(np.maximum(torn, unlike), 1), 1.2)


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
