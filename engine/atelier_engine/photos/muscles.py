"""Finishes an expression in the real pixels.

The generator learned from posed portraits, so it cannot draw grieving brows, and breaks the lips before it turns them
down. Here skin is pulled as the muscles would pull it, and CLIP looks at the result to say how far.
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image

from atelier_engine.faces.clip import SIDE as CLIP_SIDE
from atelier_engine.faces.detect import FaceDetector
from atelier_engine.faces.directions import take_aim
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.language import Wish
from atelier_engine.faces.mend import WEARS_GLASSES, glasses_in
from atelier_engine.photos.find import SECOND_LOOK_SIDE
from atelier_engine.photos.frame import EYE_TO_EYE, Frame
from atelier_engine.photos.maps import Pixels, as_batch, as_map, as_picture, blur, places, ramp, resize, warp

FLOW_SIDE = 128
STRONGEST_PULL = 1.5
"""At a higher strength, skin would fold over itself."""
WANTED = np.array([0.016, 0.042])
"""The gain in CLIP's cosine, from one extreme of the brows or of the mouth to the other, that is pull enough."""
LEAST, MOST = 0.5, 1.2
BEHIND_GLASSES = 0.4
"""The brows' pull that leaves frames looking straight."""
USUAL_LANDMARKS = (0.363 + 0.47j, 0.631 + 0.462j, 0.507 + 0.619j, 0.383 + 0.732j, 0.623 + 0.728j)


class Anchor(IntEnum):
    """The detector's left landmark of each pair."""

    EYE = 0
    MOUTH_CORNER = 3


class Tug(NamedTuple):
    """Lengths are in distances between the eyes: real outwards, and imaginary downwards."""

    anchor: Anchor
    place: complex
    reach: complex
    move: complex


BROWS = (
    Tug(Anchor.EYE, -0.27 - 0.28j, 0.19 + 0.13j, -0.04 - 0.07j),
    Tug(Anchor.EYE, 0.27 - 0.27j, 0.19 + 0.14j, 0.045j),
    Tug(Anchor.EYE, 0.04 - 0.075j, 0.17 + 0.055j, 0.025j),
)
"""Inner ends up and together, outer ends and lids down."""
MOUTH = (
    Tug(Anchor.MOUTH_CORNER, 0.06, 0.2 + 0.17j, 0.065j),
    Tug(Anchor.MOUTH_CORNER, -0.4 + 0.1j, 0.22 + 0.2j, -0.018j),
)
"""Corners down, and chin up."""
RAISED_BROWS = (Tug(Anchor.EYE, -0.05 - 0.29j, 0.3 + 0.125j, -0.06j),)


def find_pull(
    kit: Kit,
    detector: FaceDetector,
    picture: Image.Image,
    frame: Frame,
    skin: Pixels,
    wishes: Mapping[Wish, tuple[float, float, float]],
) -> Pixels:
    """The flow over the face's square that takes it further towards wishes from `feelings_in`. Only `skin` moves."""
    square = frame.crop(picture, CLIP_SIDE)
    landmarks = _landmarks_in(square, detector)
    within = resize(ramp(blur(skin, 5), 0.35, 0.9), FLOW_SIDE)
    brows, mouth, raised = (within * _flow_of(tugs, landmarks) for tugs in (BROWS, MOUTH, RAISED_BROWS))

    place = kit.generator.device.place
    trials = [as_batch(warp(square, way * flow), place) for flow in (brows, mouth) for way in (1, -1)]
    seen = kit.clip.see(torch.cat(trials)).cpu()
    shown = seen @ torch.stack([take_aim(kit, wish).meaning for wish in wishes]).sum(0)
    # A face that answers strongly gets less, since every pull costs some likeness.
    amounts = (WANTED / (shown[::2] - shown[1::2]).abs().clamp_min(1e-6).numpy()).clip(LEAST, MOST)
    wears_glasses = glasses_in(kit, seen.mean(0)) > WEARS_GLASSES
    amounts = np.array([BEHIND_GLASSES, MOST, BEHIND_GLASSES] if wears_glasses else [*amounts, 1])
    amounts *= np.mean([wish.degree * np.array(pulls) for wish, pulls in wishes.items()], axis=0)
    return as_map(np.tensordot(amounts, [brows, mouth, raised], 1))


def _landmarks_in(square: Pixels, detector: FaceDetector) -> Sequence[complex]:
    """The square may show a neighbour's face too."""
    for face in detector.detect(as_picture(resize(square, SECOND_LOOK_SIDE))):
        landmarks = [complex(x, y) / SECOND_LOOK_SIDE for x, y in face.landmarks]
        if abs(np.mean(landmarks) - np.mean(USUAL_LANDMARKS)) < EYE_TO_EYE / 4:
            return landmarks
    return USUAL_LANDMARKS


def _flow_of(tugs: Sequence[Tug], landmarks: Sequence[complex]) -> Pixels:
    down, across = places(FLOW_SIDE)
    unit, flow = EYE_TO_EYE / 2, np.zeros((FLOW_SIDE, FLOW_SIDE, 2), np.float32)
    for tug in tugs:
        for outwards, anchor in zip((-1, 1), landmarks[tug.anchor :], strict=False):
            middle = tug.place + tug.move / 2
            beside = (outwards * (across - anchor.real) / unit - middle.real) / tug.reach.real
            below = ((down - anchor.imag) / unit - middle.imag) / tug.reach.imag
            flow -= unit * np.exp(-(beside**2 + below**2) / 2) * (outwards * tug.move.real, tug.move.imag)
    return flow
