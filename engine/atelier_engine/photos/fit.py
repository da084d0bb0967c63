"""Inverts the generator on one face: the encoder aligns it and guesses, and descent refines the guess."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from atelier_engine.faces.clip import SIDE
from atelier_engine.faces.draft import DRAFT_BLOCKS
from atelier_engine.faces.generator import everywhere
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.regions import PARSE_BLOCKS
from atelier_engine.photos.encoder import Encoder
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.maps import as_batch
from atelier_engine.photos.network import DESCRIPTOR_SIDE, DRIFT_UNIT, INPUT_SIDE
from atelier_engine.photos.perception import Perception
from atelier_engine.photos.space import focus_on

ALIGNMENT_PASSES = 2
PYRAMID_LEVELS = 4
TEXTURE, DETAIL, COLOUR, MEANING, IDENTITY, NATURALNESS = 1.0, 5.0, 1.0, 0.5, 1.5, 0.1
"""The weights of VGG's features, fine and broad pixels, the descriptors, CLIP's embedding and the prior."""
STRIDE = 0.09
MOMENTUM = 0.6
DAMPING = 1e-3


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
        self._kit, self._space = kit, encoder.space
        place = kit.generator.device.place
        self._target = as_batch(frame.crop(photo, INPUT_SIDE), place)
        self._perception, self._textures = perception, perception(self._target)
        self._embedding = kit.clip.see(as_batch(frame.crop(photo, SIDE), place))
        reading = encoder.read(self._target)
        self.guess = reading.coordinates
        self.parts = reading.parts.softmax(1)
        self._descriptors = reading.descriptors
        seen = torch.from_numpy(frame.coverage(photo.size, INPUT_SIDE)[None, None, :, :, 0]).to(place)
        self._focus = focus_on(self.parts, INPUT_SIDE) * seen

    def loss(self, coordinates: Tensor) -> Tensor:
        generator, styles = self._kit.generator, self._space.styles(coordinates)
        features = generator.synthesise(styles, PARSE_BLOCKS)
        late = generator.run_blocks(PARSE_BLOCKS, DRAFT_BLOCKS, features, styles, everywhere)
        draft = self._kit.renderer.head(late, styles)
        small = F.interpolate(draft, INPUT_SIDE, mode="area")
        error = small - self._target

        # Pixels alone are matched by smears. The descriptors know hair from shadow, and an eye from a brow.
        mismatch = (self._space.describe(features) - self._descriptors).square()
        total = MEANING * (mismatch * F.adaptive_avg_pool2d(self._focus, DESCRIPTOR_SIDE)).mean()
        for drawn, real in zip(self._perception(small), self._textures, strict=True):
            distance = (drawn - real).square().sum(1, keepdim=True)
            total = total + TEXTURE * (distance * F.adaptive_avg_pool2d(self._focus, drawn.shape[2])).mean()
        total = total + IDENTITY * (1 - (self._kit.clip.see(draft) * self._embedding).sum())
        focus = self._focus
        for _ in range(PYRAMID_LEVELS):
            coarser = F.avg_pool2d(error, 2)
            band = error - F.interpolate(coarser, scale_factor=2.0, mode="bilinear")
            total = total + DETAIL / PYRAMID_LEVELS * (_robust(band) * focus).mean()
            error, focus = coarser, F.avg_pool2d(focus, 2)
        return total + COLOUR * (_robust(error) * focus).mean() + NATURALNESS * coordinates.square().mean()

    def descend(self, coordinates: Tensor, steps: int, stride: float = STRIDE) -> Iterator[FitStep]:
        """Each step changes the picture by a set amount. Coordinates that show less move further."""
        ease = 1 / (self._space.sensitivity + DAMPING)
        momentum = torch.zeros_like(coordinates)
        for step in range(steps):
            with torch.enable_grad():
                loss = self.loss(coordinates := coordinates.detach().requires_grad_())
                (gradient,) = torch.autograd.grad(loss, coordinates)
            momentum = MOMENTUM * momentum + gradient
            move = ease * momentum
            length = (move * momentum).sum().clamp_min(1e-20).sqrt()
            coordinates = coordinates.detach() - stride * (1 - step / steps) * move / length
            yield FitStep(coordinates, loss.detach())


def _robust(error: Tensor) -> Tensor:
    return (error.square() + 0.03**2).sqrt() - 0.03
