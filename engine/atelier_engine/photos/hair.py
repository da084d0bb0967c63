"""Dyes, restyles or removes real hair, in a frame twice as wide as the face's square."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from PIL import Image

from atelier_engine.photos.curls import curled, wound
from atelier_engine.photos.dye import BLACK, Strands
from atelier_engine.photos.fibres import Drawn, softness
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.hairstyle import HairChange
from atelier_engine.photos.hidden import Hidden
from atelier_engine.photos.maps import (
    Pixels,
    blur,
    distance,
    grow,
    luma,
    mean_of,
    mix,
    places,
    ramp,
    resize,
    shrink,
    softly_under,
    spread,
)
from atelier_engine.photos.matting import matte_of, snap, thinned, unmix
from atelier_engine.photos.parts import SIDE, Parts, ears_of, window
from atelier_engine.photos.patch import Canvas, Patch
from atelier_engine.photos.skull import reshaped, with_pores
from atelier_engine.photos.texture import draw_strands, grain_of_hair, quilt
from atelier_engine.photos.trace import WIDE, Tracing, square_of, wide_frame, widen

TOO_LONG = "Hair that covers the chest is not cut off, since nothing shows what lies behind it; try it tied back."
UNDER_A_HAT = "Hair under a hat is not cut off; try a photo without it."


class Wig(NamedTuple):
    """The look-alike's hair, in the wide frame."""

    matte: Pixels
    core: Pixels
    """Where it is mixed neither with the generator's background nor with its face."""
    detail: Pixels
    """Its locks and strands, in logarithms."""
    colour: Pixels
    """[3]: its mean, in logarithms."""

    @classmethod
    def of(cls, drawn: Pixels, parts: Parts) -> Wig:
        side, scale = len(drawn), len(drawn) // SIDE
        rough = resize(thinned(resize(drawn, SIDE), snap(resize(drawn, SIDE), parts.hair)), side)
        matte = matte_of(drawn, blur(rough, scale), 2 * scale) * resize(1 - ramp(parts.face, 0.5, 0.9), side)
        core = blur(shrink(ramp(matte, 0.6, 0.9) * ramp(rough, 0.4, 0.7), 2 * scale), 1.5 * scale) + 1e-6
        shades = np.log(drawn.clip(0) + BLACK)
        detail = (shades - spread(shades, core, 8 * scale)).clip(-1, 1)
        core *= resize(window(0.8) * (1 - ramp(blur(parts.face, 3), 0.05, 0.3)), side)
        return cls(
            widen(matte), widen(ramp(core, 0.2, 1)), widen(mix(luma(detail), detail, 0.5)), mean_of(shades, core)
        )


