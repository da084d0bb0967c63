"""Edits the faces in a photograph: each gets a generated look-alike, whose edit is carried back to the real pixels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

import torch
from PIL import Image
from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.errors import EngineError
from atelier_engine.faces.detect import FaceDetector
from atelier_engine.faces.editor import FaceEditor
from atelier_engine.faces.library import as_section, section
from atelier_engine.faces.objective import Step
from atelier_engine.faces.options import EditOptions
from atelier_engine.faces.render import edited_regions, to_image
from atelier_engine.models.catalogue import DINOV2, VGG16
from atelier_engine.models.store import ModelStore
from atelier_engine.photos.age import AgeCheck
from atelier_engine.photos.carry import Carrier
from atelier_engine.photos.dino import Dino
from atelier_engine.photos.encoder import Encoder
from atelier_engine.photos.find import Choice, choose, find_frames
from atelier_engine.photos.fit import Fit, align
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.inversion import Inversion
from atelier_engine.photos.maps import as_batch, mix, ramp
from atelier_engine.photos.melt import PORTRAIT, portrait_of
from atelier_engine.photos.muscles import STRONGEST_PULL, find_pull
from atelier_engine.photos.network import INPUT_SIDE
from atelier_engine.photos.parts import Drawing, Parts
from atelier_engine.photos.patch import Patch, apply_all, moving
from atelier_engine.photos.path import Path, regions_of
from atelier_engine.photos.perception import Perception
from atelier_engine.photos.reports import Reports
from atelier_engine.photos.trace import Tracing, room_of, square_of, trace
from atelier_engine.photos.view import View
from atelier_engine.photos.wishes import expressions_in, feelings_in, has_own_beard, restrained, with_sliders
from atelier_engine.run import OnProgress, Result, State, ignore_progress

STATE_FORMAT = 1
CPU_STEPS, GPU_STEPS = 20, 40
FIT_WORK, EDIT_WORK, CARRY_WORK, FRAME_WORK = 1.0, 0.7, 0.2, 0.1
"""How long each stage takes for one face, relative to the others."""
NOTICEABLE = 8
"""In levels of 255, where a small copy of the head changed most."""


@dataclass(frozen=True)
class PhotoResult(Result):
    """`state` also suits `melt`, for which it holds the largest edited face and its look-alike."""

    inversion: State = field(default_factory=dict)
    """Pass it to later edits of the same photo. It describes the person, so erase it with the photo."""


@dataclass(frozen=True)
class Sitter:
    """One face of a photo, with what every carry to it needs."""

    frame: Frame
    face: Tensor
    own: Parts
    tracing: Callable[[], Tracing]

    def carrier(self, view: View, lookalike: Drawing) -> Carrier:
        return Carrier(view.picture, view.place(self.frame), self.own, lookalike, self.tracing)


class PhotoEditor:
    def __init__(self, faces: FaceEditor, models: ModelStore, device: Device) -> None:
        self._faces, self._models, self._device = faces, models, device
        self._encoder = Encoder(faces.kit)
        self._age = AgeCheck(faces.kit)
        self.STATE_VERSION = f"photo-{faces.STATE_VERSION}-{STATE_FORMAT}"

    def load(self) -> None:
        """Load now the models that the first edit would."""
        _ = self._detector, self._perception, self._dino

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
        self._faces.check(options)
        report = Reports(photo, on_progress)
        report.send()
        known = self._survey(photo, inversion)
        earlier = self._paths_in(start, known) if start else {}
        chosen, notes = (list(earlier), []) if earlier and face is None else choose(known.frames, face)
        report.total = (EDIT_WORK + CARRY_WORK) * len(chosen)
        people = self._fit(photo, known, sorted({*chosen, *earlier}), report)

        @cache
        def carrier(index: int) -> Carrier:
            return people[index].carrier(View(photo, 0, 1), self._draw(people[index].face))

        def carry(index: int, path: Path) -> list[Patch]:
            if not path.after.any():
                return []
            drawing = self._draw(people[index].face + path.after)
            drawing = drawing._replace(regions=regions_of(path.after), has_own_beard=path.has_own_beard)
            return carrier(index).carry(drawing)

        def pulled(picture: Image.Image) -> Image.Image:
            return apply_all(picture, [moving(people[index].frame, path.pull_after) for index, path in paths.items()])

        paths = {index: path.resumed() for index, path in earlier.items()}
        patches = {index: carry(index, path) for index, path in paths.items()}
        before = picture = pulled(apply_all(photo, *patches.values()))
        report.show(before)
        for index in chosen:
            person = people[index]
            paths[index], said = self._change(options, person, paths.get(index) or Path.begin(person.face), report)
            notes += said
            if options.strength:
                patches[index] = carry(index, paths[index])
                notes += carrier(index).notes
                picture = apply_all(photo, *patches.values())
                paths[index] = self._pull(options, person, paths[index], picture)
                picture = pulled(picture)
            report.show(picture)
            report.advance(CARRY_WORK)

        if options.strength and not any(_differ(before, picture, people[index].frame) for index in chosen):
            notes.append("That changed nothing that shows on this photo; try other words or a higher strength.")
        largest = max(chosen, key=lambda index: known.frames[index].side)
        state = {key: part for index, path in paths.items() for key, part in as_section(str(index), path.state).items()}
        state |= paths[largest].ends(people[largest].face) | self._faces.stamp
        state[PORTRAIT] = portrait_of(picture, people[largest].frame)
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
        paths = self._paths_in(state, known)
        report = Reports(photo, on_progress)
        report.total = FRAME_WORK * frames * len(paths)
        people = self._fit(photo, known, list(paths), report)
        view = View.around(photo, [person.frame for person in people.values()], size)
        films = [self._film(view, people[index], path, frames) for index, path in paths.items()]
        for patches in zip(*films, strict=True):
            picture = apply_all(view.picture, *patches)
            report.show(picture)
            report.advance(FRAME_WORK * len(paths))
            yield picture

    @cached_property
    def _detector(self) -> FaceDetector:
        return FaceDetector(self._models)

    @cached_property
    def _perception(self) -> Perception:
        return Perception(self._models.path(VGG16), self._device)

    @cached_property
    def _dino(self) -> Dino:
        return Dino(self._models.path(DINOV2), self._device)

    def _survey(self, photo: Image.Image, inversion: State | None) -> Inversion:
        if (known := Inversion(inversion or {})).suits(photo):
            return known
        frames = find_frames(self._detector, photo)
        self._age.refuse_children(photo, frames)
        return Inversion.begin(photo, frames)

    def _fit(self, photo: Image.Image, known: Inversion, indices: Sequence[int], report: Reports) -> dict[int, Sitter]:
        missing = [index for index in indices if not known.has_lookalike(index)]
        report.total += FIT_WORK * len(missing)
        steps = GPU_STEPS if self._device.is_gpu else CPU_STEPS
        for index in missing:
            frame = align(self._encoder, photo, known.frames[index])
            fit = Fit(self._faces.kit, self._encoder, self._perception, photo, frame)
            for step in fit.descend(fit.guess, steps):
                report.advance(FIT_WORK / steps, step.read_losses)
            known.add_lookalike(index, frame, self._encoder.space.styles(step.coordinates)[0])
        return {index: self._seat(photo, known, index) for index in indices}

    def _seat(self, photo: Image.Image, known: Inversion, index: int) -> Sitter:
        (frame, face), place = known.lookalike(index), self._device.place
        own = Parts.of(self._encoder.read(as_batch(frame.crop(photo, INPUT_SIDE), place)).parts.softmax(1))
        room = room_of(frame, known.frames[:index] + known.frames[index + 1 :])
        own = own._replace(hair=own.hair * square_of(room), face=own.face * square_of(room))

        def tracing() -> Tracing:
            drawn = Parts.of(self._faces.kit.renderer.parts(face.to(place)))
            return trace(self._dino, photo, frame, own, drawn, room)

        return Sitter(frame, face, own, partial(known.tracing, index, tracing))

    def _change(self, options: EditOptions, person: Sitter, path: Path, report: Reports) -> tuple[Path, list[str]]:
        renderer, face = self._faces.kit.renderer, (person.face + path.before).to(self._device.place)

        @cache
        def previewer(side: int) -> tuple[Carrier, Drawing]:
            view = report.view(side)
            draft = Drawing(to_image(renderer.draft(face, edited_regions(face))), renderer.parts(face))
            return person.carrier(view, draft), draft

        def preview(step: Step, side: int) -> Image.Image:
            with torch.no_grad():
                carrier, draft = previewer(side)
            drawing = Drawing(to_image(step.draft, draft.picture.width), draft.parts, regions_of(step.face - face))
            return apply_all(report.view(side).picture, carrier.carry(drawing))

        def on_step(fraction: float, step: Step) -> None:
            report.send(EDIT_WORK * fraction, step.read_losses, partial(preview, step))

        steps, notes = self._faces.change(with_sliders(options), face, on_step)
        report.advance(EDIT_WORK)
        offsets = torch.stack([restrained(renderer.generator, options, (step - face).cpu()) for step in steps])
        is_bearded = has_own_beard(options, had=path.has_own_beard) if options.strength else path.has_own_beard
        return replace(path, steps=path.before + offsets, has_own_beard=is_bearded), notes

    def _pull(self, options: EditOptions, person: Sitter, path: Path, picture: Image.Image) -> Path:
        """A new expression takes the place of the last one's pull."""
        if not expressions_in(options):
            return path
        pull = (1 - min(options.strength, 1)) * path.pull_before
        if wishes := feelings_in(options):
            found = find_pull(self._faces.kit, self._detector, picture, person.frame, person.own.face, wishes)
            pull = pull + min(options.strength, STRONGEST_PULL) * found
        return replace(path, pull_after=pull)

    def _film(self, view: View, person: Sitter, path: Path, frames: int) -> Iterator[list[Patch]]:
        carrier, ends = person.carrier(view, self._draw(person.face)), path.ends(person.face)
        state = ends | ({"steps": person.face + path.steps[:-1]} if len(path.steps) > 1 else {}) | self._faces.stamp
        first, last = (self._faces.kit.renderer.parts(face.to(self._device.place)) for face in ends.values())
        edited = regions_of(path.before) | regions_of(path.after)
        for number, picture in enumerate(self._faces.morph(state, frames=frames, size=carrier.side)):
            done = number / (frames - 1) if frames > 1 else 1.0
            pull = moving(view.place(person.frame), mix(path.pull_before, path.pull_after, ramp(done, 0, 1)))
            yield [*carrier.carry(Drawing(picture, first.lerp(last, done), edited, path.has_own_beard)), pull]

    def _draw(self, face: Tensor) -> Drawing:
        renderer, face = self._faces.kit.renderer, face.to(self._device.place)
        return Drawing(to_image(renderer.picture(face)), renderer.parts(face))

    def _paths_in(self, state: State, known: Inversion) -> dict[int, Path]:
        self._faces.check_state(state)
        paths = {index: Path.of(part) for index in range(len(known.frames)) if (part := section(state, str(index)))}
        if not paths:
            raise EngineError("That result is not an edit of this photo, so it cannot be used here.")
        return paths


def _differ(before: Image.Image, after: Image.Image, frame: Frame) -> bool:
    return bool(255 * abs(frame.crop(before, 48) - frame.crop(after, 48)).max() >= NOTICEABLE)
