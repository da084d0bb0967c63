"""Traces a person's hair and body, which reach far beyond the square that the generator draws.

A probe on DINOv2's features is fitted to each photo. It learns from the places where the encoder and the look-alike
agree, and then from its own surest answers.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from atelier_engine.photos.dino import PATCH, Dino
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.maps import (
    Pixels,
    as_batch,
    as_map,
    blur,
    distance,
    grow,
    mean_of,
    places,
    ramp,
    resize,
    shrink,
)
from atelier_engine.photos.matting import snap, solve_matte, thinned, with_wisps
from atelier_engine.photos.parts import SIDE, Parts

WIDE = 2 * SIDE
ABOVE, BESIDE = SIDE // 4, SIDE // 2
"""The room around the face's square. Most of it is below."""
GRID = 48
RIDGE, SHARPNESS = 0.5, 2.0


class Tracing(NamedTuple):
    """Shares of each pixel of the wide frame."""

    hair: Pixels
    body: Pixels
    """The face, neck and clothes."""


def wide_frame(frame: Frame) -> Frame:
    return Frame(frame.centre + frame.reach * 2j * (BESIDE - ABOVE) / SIDE, 2 * frame.reach)


def widen(square: Pixels) -> Pixels:
    """A map of the face's square, in the wide frame at the same scale, with zeros around it."""
    wide = np.zeros((2 * len(square), 2 * len(square), square.shape[2]), np.float32)
    square_of(wide)[:] = square
    return wide


def square_of(wide: Pixels) -> Pixels:
    top, left, side = len(wide) * ABOVE // WIDE, len(wide) * BESIDE // WIDE, len(wide) // 2
    return wide[top : top + side, left : left + side]


def trace(dino: Dino, photo: Image.Image, frame: Frame, own: Parts, drawn: Parts, room: Pixels) -> Tracing:
    """`own` is the encoder's reading of the photo, `drawn` the look-alike's parts, and `room` is from `room_of`."""
    wide = wide_frame(frame)
    pixels, covered = wide.crop(photo, PATCH * GRID), wide.coverage(photo.size, GRID)
    features = dino.features(as_batch(pixels, dino.device.place)).cpu()
    hair, body = np.split(_probe(features, _seeds(pixels, own, drawn) * covered, covered), 2, axis=2)

    sure = resize(widen(own.hair * drawn.hair), WIDE // 4) > 0.5
    hair = resize(hair, WIDE // 4)
    _, pieces = cv2.connectedComponents((hair > 0.4).astype(np.uint8))
    hair = resize(hair * grow(as_map(np.isin(pieces, pieces[(sure & (hair > 0.4))[:, :, 0]])), 2), WIDE)
    face = widen(ramp(own.face * drawn.face, 0.7, 0.95))
    upper = as_map(np.indices((SIDE, SIDE))[0] < SIDE // 2)
    hair = ramp(
        hair - blur(widen(0.25 * drawn.background * (1 + own.background) * upper + 0.4 * own.face), 2), 0.25, 0.85
    ) * (1 - blur(shrink(face, 6), 2))

    pixels = resize(pixels, WIDE)
    guess = snap(pixels, hair)
    is_clear = np.maximum(shrink(ramp(guess, 0.8, 1), 4), 1 - grow(ramp(guess, 0.1, 0.5), 5))
    matte = thinned(pixels, ramp(solve_matte(pixels, guess, 0.01 + is_clear), 0.04, 0.92))
    body = ramp(resize(body, WIDE), 0.3, 0.7)
    matte = with_wisps(pixels, matte, 1 - grow(np.maximum(body, face), 4))
    return Tracing(matte * room, body * (1 - matte))


def room_of(frame: Frame, others: Sequence[Frame]) -> Pixels:
    """The part of the wide frame that is nearer to this head than to any other, since two heads may touch."""
    wide, (down, across) = wide_frame(frame), places(WIDE)
    points = wide.centre + wide.reach * (2 * (across + 1j * down) - 1 - 1j)
    own, *rest = (np.abs(points - head.centre) / head.side for head in (frame, *others))
    return ramp(np.minimum.reduce([own + 1, *rest]) - own, -0.06, 0.06)


def _seeds(pixels: Pixels, own: Parts, drawn: Parts) -> Pixels:
    """[GRID, GRID, 3]: the weight of each patch as an example of hair, of the body and of the background."""
    # Beside the neck, long hair is often read as clothes.
    neck = np.abs(np.linspace(-1, 1, SIDE))[:, None] < 0.2
    agreed = (
        own.hair * drawn.hair,
        own.face * drawn.face + own.body * drawn.body * neck,
        own.background * drawn.background,
    )
    seeds = as_map(resize(widen(as_map(np.dstack(agreed) > 0.7)), GRID) > 0.9)
    colours = np.sqrt(resize(pixels, GRID))
    to_hair, to_skin = (distance(colours, mean_of(colours, part), 0.3) for part in np.split(seeds, 3, axis=2)[:2])
    seeds[:, :, 1:2] *= np.where((places(GRID)[0] > 0.5) & (to_hair < 0.7 * to_skin), 0.1, 1)
    seeds[:1, :, 2] = seeds[: GRID // 2, :2, 2] = seeds[: GRID // 2, -2:, 2] = 1
    return seeds


def _probe(features: Tensor, seeds: Pixels, covered: Pixels) -> Pixels:
    """[GRID, GRID, 2]: how much each patch is like the hair and like the body, by kernel ridge regression."""
    likeness = torch.exp(SHARPNESS * (features @ features.T - 1))

    def regress(examples: Pixels) -> Pixels:
        weights = torch.from_numpy(examples).flatten(0, 1)
        total = weights.sum(1)
        known = total > 0
        system = likeness[known][:, known] + torch.diag(RIDGE / total[known])
        answers = likeness[:, known] @ torch.linalg.solve(system, weights[known] / total[known, None])
        return as_map(answers.unflatten(0, (GRID, GRID)))

    down, across = np.indices((GRID, GRID, 1))[:2] / GRID
    is_chest = (down > 0.65) & (np.abs(across - 0.5) < np.minimum(2 * (down - 0.56), 0.3))
    shares = regress(seeds)
    for _ in range(2):
        hair, body, background = np.split(blur(shares, 0.6), 3, axis=2)
        other, is_body = hair < 0.25, is_chest | (body > background)
        guesses = np.dstack([hair > 0.42, other & is_body, other & ~is_body])
        shares = regress(np.where(seeds.sum(2, keepdims=True) > 0.5, seeds, 0.3 * as_map(guesses) * covered))
    return blur(shares[:, :, :2], 0.5)
