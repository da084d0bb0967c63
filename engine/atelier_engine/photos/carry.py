"""Carries an edit of the generator's look-alike over to the real face.

What only moves is moved in the photo. What changes in shade or texture is changed band by band. The generator's
own pixels are used only for what the photo does not have, such as teeth, glasses or another hairstyle.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from PIL import Image

from atelier_engine.faces.regions import Region
from atelier_engine.photos.bands import carry_bands
from atelier_engine.photos.beard import Beard
from atelier_engine.photos.complexion import monochrome_palette, new_teeth, real_beard, with_own_complexion
from atelier_engine.photos.eyes import Eyes
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.hair import Hair
from atelier_engine.photos.hairstyle import HairChange
from atelier_engine.photos.lips import Lipstick
from atelier_engine.photos.maps import (
    Pixels,
    as_map,
    blur,
    distance,
    grow,
    luma,
    mean_of,
    mix,
    optical_flow,
    places,
    ramp,
    resize,
    shrink,
    spread,
    warp,
)
from atelier_engine.photos.parts import AROUND_EYES, SIDE, Drawing, Kept, Parts, ears_of, window
from atelier_engine.photos.patch import Canvas, Patch
from atelier_engine.photos.trace import Tracing, square_of

LARGEST_SIDE = 512
"""The generator has little detail beyond this. The photo's own is kept at any size."""
SHADOW = 0.1
"""Added before ratios of brightness, which mean little in the dark."""
NO_CURLS: Mapping[float, float] = {}

type Layer = Beard | Lipstick | Eyes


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
        self._palette = monochrome_palette(real)

        # The look-alike's features lie a few pixels off the real ones.
        face = ramp(self._own.face, 0.5, 0.9) * frame.coverage(photo.size, SIDE)
        offsets = optical_flow(real, resize(self._pixels(lookalike.picture), SIDE)).clip(-0.025, 0.025)
        self._register = blur(offsets * face, 9) / (blur(face, 9) + 0.1)
        self._before, self._old = self._registered(lookalike)

    def carry(
        self, edited: Drawing, layers: Sequence[Layer] = (), curls: Mapping[float, float] = NO_CURLS
    ) -> list[Patch]:
        """The patches to lay on the photo, in order. `curls` has how far those of each tightness show."""
        after, new = self._registered(edited)
        small_before = resize(self._before, SIDE)
        hair = HairChange.between(small_before, resize(after, SIDE), self._old, new, edited)
        hair = replace(hair, curls={tightness: share for tightness, share in curls.items() if tightness * share})
        patches, real, treated = self._treat_hair(hair, after, new)
        # What became of the hair must not glow on the skin beside it.
        after = mix(after, self._before, resize(blur(grow(treated, 3), 1.5), self.side))
        small_after, clear = resize(after, SIDE), 1 - blur(grow(treated, 4), 3)

        changed = blur(grow(ramp(distance(small_before, small_after, 2), 0.008, 0.025), 4), 3) * window()
        changed *= blur(grow(ramp(self._own.head, 0.1, 0.5), 10), 3)  # the look-alike's head may be the larger
        if not edited.regions & {Region.PICTURE, Region.PERSON}:  # or age would bring earrings
            changed *= 1 - self._ears * (ramp(places(SIDE)[0], 0.5, 0.55) if Region.EYES in edited.regions else 1)
        moving = np.maximum(self._old.head, new.head) if hair.is_turned else self._old.face * new.face
        flow = _movement(small_before, small_after, ramp(moving, 0.2, 0.8), changed * clear)
        own, old = self._own.warp(flow), self._old.warp(flow)
        real, before = warp(real, flow), warp(self._before, flow)
        moved = ramp(SIDE * np.linalg.norm(flow, axis=2, keepdims=True), 1.5, 5)
        carried, keep, softened = carry_bands(real, before, after, own.face, moved)
        if Kept.COMPLEXION in edited.kept:
            is_free = bool(edited.regions & AROUND_EYES) * (1 - ramp(np.abs(places(self.side)[0] - 0.47), 0.09, 0.13))
            carried = mix(with_own_complexion(carried, real, own.face), carried, is_free)
            changed *= 1 - real_beard(real, own.face)

        # Outlines never match exactly, so bands are carried only where the photo and the drawings show the same part.
        skin = ramp(np.minimum(own.face, np.maximum(old.face, new.face)), 0.15, 0.6)
        strands = ramp(own.hair * old.hair * new.hair, 0.3, 0.8)
        changed *= clear * (1 - warp(self._misfit, flow).clip(0, 1))
        canvas = Canvas(real)
        canvas.lay(carried, blur(np.minimum(skin + strands, 1), 2) * changed, keep)
        fresh = _new_features(small_after - resize(before, SIDE), skin, flow)
        fresh *= ramp(new.face, 0.3, 0.7) * ramp(own.head, 0.2, 0.6)
        canvas.lay(self._with_own_lips(self._lit(softened)), fresh * changed)
        if Region.FACE in edited.regions:
            canvas.lay(*new_teeth(canvas.pixels, real, own.face))
        unedited = warp(self._real, flow).clip(0, 1) if layers else real
        for layer in layers:
            canvas.lay(*layer.on(canvas.pixels, unedited, self._own))
        return [self._in_palette(patch) for patch in (*patches, canvas.patch(self._frame, flow))]

    def lipstick(self, bare: Drawing, painted: Drawing, lips: Pixels) -> Lipstick:
        (before, parts), (after, _) = self._registered(bare), self._registered(painted)
        return Lipstick.between(before, after, self.placed(lips), parts.face)

    def placed(self, mask: Pixels) -> Pixels:
        """A mask of the look-alike's, over the real face."""
        return warp(resize(mask, self.side), self._register).clip(0, 1)

    def _in_palette(self, patch: Patch) -> Patch:
        """Dyes and beards have colours of their own, which a grey or sepia photo must not gain."""
        if self._palette is None:
            return patch
        slope, offset = self._palette
        return replace(patch, paint=luma(patch.paint) * slope + (1 - patch.keep) * offset)

    @cached_property
    def _ears(self) -> Pixels:
        return blur(grow(ears_of(self._own.face), 4), 2)

    def _treat_hair(self, change: HairChange, after: Pixels, new: Parts) -> tuple[list[Patch], Pixels, Pixels]:
        """Any patch for the real hair, the real square as it is after it, and where the hair is done with."""
        patches, real, hair = [], self._real, self._own.hair + self._old.hair + new.hair
        if not (change.dye or change.is_restyled or change.curls):
            return [], real, np.zeros_like(hair)
        if change.is_cut_off and (reason := self._hair.why_not_cut):
            self.notes = [reason]
            hair = hair + (places(SIDE)[0] < 0.38)  # or the scalp's shine would show on the forehead
            change = HairChange(None, curls=change.curls)
        if change.dye or change.is_restyled or change.curls:
            patch, covered = self._hair.changed(change, after, self._lit(after), new)
            keep, paint, mask = (square_of(field) for field in (patch.keep, patch.paint, patch.mask))
            patches, real, hair = [patch], mix(real, keep * real + paint, mask), hair + square_of(covered)
        return patches, real, ramp(hair, 0.3, 0.8)

    def _lit(self, drawn: Pixels) -> Pixels:
        return (drawn + SHADOW) * self._lighting - SHADOW

    def _with_own_lips(self, lit: Pixels) -> Pixels:
        """The look-alike's lips are often redder than the person's."""
        before, real = (resize(pixels, SIDE) for pixels in (self._lit(self._before), self._real))
        lips = _lips(before, self._own.face)
        shift = mean_of(real - before, lips) * ramp(lips.sum(), 20, 100)
        return as_map(lit + resize(_lips(resize(lit, SIDE), self._own.face), self.side) * (shift - shift.mean()))

    @cached_property
    def _misfit(self) -> Pixels:
        """Where the face's outline runs differently in the photo and in the look-alike."""
        rim = 1 - blur(shrink(ramp(self._own.face * self._old.face, 0.5, 0.9), 5), 2)
        unlike = distance(resize(self._real, SIDE), resize(self._lit(self._before), SIDE), 1.5)
        return rim * blur(grow(ramp(unlike, 0.14, 0.28), 2), 2)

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


