"""Traces a person's hair, body and hat, which reach far beyond the square that the generator draws."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from atelier_engine.photos.dino import PATCH
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.maps import Pixels, as_map, grow, mix, places, ramp, resize, shrink
from atelier_engine.photos.matting import settle, solve_matte, thinned, with_wisps
from atelier_engine.photos.parts import SIDE
from atelier_engine.photos.segmenter import GRID, Segment, Segmenter

WIDE = 2 * SIDE
ABOVE, BESIDE = SIDE // 4, SIDE // 2
"""The room around the face's square. Most of it is below."""
RIDGE, SHARPNESS = 2.0, 2.0
OWN = 0.5
"""How far a photo's own surest patches count, against what the segmenter knows of all photos."""


class Tracing(NamedTuple):
    """Shares of each pixel of the wide frame."""

    hair: Pixels
    body: Pixels
    """The face, neck and clothes."""
    headwear: Pixels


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


def trace(segmenter: Segmenter, photo: Image.Image, frame: Frame, room: Pixels) -> Tracing:
    """`room` is from `room_of`."""
    wide = wide_frame(frame)
    pixels = wide.crop(photo, PATCH * GRID)
    scores = resize(_adapted(*segmenter.read(pixels), wide.coverage(photo.size, GRID)), SIDE)
    _, hair, body, headwear = np.split(resize(settle(resize(pixels, SIDE), scores), WIDE), len(Segment), axis=2)
    pixels, headwear = resize(pixels, WIDE), _on_the_head(ramp(headwear, 0.3, 0.7))

    guess = _on_the_head(ramp(hair, 0.1, 0.9))
    is_clear = np.maximum(shrink(ramp(guess, 0.8, 1), 4), 1 - grow(ramp(guess, 0.1, 0.5), 5))
    matte = thinned(pixels, ramp(solve_matte(pixels, guess, 0.01 + is_clear + headwear), 0.04, 0.92))
    body = ramp(body, 0.3, 0.7)
    matte = with_wisps(pixels, matte, 1 - grow(np.maximum(body, headwear), 4))
    return Tracing(matte * room, body * (1 - matte), headwear * (1 - matte))


def room_of(frame: Frame, others: Sequence[Frame]) -> Pixels:
    """The part of the wide frame that is nearer to this head than to any other, since two heads may touch."""
    wide, (down, across) = wide_frame(frame), places(WIDE)
    points = wide.centre + wide.reach * (2 * (across + 1j * down) - 1 - 1j)
    own, *rest = (np.abs(points - head.centre) / head.side for head in (frame, *others))
    return ramp(np.minimum.reduce([own + 1, *rest]) - own, -0.06, 0.06)


def _adapted(scores: Pixels, features: Tensor, covered: Pixels) -> Pixels:
    """The scores, once kernel ridge regression has learned from the surest of them how this photo's parts look."""
    features = F.normalize(features - features.mean(0), dim=1)
    *_, second, best = np.split(np.sort(scores, axis=2), len(Segment), axis=2)
    trust = torch.from_numpy(ramp(best - second, 0.15, 0.6) * covered).flatten()
    is_known = trust > 0.1
    likeness = torch.exp(SHARPNESS * (features @ features[is_known].T - 1))
    system = likeness[is_known] + torch.diag(RIDGE / trust[is_known])
    answers = torch.from_numpy(as_map(scores == best)).flatten(0, 1)[is_known]
    return mix(scores, as_map((likeness @ torch.linalg.solve(system, answers)).unflatten(0, (GRID, GRID))), OWN)


def _on_the_head(mask: Pixels) -> Pixels:
    """Without the pieces that lie apart from it."""
    down, across = places(WIDE // 4)
    is_there = resize(mask, WIDE // 4) > 0.4
    _, pieces = cv2.connectedComponents(is_there.astype(np.uint8))
    is_near = is_there & (np.hypot((across - 0.5) / 0.18, (down - 0.34) / 0.2) < 1)
    return mask * resize(grow(as_map(np.isin(pieces, pieces[is_near[:, :, 0]])), 2), WIDE)