class Hair:
    def __init__(self, photo: Image.Image, frame: Frame, side: int, tracing: Tracing, face: Pixels) -> None:
        """`side` is that of the drawings to come, and `face` the real face's mask in its square."""
        self._frame, self._side, self._scale = wide_frame(frame), 2 * side, side // SIDE
        self._pixels = self._frame.crop(photo, self._side)
        self._tracing, self._face = tracing, widen(face)
        self._covered = self._frame.coverage(photo.size, WIDE)
        down, across = places(WIDE)
        self._fade = ramp(np.minimum(down, 1 - down), 0, 0.05) * ramp(np.minimum(across, 1 - across), 0, 0.05)
        self._matte = self._enlarged(tracing.hair)
        self._front, self._back = unmix(self._pixels, self._matte, 3 * self._scale)
        self._curls: dict[float, Drawn] = {}  # a film has them in every frame

    def changed(self, change: HairChange, drawn: Pixels, lit: Pixels, parts: Parts) -> tuple[Patch, Pixels]:
        """The patch, and where it leaves hair. `drawn` is the edited look-alike, and `lit` is in the skin's light."""
        canvas, hair = Canvas(self._pixels), self._tracing.hair
        if change.is_cut_off:
            hair = self._cut(canvas, lit, parts, change.is_shaved)
            return canvas.patch(self._frame), hair
        if change.dye or change.is_restyled:
            wig = Wig.of(drawn, parts)
            colours, gain = self._strands.colours - BLACK, 1.0
            if change.dye:
                colours, gain = self._strands.dyed(change.dye, wig.detail, wig.core)
            if change.is_restyled:
                hair = self._restyle(canvas, colours, wig, change)
            else:
                self._dye(canvas, colours, gain)
        straight, worn = canvas.pixels, self._enlarged(blur(self._tracing.headwear, 1))
        for tightness, share in change.curls.items():
            pixels, cover = curled(straight, self._enlarged(hair), self._face, self._wound(hair, tightness))
            canvas.lay(pixels, share * ramp(cover, 0, 0.03) * self._enlarged(self._fade) * (1 - worn), 1 - cover)
        return canvas.patch(self._frame), hair

    def _wound(self, hair: Pixels, tightness: float) -> Drawn:
        kept = self._curls if hair is self._tracing.hair else {}
        if tightness not in kept:
            kept[tightness] = wound(hair, self._face, tightness, self._side).blurred(softness(square_of(self._pixels)))
        return kept[tightness]

    def _dye(self, canvas: Canvas, colours: Pixels, gain: float) -> None:
        dyed = mix(self._back.clip(0, 1), colours, self._matte)
        # The roots keep their colour, which also hides where the hair's shadow on the skin was taken for it.
        roots = ramp(blur(self._tracing.body * grow(self._face, 10), 3.5), 0.02, 0.5)
        where = self._enlarged(ramp(self._tracing.hair, 0, 0.1) * self._fade * (1 - 0.75 * roots))
        where = (where * (1 + 0.7 * (1 - where) * self._strands.drawn)).clip(0, 1)
        canvas.lay(dyed, where, mix(1, gain, ramp(self._matte, 0.7, 1)))

    @property
    def why_not_cut(self) -> str | None:
        return UNDER_A_HAT if self._hidden.is_under_a_hat else TOO_LONG if self._hidden.is_too_much else None

    @cached_property
    def _strands(self) -> Strands:
        below_eyes = ramp(places(WIDE)[0], 0.33, 0.55)
        neck = self._tracing.body * ramp(blur(self._face, 24), 0.02, 0.15)
        shadow = 0.9 * blur(np.maximum(neck, self._face), 4) + 1.1 * below_eyes * blur(np.maximum(neck, self._face), 12)
        return Strands(
            self._front, self._matte, self._enlarged(shadow), mean_of(resize(self._pixels, WIDE), self._face**4)
        )

    def _restyle(self, canvas: Canvas, colours: Pixels, wig: Wig, change: HairChange) -> Pixels:
        """The generator's texture over both its hair and the real hair, in the real hair's light."""
        scale, real, core = self._scale, self._matte, ramp(self._matte, 0.7, 1) + 1e-6
        more = quilt(wig.detail, wig.core, self._enlarged(grow(self._tracing.hair, 8)) + wig.matte, 20 * scale)
        detail: Pixels = (wig.core * wig.detail + 0.8 * (1 - wig.core) * more) / np.hypot(wig.core, 1 - wig.core)
        shades = np.log(colours.clip(0) + BLACK)
        has_hair = ramp(real.sum() / (wig.matte.sum() + 1), 0.05, 0.3)
        light = mix(wig.colour, spread(shades, core, 7 * scale), has_hair)
        clear = self._enlarged(1 - ramp(blur(self._face, 6), 0.05, 0.4))
        # Dark hair shows its shape by its shine alone.
        detail *= 1 + 0.8 * (1 - ramp(np.exp(luma(light)), 0.06, 0.2)) * ramp(luma(detail), 0, 0.2)
        # Fair hair has little room to shine before it burns out, and shows every flaw of the generator's.
        room = (np.log(0.95) - luma(light)).clip(0.08)
        detail = softly_under(detail, room) * (1 - 0.3 * ramp(np.exp(luma(light)), 0.35, 0.6))

        # Hair thins out strand by strand.
        strands = draw_strands(grain_of_hair(luma(detail), real + wig.matte, 2 * scale), 5 * scale)
        drawn = wig.matte * widen(resize(window(0.8), self._side // 2))
        outline = blur(np.maximum(drawn, real), 2.5 * scale)
        wisps = ramp(outline * (1 + (1 - outline) * (0.5 * strands + 2 * luma(detail))), 0.1, 0.95)
        cover = np.maximum(real, mix(blur(drawn, scale), wisps, 0.5 + clear / 2))

        hair: Pixels = np.exp(light + detail + 0.025 * strands) - BLACK
        if not change.is_retextured:
            hair = mix(hair, colours, core * (1 - wig.core) * ramp(blur(real, 4 * scale), 0.3, 0.8))
        behind = mix(self._pixels, self._back.clip(0, 1), ramp(self._matte, 0, 0.1))
        small = resize(cover, WIDE)
        canvas.lay(mix(behind, hair, cover), ramp(small, 0, 0.1) * self._fade, 1 - cover)
        return small

    def _cut(self, canvas: Canvas, lit: Pixels, parts: Parts, is_shaved: bool) -> Pixels:
        """Erase the real hair, and draw the generator's head and neck in its place."""
        hair, side = np.maximum(self._tracing.hair, self._tracing.headwear), len(lit)
        kept = parts.hair * (1 - ramp(places(SIDE)[0], 0.45, 0.55) * is_shaved)
        neck = _neck(resize(lit, SIDE), parts)
        erased = blur(self._hidden.erased, 2)
        own = shrink(ramp(self._face, 0.5, 0.9), 2) * (1 - ramp(grow(hair, 2), 0.05, 0.4))
        ears = widen(ears_of(square_of(np.maximum(self._tracing.body, self._face) * (1 - hair))))
        ears = self._rounded_ears(ears * (1 - ramp(hair, 0.3, 0.7)), own)
        erased *= (1 - np.maximum(own, ears)) * self._fade
        canvas.lay(self._hidden.scene(self._pixels, widen(neck)), erased)

        figure = matte_of(lit, resize(blur((parts.face + kept + neck).clip(0, 1), 2.5), side), 2 * self._scale)
        figure = ramp(blur(figure, 2 * self._scale), 0.45, 0.75) * resize(_inside_square(), side)
        person = shrink(grow(ramp(hair + self._tracing.body + self._face, 0.2, 0.6), 8), 8)
        if is_shaved:
            lit, figure = reshaped(lit, figure, square_of(person))
            lit = with_pores(lit, figure, square_of(self._pixels), square_of(own))
        down, across = places(SIDE)
        features = widen(1 - ramp(np.hypot((across - 0.5) / 0.25, (down - 0.58) / 0.25), 0.8, 1))
        seam = mix(blur(grow(erased, 7), 4), blur(grow(erased, 3), 1.5), features)
        is_open = 1 - ramp(blur(self._tracing.body + own, 2), 0.2, 0.8)
        # A skull is no wider than its hair, and the generator's ears would stand beside the person's own.
        room = np.maximum(blur(person, 1), 1 - ramp(places(WIDE)[0], 0.25, 0.35))
        canvas.lay(
            widen(lit),
            widen(figure)
            * self._enlarged(np.maximum(seam, is_open) * room * np.maximum(1 - ears, ramp(erased, 0, 0.2))),
        )
        return np.maximum(widen(kept), erased)

    def _rounded_ears(self, ears: Pixels, face: Pixels) -> Pixels:
        """Without the dark tufts and thin spikes that were traced with them."""
        shades = luma(resize(self._pixels, WIDE))
        is_dark = 1 - ramp(shades / (mean_of(shades, ears) + 1e-3), 0.35, 0.6)
        head = np.maximum(ears * (1 - is_dark), grow(face, 3))
        head = shrink(grow(head, 2), 2)
        return ears * ramp(blur(grow(shrink(head, 4), 4), 1.2), 0.2, 0.7)

    @cached_property
    def _hidden(self) -> Hidden:
        return Hidden(self._tracing, self._face, self._covered)

    def _enlarged(self, mask: Pixels) -> Pixels:
        return resize(mask, self._side)


def _neck(drawn: Pixels, parts: Parts) -> Pixels:
    """The part of the generator's body that is bare, since its clothes are not the person's."""
    hues = np.log(drawn.clip(0) + 0.1) - np.log(luma(drawn).clip(0) + 0.1)
    is_skin = 1 - ramp(distance(hues, mean_of(hues, parts.face), 1.5), 0.1, 0.18)
    return parts.body * is_skin * (1 - ramp(np.abs(places(SIDE)[1] - 0.5), 0.22, 0.28))


def _inside_square() -> Pixels:
    """Rounds off a skull that the square cuts, and fades the neck out."""
    down, across = places(SIDE)
    reach = np.hypot(np.minimum(down - 0.42, 0) / 0.42, (across - 0.5) / 0.48)
    return (1 - ramp(reach, 0.98, 1)) * (1 - ramp(down, 0.88, 1))
