"""Paint a photo in the style of other pictures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from PIL import Image

from atelier_engine.device import Device
from atelier_engine.errors import EngineError
from atelier_engine.models.catalogue import VGG16
from atelier_engine.models.store import ModelStore
from atelier_engine.run import OnProgress, Result, State, ignore_progress
from atelier_engine.style.canvas import Box, Canvas
from atelier_engine.style.job import Job
from atelier_engine.style.options import StylizeOptions
from atelier_engine.style.painting import STATE_VERSION, Painting, Style
from atelier_engine.style.pictures import resize_image, shape_of_image
from atelier_engine.style.replay import Recorder
from atelier_engine.style.resample import fit
from atelier_engine.style.statistics import as_shares
from atelier_engine.style.vgg import Vgg
from atelier_engine.style.workspace import Workspace, default_tile_pixels

__all__ = ["STATE_VERSION", "Style", "StylizeResult", "Stylizer"]

DEFAULT_SIZES = {"cpu": 512, "mps": 768, "cuda": 1024}


@dataclass(frozen=True)
class StylizeResult(Result):
    style_states: tuple[State, ...] = ()
    """One for each style, in the order given. Pass it back as that style's `state` to skip measuring it again."""


class Stylizer:
    def __init__(self, models: ModelStore, device: Device) -> None:
        self._models, self._device = models, device
        self._vgg = Vgg(models.path(VGG16), device)
        self.default_size = DEFAULT_SIZES[device.place.type]
        self._recorder = None
        if device.place.type == "cuda":
            self._recorder = Recorder(device.place)
            # CUDA's libraries take seconds to start, which should not fall on the first member to ask.
            sample = Image.radial_gradient("L")
            self.stylize(sample, [Style(sample)], StylizeOptions(size=256, steps=2))

    @torch.inference_mode()
    def stylize(
        self,
        photo: Image.Image,
        styles: Sequence[Style],
        options: StylizeOptions,
        *,
        mask: Image.Image | None = None,
        start: Image.Image | None = None,
        on_progress: OnProgress = ignore_progress,
    ) -> StylizeResult:
        """The style goes where `mask` is white. `start` is an earlier result to go on from, as a rule a smaller one.

        A call shares no memory with others, so `on_progress` may run a whole other job before it returns.
        """
        weights = [style.weight for style in styles]
        if not any(weights) or not all(0 <= weight < math.inf for weight in weights):
            raise EngineError("Give at least one style with a weight above 0, and no negative or infinite weight.")
        before = photo
        if options.strength > 0 or options.size:
            before = resize_image(photo, fit(shape_of_image(photo), options.size or self.default_size))
        if options.strength == 0:
            return StylizeResult(before.copy(), before, style_states=tuple(style.state or {} for style in styles))

        canvas = Canvas(before, mask, self._device.place)
        notes = []
        if options.protect_faces:
            canvas.faces = self._find_faces(canvas.picture)
            if not canvas.faces:
                notes.append("No face was found to protect.")
        colours = canvas.palette() if options.keep_colours else None
        paintings = [Painting(style, colours, self._device.place) for style in styles]
        workspace = Workspace(self._device, default_tile_pixels(self._device), self._recorder)
        used = [(painting, share) for painting, share in zip(paintings, as_shares(weights), strict=True) if share > 0]
        painted = Job(self._vgg, workspace, canvas, used, options, start, on_progress).run()
        picture = canvas.cut_out(canvas.render(painted, canvas.shape, options.keep_colours))
        states = tuple(painting.state() for painting in paintings)
        return StylizeResult(picture, before, notes=tuple(notes), style_states=states)

    def _find_faces(self, picture: Image.Image) -> list[Box]:
        # OpenCV is slow to import, and most jobs need neither it nor the detector's download.
        from atelier_engine.faces.detect import FaceDetector

        width, height = picture.size
        boxes = (face.box for face in FaceDetector(self._models).detect(picture))
        return [(left / width, top / height, right / width, bottom / height) for left, top, right, bottom in boxes]
