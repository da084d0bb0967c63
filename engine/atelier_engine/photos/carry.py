"""Carries an edit of the generator's look-alike over to the real face.

What only moves is moved in the photo. What changes in shade or texture is changed band by band. The generator's
own pixels are used only for what the photo does not have, such as teeth, glasses or another hairstyle.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from PIL import Image

from atelier_engine.photos.bands import carry_bands
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.hair import Hair
from atelier_engine.photos.hairstyle import HairChange
from atelier_engine.photos.maps import (
    Pixels,
    as_map,
    blur,
    distance,
    grow,
    luma,
    mix,
    optical_flow,
    ramp,
    resize,
    spread,
    warp,
)
from atelier_engine.photos.parts import SIDE, Drawing, Parts, window
from atelier_engine.photos.patch import Canvas, Patch
from atelier_engine.photos.trace import Tracing, square_of

LARGEST_SIDE = 512
"""The generator has little detail beyond this. The photo's own is kept at any size."""
SHADOW = 0.1
"""Added before ratios of brightness, which mean little in the dark."""
TOO_LONG = (
    "Long hair is not cut off, since nothing shows what lies behind it; try a photo with it tied back."
)


class Carrier:
    def __init__(
        self, photo: Image.Image, frame: Frame, own: Parts, lookalike: Drawing, trace: Callable[[], Tracing]
    ) -> None:
        """`own` is the encoder's reading of the photo. `trace` is called only if the hair changes."""
        self._photo, self._frame, self._own, self._trace = photo, frame, own, trace
        self.notes: list[str] = []
        self.side = SIDE if frame.side < 1.2 * SIDE else LARGEST_SIDE
        self._real = frame.crop(photo, self.side)
        real = resize(self._real, SIDE)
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

        patches, real, skin = [], self._real, ramp(np.minimum(own.face, np.maximum(old.face, new.face)), 0.15, 0.6)
        # Outlines never match exactly, so bands are carried only where the photo and the drawings show the same part.
        strands = ramp(own.hair * old.hair * new.hair, 0.3, 0.8)
        clear = np.ones_like(skin)
        if hair.is_cut_off and self._hair.is_long:
            self.notes = [TOO_LONG]
            strands, clear = 0 * strands, 1 - blur(grow(ramp(own.hair + old.hair + new.hair, 0.3, 0.8), 5), 3)
        elif hair.dye or hair.is_restyled:
            patch, covered = self._hair.changed(hair, after, self._lit(after), new)
            keep, paint, mask = (square_of(field) for field in (patch.keep, patch.paint, patch.mask))
            patches, real, strands = [patch], mix(real, keep * real + paint, mask), 0 * strands
            clear = 1 - blur(grow(ramp(square_of(covered) + old.hair + new.hair, 0.3, 0.8), 5), 3)

        real, before = warp(real, flow), warp(self._before, flow)
        carried, keep, softened = carry_bands(real, before, after, own.face)
        canvas = Canvas(real)
        canvas.lay(carried, blur(np.minimum(skin * clear + strands, 1), 2) * changed * window(), keep)
        fresh = _new_features(small_after - resize(before, SIDE), skin, flow) * clear
        canvas.lay(
            self._lit(softened), fresh * ramp(new.face, 0.3, 0.7) * ramp(own.head, 0.2, 0.6) * changed * window()
        )
        return [*patches, canvas.patch(self._frame, flow)]

    def _lit(self, drawn: Pixels) -> Pixels:
        return (drawn + SHADOW) * self._lighting - SHADOW

    @cached_property
    def _lighting(self) -> Pixels:
        """The broad light and colour of the real skin, over the look-alike's."""
        skin = ramp(self._own.face * self._old.face, 0.5, 0.9)
        real, drawn = (spread(resize(pixels, SIDE), skin, 10) + SHADOW for pixels in (self._real, self._before))
        return resize(real / drawn, self.side)

    @cached_property
    def _hair(self) -> Hair:
        return Hair(self._photo, self._frame, self.side, self._trace(), self._own.face)

    def _registered(self, drawing: Drawing) -> tuple[Pixels, Parts]:
        return warp(self._pixels(drawing.picture), self._register), Parts.of(drawing.parts).warp(self._register)

    def _pixels(self, picture: Image.Image) -> Pixels:
        pixels = resize(as_map(picture.reduce(max(1, picture.width // self.side))) / 255, self.side)
        return pixels if self._palette is None else luma(pixels) * self._palette[0] + self._palette[1]


def _movement(before: Pixels, after: Pixels, where: Pixels) -> Pixels:
    """The flow from `after` to `before`, trusted only where it explains the change."""
    flow = optical_flow(after, before)
    error = warp(before, flow) - after
    trust = where * (1 - ramp(distance(error, blur(error, 8), 2), 0.03, 0.09))
    return blur(flow * trust, 2.5) / (blur(trust, 2.5) + 0.05) * blur(where, 4) * window()


def _new_features(difference: Pixels, skin: Pixels, flow: Pixels) -> Pixels:
    """Where the edit differs by more than a shade, or where the real pixels would be torn."""
    down, across = np.gradient(SIDE * flow, axis=(0, 1))
    torn = ramp(as_map(np.sqrt((down**2 + across**2).sum(2))), 0.4, 0.8)
    unlike = ramp(distance(difference, spread(difference, skin, 10), 1.5), 0.06, 0.13)
    return blur(grow(np.maximum(torn, unlike), 1), 1.2)


def _monochrome_palette(pixels: Pixels) -> Pixels | None:
    """For a grey or sepia photo, the slope and offset of its colours against their brightness."""
    colours = resize(pixels, 64).reshape(-1, 3)
    shades = np.pad(luma(colours[None])[0], ((0, 0), (0, 1)), constant_values=1)
    palette = np.linalg.lstsq(shades, colours, rcond=None)[0].astype(np.float32)
    return palette if np.std(shades @ palette - colours) < 0.006 else None
