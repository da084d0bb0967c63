"""Dyes or removes real hair, which often reaches far beyond the square that the generator draws."""

import cv2
import numpy as np
from PIL import Image

from atelier_engine.photos.frame import Frame
from atelier_engine.photos.hairstyle import Dye
from atelier_engine.photos.maps import Pixels, as_map, blur, dot, grow, mix, ramp, resize, spread
from atelier_engine.photos.parts import SIDE, Parts
from atelier_engine.photos.patch import Patch

WIDE = 2 * SIDE
ABOVE, BESIDE = 3 * SIDE // 8, SIDE // 2
"""The room around the face's square. Most of it is below."""
SQUARE = np.s_[ABOVE : ABOVE + SIDE, BESIDE : BESIDE + SIDE]
CUT_SIDE = 128
LONGEST = 64
"""How far hair is followed, in pixels at `CUT_SIDE`."""


class Hair:
    def __init__(self, photo: Image.Image, frame: Frame, own: Parts, drawn: Parts) -> None:
        """`own` is the encoder's reading of the photo, and `drawn` the look-alike's parts."""
        self._frame = Frame(frame.centre + frame.reach * 2j * (BESIDE - ABOVE) / SIDE, 2 * frame.reach)
        self._pixels = self._frame.crop(photo, WIDE)
        self._face = _widen(own.face, "constant")
        small = resize(self._pixels, CUT_SIDE)
        hair = 0.6 * own.hair + 0.4 * drawn.hair
        near = _trace(small, hair, own, drawn)
        strength = _follow_ends(small, near, hair, own)
        rough = blur(resize(as_map(strength > 0), WIDE), 2)
        self.matte = (
            matte_of(self._pixels, rough) * ramp(blur(resize(grow(strength, 2), WIDE), 4), 0, 1) * _fade(WIDE, 40)
        )
        self.matte *= 1 - _widen(ramp(own.face * drawn.face, 0.6, 0.95), "constant")

    def dyed(self, dye: Dye) -> Patch:
        change, gain = dye.tint(self._pixels, self.matte)
        keep = 1 + (gain - 1) * ramp(self.matte, 0.7, 1)
        return self._patch(keep, self._pixels + change, ramp(self.matte, 0.01, 0.05))

    def removed(self) -> Patch:
        gone = blur(grow(ramp(self.matte, 0.1, 0.5), 4), 1.5) * (1 - ramp(self._face, 0.5, 0.9))
        behind = spread(self._pixels, 1 - grow(ramp(self.matte + self._face, 0.05, 0.4), 5), 2)
        return self._patch(1 - gone, mix(self._pixels, behind, gone), ramp(gone, 0.01, 0.05))

    def _patch(self, keep: Pixels, result: Pixels, mask: Pixels) -> Patch:
        return Patch(self._frame, np.zeros((1, 1, 2), np.float32), keep, result - keep * self._pixels, mask)


def matte_of(pixels: Pixels, rough: Pixels) -> Pixels:
    """Near a rough mask's edge, each pixel's share is its place between the colours just inside and just outside."""
    inside, outside = 1 - grow(1 - ramp(rough, 0.5, 0.9), 3), 1 - grow(ramp(rough, 0.1, 0.5), 5)
    front, back = spread(pixels, inside, 3), spread(pixels, outside, 3)
    contrast = dot(front - back, front - back)
    share = (dot(pixels - back, front - back) + 0.003 * blur(rough, 2)) / (contrast + 0.003)
    return mix(ramp(share, 0.05, 0.95), np.ones_like(share), blur(inside, 1.5)) * (1 - blur(outside, 1.5))


def _trace(pixels: Pixels, hair: Pixels, own: Parts, drawn: Parts) -> Pixels:
    """Cut out the hair around the head, from where both readings are sure of it."""
    likely, face = (resize(_widen(part, "edge"), CUT_SIDE)[:, :, 0] for part in (hair, own.face))
    sure, other = (
        resize(_widen(part, "constant"), CUT_SIDE)[:, :, 0] > 0.8
        for part in (hair, 1 - np.maximum(own.hair, drawn.hair))
    )
    if sure.sum() < 20:
        return as_map(sure)
    # Each step away from the sure hair makes more of it less likely, and the more there is, the further it goes.
    reach = cv2.distanceTransform((~sure).astype(np.uint8), cv2.DIST_L2, 3) / np.sqrt(sure.sum())
    labels = np.full(sure.shape, cv2.GC_PR_BGD, np.uint8)
    labels[(likely > 0.4) & (reach < 0.5)] = cv2.GC_PR_FGD
    labels[(reach > 1.3) | (face > 0.8) | other | (likely < 0.03) & (reach > 0.5)] = cv2.GC_BGD
    labels[sure] = cv2.GC_FGD
    labels[[0, -1]] = labels[:, [0, -1]] = cv2.GC_BGD
    cv2.setRNGSeed(0)
    picture = (255 * pixels).astype(np.uint8)
    cv2.grabCut(picture, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)
    _, pieces = cv2.connectedComponents(np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.uint8))
    return as_map(np.isin(pieces, pieces[sure]))


def _follow_ends(pixels: Pixels, near: Pixels, hair: Pixels, own: Parts) -> Pixels:
    """Long hair is followed further by its colour, ever less surely, since clothes may be of the same."""
    length = round(LONGEST * float(ramp(hair[int(0.72 * SIDE) :].mean(), 0.06, 0.16)))
    face, background = (
        resize(_widen(ramp(part, 0.6, 0.9), "constant"), CUT_SIDE) for part in (own.face, own.background)
    )
    bins = (cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab) * (0.12, 0.3, 0.3) + (0, 16, 16)).clip(0, 31).astype(np.intp)
    cells = np.ravel_multi_index(tuple(bins.transpose(2, 0, 1)), (32, 32, 32))

    def likelihood(mask: Pixels) -> Pixels:
        counts = np.bincount(cells.ravel(), mask.ravel(), 32**3).reshape(32, 32, 32) / (mask.sum() + 1)
        for axis in range(3):
            counts = counts / 2 + (np.roll(counts, 1, axis) + np.roll(counts, -1, axis)) / 4
        return as_map(counts.ravel()[cells])

    is_high = as_map(np.indices(near.shape)[0] < CUT_SIDE * (ABOVE + SIDE / 2) / WIDE)
    background = np.maximum(background, is_high * (1 - grow(near, 7)))
    as_hair = likelihood(near)
    passable = (blur(as_hair / (as_hair + likelihood(face) / 2 + likelihood(background) + 3e-4), 0.8) > 0.5) & (
        face + background < 0.5
    )
    strength = 2 * near
    for _ in range(length):
        strength = np.maximum(strength, passable * (grow(strength, 1) - 2 / length))
    return strength.clip(0, 1)


def _widen(part: Pixels, mode: str) -> Pixels:
    return as_map(np.pad(part, ((ABOVE, SIDE - ABOVE), (BESIDE, BESIDE), (0, 0)), mode))  # type: ignore[call-overload]


def _fade(side: int, width: int) -> Pixels:
    steps = np.arange(side, dtype=np.float32)
    edge = ramp(np.minimum(steps, steps[::-1]), 0, width)
    return as_map(edge[:, None] * edge)
