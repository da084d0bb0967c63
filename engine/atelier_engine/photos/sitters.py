"""Finds the people in a photograph, and gives each a generated look-alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from PIL import Image
from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.faces.detect import FaceDetector
from atelier_engine.faces.kit import Kit
from atelier_engine.models.catalogue import DINOV2, VGG16
from atelier_engine.models.store import ModelStore
from atelier_engine.photos.age import AgeCheck
from atelier_engine.photos.carry import Carrier
from atelier_engine.photos.dino import Dino
from atelier_engine.photos.encoder import Encoder
from atelier_engine.photos.find import find_frames
from atelier_engine.photos.fit import Fit, align
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.inversion import Inversion
from atelier_engine.photos.maps import as_batch
from atelier_engine.photos.network import INPUT_SIDE
from atelier_engine.photos.parts import Drawing, Parts
from atelier_engine.photos.perception import Perception
from atelier_engine.photos.reports import Reports
from atelier_engine.photos.segmenter import Segmenter
from atelier_engine.photos.trace import Tracing, room_of, square_of, trace
from atelier_engine.photos.view import View
from atelier_engine.run import State

CPU_STEPS, GPU_STEPS = 20, 40
FIT_WORK = 1.0
"""The unit in which progress is counted."""
SOME_HAIR = 0.02
"""Of the face's square."""


@dataclass(frozen=True)
class Sitter:
    """One face of a photo, with what every carry to it needs."""

    frame: Frame
    face: Tensor
    own: Parts
    tracing: Callable[[], Tracing]

    @property
    def has_hair(self) -> bool:
        return bool(self.own.hair.mean() > SOME_HAIR)

    def carrier(self, view: View, lookalike: Drawing) -> Carrier:
        return Carrier(view.picture, view.place(self.frame), self.own, lookalike, self.tracing)


class Inverter:
    def __init__(self, kit: Kit, models: ModelStore, device: Device) -> None:
        self._kit, self._models, self._device = kit, models, device
        self._encoder = Encoder(kit)
        self._age = AgeCheck(kit)

    def load(self) -> None:
        _ = self.detector, self.perception, self._segmenter

    @cached_property
    def detector(self) -> FaceDetector:
        return FaceDetector(self._models)

    @cached_property
    def perception(self) -> Perception:
        return Perception(self._models.path(VGG16), self._device)

    def survey(self, photo: Image.Image, inversion: State | None) -> Inversion:
        if (known := Inversion(inversion or {})).suits(photo):
            return known
        frames = find_frames(self.detector, photo)
        self._age.refuse_children(photo, frames)
        return Inversion.begin(photo, frames)

    def seat(self, photo: Image.Image, known: Inversion, indices: Sequence[int], report: Reports) -> dict[int, Sitter]:
        """Faces that `known` has no look-alike of are fitted, and added to it."""
        missing = [index for index in indices if not known.has_lookalike(index)]
        report.total += FIT_WORK * len(missing)
        steps = GPU_STEPS if self._device.is_gpu else CPU_STEPS
        for index in missing:
            frame = align(self._encoder, photo, known.frames[index])
            fit = Fit(self._kit, self._encoder, self.perception, photo, frame)
            for step in fit.descend(fit.guess, steps):
                report.advance(FIT_WORK / steps, step.read_losses)
            known.add_lookalike(index, frame, self._encoder.space.styles(step.coordinates)[0])
        return {index: self._sitter(photo, known, index) for index in indices}

    @cached_property
    def _segmenter(self) -> Segmenter:
        return Segmenter(Dino(self._models.path(DINOV2), self._device), self._kit.library)

    def _sitter(self, photo: Image.Image, known: Inversion, index: int) -> Sitter:
        (frame, face), place = known.lookalike(index), self._device.place
        own = Parts.of(self._encoder.read(as_batch(frame.crop(photo, INPUT_SIDE), place)).parts.softmax(1))
        room = room_of(frame, known.frames[:index] + known.frames[index + 1 :])
        own = own._replace(hair=own.hair * square_of(room), face=own.face * square_of(room))
        tracing = partial(known.tracing, index, lambda: trace(self._segmenter, photo, frame, room))
        return Sitter(frame, face, own, tracing)