def _movement(before: Pixels, after: Pixels, face: Pixels, where: Pixels) -> Pixels:
    """The flow from `after` to `before`, trusted only where it explains the change."""
    flow, where = optical_flow(after, before), where * grow(face, 7)
    error = warp(before, flow) - after
    trust = where * (1 - ramp(distance(error, blur(error, 8), 2), 0.03, 0.09))
    # Bare skin gives flow nothing to hold on to, so there it follows the features around.
    edges = trust * (0.03 + ramp(distance(after, blur(after, 2), 1.5), 0.008, 0.03))
    broad = blur(flow * edges, 9) / (blur(edges, 9) + 0.003)
    fine = (blur(flow * edges, 2.5) + 0.1 * broad) / (blur(edges, 2.5) + 0.1)
    # Any unevenness would show in the outline, and in the background beside it.
    inner = blur(shrink(face, 9), 4)
    return mix(0.7 * blur(broad, 6), fine, inner) * blur(where, 5)


def _lips(pixels: Pixels, face: Pixels) -> Pixels:
    """What is redder than the skin, around the mouth."""
    down, across = places(SIDE)
    mouth = 1 - ramp(np.hypot((across - 0.5) / 0.2, (down - 0.74) / 0.11), 0.8, 1)
    redness = np.log((pixels[:, :, :1].clip(0) + SHADOW) / (pixels[:, :, 1:2].clip(0) + SHADOW))
    teeth = ramp(luma(pixels) / mean_of(luma(pixels), face), 0.95, 1.1)
    return mouth * ramp(redness - mean_of(redness, face), 0.03, 0.15) * (1 - teeth)


def _new_features(difference: Pixels, skin: Pixels, flow: Pixels) -> Pixels:
    """Where the edit differs by more than a shade, or where the real pixels would be torn."""
    down, across = np.gradient(SIDE * flow, axis=(0, 1))
    torn = ramp(as_map(np.sqrt((down**2 + across**2).sum(2))), 0.4, 0.8)
    unlike = ramp(distance(difference, spread(difference, skin, 10), 1.5), 0.06, 0.13)
    return blur(grow(np.maximum(torn, unlike), 1), 1.2)
