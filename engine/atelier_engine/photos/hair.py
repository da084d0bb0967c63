"""Dyes, restyles or removes real hair, in a frame twice as wide as the face's square."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from atelier_engine.photos.dye import BLACK, Strands
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.hairstyle import HairChange
from atelier_engine.photos.maps import (
    Pixels,
    as_map,
    blur,
    grow,
    luma,
    mean_of,
    mix,
    places,
    ramp,
    resize,
    shrink,
    spread,
    warp,
)
from atelier_engine.photos.matting import matte_of, snap, thinned, unmix
from atelier_engine.photos.parts import SIDE, Parts, window
from atelier_engine.photos.patch import Canvas, Patch
from atelier_engine.photos.texture import curl, draw_strands, fill, grain_of_hair, quilt
from atelier_engine.photos.trace import ABOVE, WIDE, Tracing, wide_frame, widen

LONG = 0.02
"""Of hair below the chin, as a share of the face's square."""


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
    def of(cls, drawn: Pixels, parts: Parts) -> "Wig":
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
        down, across = places(WIDE)
        self._fade = ramp(np.minimum(down, 1 - down), 0, 0.05) * ramp(np.minimum(across, 1 - across), 0, 0.05)
        self._matte = self._enlarged(tracing.hair)
        self._front, self._back = unmix(self._pixels, self._matte, 3 * self._scale)

    def changed(self, change: HairChange, drawn: Pixels, lit: Pixels, parts: Parts) -> tuple[Patch, Pixels]:
        """The patch, and where it leaves hair. `drawn` is the edited look-alike, and `lit` is in the skin's light."""
        canvas, hair = Canvas(self._pixels), self._tracing.hair
        if change.is_cut_off:
            hair = self._cut(canvas, lit, parts, change.is_shaved)
            return canvas.patch(self._frame), hair
        wig = Wig.of(drawn, parts)
        colours, gain = self._strands.colours - BLACK, 1.0
        if change.dye:
            colours, gain = self._strands.dyed(change.dye, wig.detail, wig.core)
        if change.is_restyled:
            hair = self._restyle(canvas, colours, wig, change)
        else:
            dyed = mix(self._back.clip(0, 1), colours, self._matte)
            canvas.lay(dyed, ramp(hair, 0, 0.1) * self._fade, mix(1, gain, ramp(self._matte, 0.7, 1)))
        return canvas.patch(self._frame), hair

    @property
    def is_long(self) -> bool:
        """Whether it hides so much of the neck and shoulders that they cannot be made up."""
        return float(self._tracing.hair[ABOVE + 7 * SIDE // 8 :].sum()) > LONG * SIDE**2

    @cached_property
    def _strands(self) -> Strands:
        below_eyes = ramp(places(WIDE)[0], 0.33, 0.55)
        neck = self._tracing.body * ramp(blur(self._face, 24), 0.02, 0.15)
        shadow = 0.9 * blur(np.maximum(neck, self._face), 4) + 1.1 * below_eyes * blur(np.maximum(neck, self._face), 12)
        return Strands(self._front, self._matte, self._enlarged(shadow))

    def _restyle(self, canvas: Canvas, colours: Pixels, wig: Wig, change: HairChange) -> Pixels:
        """The generator's texture over both its hair and the real hair, in the real hair's light."""
        scale, real, core = self._scale, self._matte, ramp(self._matte, 0.7, 1) + 1e-6
        more = quilt(wig.detail, wig.core, self._enlarged(grow(self._tracing.hair, 8)) + wig.matte, 20 * scale)
        detail = (wig.core * wig.detail + 0.8 * (1 - wig.core) * more) / np.hypot(wig.core, 1 - wig.core)
        shades = np.log(colours.clip(0) + BLACK)
        has_hair = ramp(real.sum() / (wig.matte.sum() + 1), 0.05, 0.3)
        light = mix(wig.colour, spread(shades, core, 7 * scale), has_hair)
        clear = self._enlarged(1 - ramp(blur(self._face, 6), 0.05, 0.4))
        if change.is_curled:  # real strands are wound too, most of all where the generator's end
            wound, flow = curl(luma(shades - light) * core, 26 * scale)
            hanging = ramp(places(self._side)[0], 0.2, 0.4) * ramp(blur(real, 8 * scale), 0.1, 0.5)
            share = hanging * (0.85 - 0.35 * wig.core)
            detail = detail * np.sqrt(1 - share**2) + share * wound
            real = np.maximum(real, warp(real, flow * hanging * clear).clip(0, 1))
        # Dark hair shows its shape by its shine alone.
        detail *= 1 + 0.8 * (1 - ramp(np.exp(luma(light)), 0.06, 0.2)) * ramp(luma(detail), 0, 0.2)

        # Hair thins out strand by strand.
        strands = draw_strands(grain_of_hair(luma(detail), real + wig.matte, 2 * scale), 5 * scale)
        drawn = wig.matte * widen(resize(window(0.7), self._side // 2))
        outline = blur(np.maximum(drawn, real), 2.5 * scale)
        wisps = ramp(outline * (1 + (1 - outline) * (0.5 * strands + 2 * luma(detail))), 0.1, 0.95)
        cover = np.maximum(real, mix(blur(drawn, scale), wisps, 0.5 + clear / 2))

        hair = np.exp(light + detail + 0.025 * strands) - BLACK
        if not change.is_retextured:
            hair = mix(hair, colours, core * (1 - wig.core) * ramp(blur(real, 4 * scale), 0.3, 0.8))
        behind = mix(self._pixels, self._back.clip(0, 1), ramp(self._matte, 0, 0.1))
        small = resize(cover, WIDE)
        canvas.lay(mix(behind, hair, cover), ramp(small, 0, 0.1) * self._fade, 1 - cover)
        return small

    def _cut(self, canvas: Canvas, lit: Pixels, parts: Parts, is_shaved: bool) -> Pixels:
        """Erase the real hair, and draw the generator's head in its place."""
        scale, hair = self._scale, self._tracing.hair
        gone = blur(self._erased, 2)
        face = ramp(self._face, 0.5, 0.9) * (1 - ramp(grow(hair, 2), 0.05, 0.4))
        canvas.lay(self._behind, gone * (1 - face) * self._fade)

        kept = parts.hair * (1 - ramp(places(SIDE)[0], 0.4, 0.5) * is_shaved)
        head = self._drawn_matte(lit, (parts.face + kept).clip(0, 1)) * resize(window(0.95), len(lit))
        head = ramp(blur(head, 0.6 * scale), 0.4, 0.95)
        where = widen(resize(head, SIDE)) * np.maximum(
            blur(grow(ramp(hair, 0.05, 0.4), 12), 5).clip(0, 1), 1 - shrink(face, 2)
        )
        where *= 1 - widen(ramp(places(SIDE)[0], 0.6, 0.72) * np.ones((SIDE, SIDE, 1), np.float32)) * (1 - widen(kept))
        canvas.lay(widen(lit), where)
        return np.maximum(widen(kept), gone)

    @cached_property
    def _erased(self) -> Pixels:
        return grow(ramp(self._tracing.hair, 0.03, 0.2), 6)

    @cached_property
    def _behind(self) -> Pixels:
        """A guess at the background and shoulders that the hair hides."""
        hair, body = self._tracing
        background = (1 - grow(self._erased, 2)) * (1 - grow(ramp(body + self._face, 0.2, 0.6), 8))
        scene = fill(self._pixels, self._enlarged(background), 4 * self._scale)
        seen = shrink(ramp(body, 0.5, 0.9), 2) * (1 - grow(ramp(hair, 0.05, 0.3), 3)) * (1 - ramp(self._face, 0.2, 0.6))
        down, across = places(WIDE)
        torso = np.zeros((WIDE, WIDE), np.uint8)
        for part in (seen * (down > 0.62), seen * (down > 0.5) * (down < 0.66) * (np.abs(across - 0.5) < 0.13)):
            if (points := cv2.findNonZero((part > 0.5).astype(np.uint8))) is not None:
                cv2.fillConvexPoly(torso, cv2.convexHull(points), 1)
        shape = ramp(blur(np.maximum(as_map(torso), body * (down > 0.5)), 5), 0.35, 0.5)
        return mix(scene, fill(self._pixels, self._enlarged(seen), 2 * self._scale), self._enlarged(shape))

    def _drawn_matte(self, drawn: Pixels, rough: Pixels) -> Pixels:
        return matte_of(drawn, resize(rough, len(drawn)), 4 * self._scale)

    def _enlarged(self, mask: Pixels) -> Pixels:
        return resize(mask, self._side)
