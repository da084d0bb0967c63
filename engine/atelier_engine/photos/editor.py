"""Edits the faces in a photograph: each gets a generated look-alike, whose edit is carried back to the real pixels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import torch
from PIL import Image
from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.errors import EngineError
from atelier_engine.faces.detect import FaceDetector
from atelier_engine.faces.editor import FaceEditor
from atelier_engine.faces.options import EditOptions
from atelier_engine.faces.render import plain_face, to_image
from atelier_engine.models.catalogue import VGG16
from atelier_engine.models.store import ModelStore
from atelier_engine.photos.age import AgeCheck
from atelier_engine.photos.carry import SIDE, Carrier
from atelier_engine.photos.encoder import Encoder
from atelier_engine.photos.find import Choice, choose, find_frames
from atelier_engine.photos.fit import Fit, align
from atelier_engine.photos.inversion import Inversion
from atelier_engine.photos.patch import Patch
from atelier_engine.photos.perception import Perception
from atelier_engine.photos.reports import Previewer, Reports
from atelier_engine.photos.view import View
from atelier_engine.run import OnProgress, Result, State, ignore_progress

STATE_FORMAT = 1
CPU_STEPS, GPU_STEPS = 24, 48
FIT_COST = 1.0
"""The time that fitting a face takes, where editing it takes 1."""
PATH_KEYS = ("before", "steps", "after")


@dataclass(frozen=True)
class PhotoResult(Result):
    """`state` also suits `FaceEditor.morph`, where it stands for the look-alike of the largest edited face."""

    inversion: State = field(default_factory=dict)
    """Pass it to later edits of the same photo. It describes the person, so erase it with the photo."""


class PhotoEditor:
    def __init__(self, faces: FaceEditor, models: ModelStore, device: Device) -> None:
        self._faces, self._models, self._device = faces, models, device
        self._encoder = Encoder(faces.kit)
        self._age = AgeCheck(faces.kit)
        self.STATE_VERSION = f"photo-{faces.STATE_VERSION}-{STATE_FORMAT}"

    @torch.no_grad()
    def edit(
        self,
        photo: Image.Image,
        options: EditOptions,
        *,
        face: Choice = None,
        inversion: State | None = None,
        start: State | None = None,
        on_progress: OnProgress = ignore_progress,
    ) -> PhotoResult:
        """`face` counts from 1 at the left. Without it, the edit takes the faces of `start`, or else the largest."""
        report = Reports(photo, on_progress)
        report.send(0)
        known = self._survey(photo, inversion)
        earlier = _paths_in(start, known) if start else {}
        chosen, notes = choose(known.frames, face)
        if earlier and face is None:
            chosen, notes = choose([known.frames[index] for index in earlier], "all")[0], []
            chosen = [list(earlier)[place] for place in chosen]
        self._fit(photo, known, list(dict.fromkeys([*chosen, *earlier])), report, more_work=len(chosen))

        paths = {index: {"before": path["after"], "after": path["after"]} for index, path in earlier.items()}
        carriers, old = {}, {}
        for index, path in earlier.items():
            frame, styles = known.fit(index)
            carriers[index] = Carrier(self._encoder, photo, frame, self._draw(plain_face(styles)))
            old[index] = carriers[index].carry(self._draw(plain_face(styles) + path["after"]))
        before = report.picture = _apply(photo, known, old)

        new = dict(old)
        for index in chosen:
            frame, styles = known.fit(index)
            lookalike = plain_face(styles)
            begun = lookalike + paths[index]["after"] if index in paths else lookalike
            preview = self._previewer(photo, known, index, new)
            result = self._faces.edit(options, start={"after": begun}, on_progress=report.relay(preview))
            paths[index] = {key: result.state[key] - lookalike for key in PATH_KEYS if key in result.state}
            notes += result.notes
            if options.strength:
                carrier = carriers.get(index) or Carrier(self._encoder, photo, frame, result.before)
                new[index] = carrier.carry(result.picture)
            report.advance(1)

        picture = report.picture = _apply(photo, known, new)
        report.send(0)
        state = {f"{index}.{key}": offset for index, path in paths.items() for key, offset in path.items()}
        state |= {key: plain_face(known.fit(chosen[0])[1]) + paths[chosen[0]][key] for key in ("before", "after")}
        return PhotoResult(picture, before, state, tuple(dict.fromkeys(notes)), known.state)

    @torch.no_grad()
    def morph(
        self,
        photo: Image.Image,
        state: State,
        *,
        inversion: State | None = None,
        frames: int,
        size: int,
        on_progress: OnProgress = ignore_progress,
    ) -> Iterator[Image.Image]:
        """An edit from before to after, in square pictures that are cut to the edited heads."""
        known = self._survey(photo, inversion)
        paths = _paths_in(state, known)
        report = Reports(photo, on_progress)
        self._fit(photo, known, list(paths), report, more_work=len(paths) * frames / 10)
        view = View.around(photo, [known.fit(index)[0] for index in paths], size)
        films = []
        for index, path in paths.items():
            frame, lookalike = view.place(known.fit(index)[0]), plain_face(known.fit(index)[1])
            carrier = Carrier(self._encoder, view.picture, frame, self._draw(lookalike))
            face = {key: lookalike + offset for key, offset in path.items()}
            films.append((frame, map(carrier.carry, self._faces.morph(face, frames=frames, size=carrier.side))))
        for _ in range(frames):
            picture = view.picture
            for frame, patches in films:
                picture = next(patches).apply(picture, frame)
            report.picture = picture
            report.advance(len(paths) / 10)
            report.send(0)
            yield picture

    @cached_property
    def _detector(self) -> FaceDetector:
        return FaceDetector(self._models)

    @cached_property
    def _perception(self) -> Perception:
        return Perception(self._models.path(VGG16), self._device)

    def _survey(self, photo: Image.Image, inversion: State | None) -> Inversion:
        if (known := Inversion(inversion or {})).suits(photo):
            return known
        frames = find_frames(self._detector, photo)
        self._age.refuse_children(photo, frames)
        return Inversion.begin(photo, frames)

    def _fit(
        self, photo: Image.Image, known: Inversion, indices: Sequence[int], report: Reports, more_work: float
    ) -> None:
        missing = [index for index in indices if not known.has_fit(index)]
        report.total = FIT_COST * len(missing) + more_work
        steps = GPU_STEPS if self._device.is_gpu else CPU_STEPS
        for index in missing:
            frame = align(self._encoder, photo, known.frames[index])
            fit = Fit(self._faces.kit, self._encoder, self._perception, photo, frame)
            for count, step in enumerate(fit.descend(fit.guess, steps), start=1):
                report.send(FIT_COST * count / steps, partial(_name_loss, step.loss))
            known.add_fit(index, frame, self._encoder.space.styles(step.coordinates)[0])
            report.advance(FIT_COST)

    def _draw(self, face: Tensor) -> Image.Image:
        return to_image(self._faces.kit.renderer.picture(face.to(self._device.place)))

    def _previewer(self, photo: Image.Image, known: Inversion, index: int, others: Mapping[int, Patch]) -> Previewer:
        frame, styles = known.fit(index)

        @cache
        def carrier() -> Carrier:
            return Carrier(self._encoder, photo, frame, self._draw(plain_face(styles)), SIDE)

        def preview(drawn: Image.Image, view: View) -> Image.Image:
            picture = view.picture
            for number, patch in {**others, index: carrier().carry(drawn)}.items():
                picture = patch.apply(picture, view.place(known.fit(number)[0]))
            return picture

        return preview


def _name_loss(loss: Tensor) -> dict[str, float]:
    return {"fit": float(loss)}


def _paths_in(state: State, known: Inversion) -> dict[int, dict[str, Tensor]]:
    """For each edited face, its offsets from the look-alike."""
    indices = [index for index in range(len(known.frames)) if f"{index}.after" in state]
    if not indices:
        raise EngineError("That result is not an edit of this photo, so it cannot be used here.")
    return {
        index: {key: state[f"{index}.{key}"] for key in PATH_KEYS if f"{index}.{key}" in state} for index in indices
    }


def _apply(photo: Image.Image, known: Inversion, patches: Mapping[int, Patch]) -> Image.Image:
    for index, patch in sorted(patches.items()):
        photo = patch.apply(photo, known.fit(index)[0])
    return photo
