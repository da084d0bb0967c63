"""Inverts the generator on one face: the encoder aligns it and guesses, and descent refines the guess."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from atelier_engine.faces.clip import SIDE
from atelier_engine.faces.kit import Kit
from atelier_engine.photos.correction import summarise
from atelier_engine.photos.encoder import Encoder
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.maps import as_batch
from atelier_engine.photos.mismatch import Mismatch
from atelier_engine.photos.network import DESCRIPTOR_SIDE, DRIFT_UNIT, INPUT_SIDE
from atelier_engine.photos.perception import Perception
from atelier_engine.photos.space import focus_on

ALIGNMENT_PASSES = 2
IDENTITY = 1.5
"""The weight of CLIP's embedding, beside the `Mismatch`."""


class Pace(NamedTuple):
    stride: float
    """The first step's length. It falls evenly to nothing."""
    momentum: float
    damping: float
    """Coordinates that show less than this all move alike."""


FROM_GUESS = Pace(stride=0.08, momentum=0.7, damping=3e-5)


class FitStep(NamedTuple):
    coordinates: Tensor
    """[1, D], after the step."""
    loss: Tensor
    """Before the step."""

    def read_losses(self) -> dict[str, float]:
        return {"fit": float(self.loss)}


def align(encoder: Encoder, photo: Image.Image, frame: Frame) -> Frame:
    """Five landmarks give only a rough frame, most of all on a turned or tilted head."""
    for _ in range(ALIGNMENT_PASSES):
        drift = encoder.read(as_batch(frame.crop(photo, INPUT_SIDE), encoder.space.basis.device)).drift
        stretch, turn, across, down = (DRIFT_UNIT * drift[0].clamp(-3, 3)).tolist()
        frame = frame.without_drift(complex(1 + stretch, turn), complex(across, down))
    return frame


class Fit:
    def __init__(self, kit: Kit, encoder: Encoder, perception: Perception, photo: Image.Image, frame: Frame) -> None:
        self._clip, self._space = kit.clip, encoder.space
        place = kit.generator.device.place
        target = as_batch(frame.crop(photo, INPUT_SIDE), place)
        self._embedding = kit.clip.see(as_batch(frame.crop(photo, SIDE), place))
        reading = encoder.read(target)
        seen = torch.from_numpy(frame.coverage(photo.size, INPUT_SIDE)[None, None, :, :, 0]).to(place)
        focus = focus_on(reading.parts.softmax(1), INPUT_SIDE) * seen
        self._mismatch = Mismatch(kit.renderer, encoder.space, perception, target, reading.descriptors, focus)

        draft, features = encoder.space.draw(kit.renderer, reading.coordinates)
        difference = summarise(
            seen * (target - F.adaptive_avg_pool2d(draft, INPUT_SIDE).clamp(-1, 1)),
            F.adaptive_avg_pool2d(seen, DESCRIPTOR_SIDE) * (reading.descriptors - encoder.space.describe(features)),
            self._embedding - kit.clip.see(draft),
        )
        self.guess = reading.coordinates + encoder.correction(difference)

    def loss(self, coordinates: Tensor) -> Tensor:
        mismatch, draft = self._mismatch(coordinates)
        return mismatch[0] + IDENTITY * (1 - (self._clip.see(draft) * self._embedding).sum())

    def descend(self, coordinates: Tensor, steps: int, pace: Pace = FROM_GUESS) -> Iterator[FitStep]:
        """Each step changes the picture by a set amount. Coordinates that show less move further."""
        ease = 1 / (self._space.sensitivity + pace.damping)
        momentum = torch.zeros_like(coordinates)
        for step in range(steps):
            with torch.enable_grad():
                loss = self.loss(coordinates := coordinates.detach().requires_grad_())
                (gradient,) = torch.autograd.grad(loss, coordinates)
            momentum = pace.momentum * momentum + gradient
            move = ease * momentum
            length = (move * momentum).sum().clamp_min(1e-20).sqrt()
            coordinates = coordinates.detach() - pace.stride * (1 - step / steps) * move / length
            yield FitStep(coordinates, loss.detach())
