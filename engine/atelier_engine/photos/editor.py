"""Edits the faces in a photograph: each gets a generated look-alike, whose edit is carried back to the real pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial

import torch
from PIL import Image
from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.errors import EngineError
from atelier_engine.faces.editor import FaceEditor
from atelier_engine.faces.library import as_section, section
from atelier_engine.faces.objective import Step
from atelier_engine.faces.options import EditOptions
from atelier_engine.faces.regions import Region
from atelier_engine.faces.render import edited_regions, to_image
from atelier_engine.models.store import ModelStore
from atelier_engine.photos.beard import Beard
from atelier_engine.photos.carry import LARGEST_SIDE, Carrier, Layer
from atelier_engine.photos.eyes import Eyes
from atelier_engine.photos.find import Choice, choose
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.gasp import Gasp
from atelier_engine.photos.grooming import left_to_draw
from atelier_engine.photos.inversion import Inversion
from atelier_engine.photos.maps import Pixels, as_map, mix, ramp
from atelier_engine.photos.melt import PORTRAIT, portrait_of
from atelier_engine.photos.muscles import STRONGEST_PULL, find_pull
from atelier_engine.photos.parts import Drawing, Kept
from atelier_engine.photos.patch import Patch, apply_all
from atelier_engine.photos.path import Path, Stage, regions_of
from atelier_engine.photos.reports import Reports
from atelier_engine.photos.sitters import Inverter, Sitter
from atelier_engine.photos.view import View
from atelier_engine.photos.wishes import (
    expressions_in,
    feelings_in,
    is_direct,
    kept_by,
    moves_the_mouth,
    refuse_hats,
    restrained,
    surprise_in,
)
from atelier_engine.run import OnProgress, Result, State, ignore_progress

STATE_FORMAT = 2
EDIT_WORK, CARRY_WORK, FRAME_WORK = 0.7, 0.2, 0.1
"""How long each stage takes for one face, relative to its fit."""
NOTICEABLE = 8
"""In levels of 255, where a small copy of the head changed most."""


@dataclass(frozen=True)
class PhotoResult(Result):
    """`state` also suits `melt`, for which it holds the largest edited face and its look-alike."""

    inversion: State = field(default_factory=dict)
    """Pass it to later edits of the same photo. It describes the person, so erase it with the photo."""


class PhotoEditor:
    def __init__(self, faces: FaceEditor, models: ModelStore, device: Device) -> None:
        self._faces, self._device = faces, device
        self._inverter = Inverter(faces.kit, models, device)
        self.STATE_VERSION = f"photo-{faces.STATE_VERSION}-{STATE_FORMAT}"

    def load(self) -> None:
        """Load now the models that the first edit would."""
        self._inverter.load()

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
        refuse_hats(options)
        report = Reports(photo, on_progress)
        report.send()
        known = self._inverter.survey(photo, inversion)
        earlier = self._paths_in(start, known) if start else {}
        chosen, notes = (list(earlier), []) if earlier and face is None else choose(known.frames, face)
        report.total = (EDIT_WORK + CARRY_WORK) * len(chosen)
        people = self._inverter.seat(photo, known, sorted({*chosen, *earlier}), report)

        @lru_cache(1)  # one that has traced the hair is large
        def carrier(index: int) -> tuple[Carrier, Drawing]:
            lookalike = self._draw(people[index].face)
            return people[index].carrier(View(photo, 0, 1), lookalike), lookalike

        def carry(index: int, stage: Stage) -> list[Patch]:
            if not stage.is_drawn:
                return []
            (to_photo, lookalike), face = carrier(index), people[index].face
            bare = self._draw(face + stage.bare) if stage.bare.any() else lookalike
            layers = self._layers(to_photo, face, stage, bare, like=[stage])
            drawing = bare._replace(regions=regions_of(stage.bare), kept=stage.kept)
            patches = to_photo.carry(drawing, layers, {stage.grooming.curl: 1})
            noticed.extend((index, note) for note in to_photo.notes)
            return patches

        def pulled(picture: Image.Image) -> Image.Image:
            return apply_all(picture, *(path.pulled(people[index].frame) for index, path in paths.items()))

        noticed: list[tuple[int, str]] = []
        paths = {index: path.resumed() for index, path in earlier.items()}
        patches = {index: carry(index, path.after) for index, path in paths.items()}
        already_told = set(noticed)
        before = picture = pulled(apply_all(photo, *patches.values()))
        report.show(before)
        for index in chosen:
            person = people[index]
            paths[index], said = self._change(options, person, paths.get(index) or Path.begin(person.face), report)
            notes += said
            if options.strength:
                patches[index] = carry(index, paths[index].after)
                picture = apply_all(photo, *patches.values())
                paths[index] = self._pull(options, person, paths[index], picture)
                picture = pulled(picture)
            report.show(picture)
            report.advance(CARRY_WORK)

        notes += [note for index, note in noticed if (index, note) not in already_told]
        if options.strength and not any(_differ(before, picture, people[index].frame) for index in chosen):
            notes.append("That changed nothing that shows on this photo; try other words or a higher strength.")
        largest = max(chosen, key=lambda index: known.frames[index].side)
        state = {key: part for index, path in paths.items() for key, part in as_section(str(index), path.state).items()}
        path, lookalike = paths[largest], people[largest].face
        state |= {"before": lookalike + path.before.offset, "after": lookalike + path.after.offset, **self._faces.stamp}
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
        known = self._inverter.survey(photo, inversion)
        paths = self._paths_in(state, known)
        report = Reports(photo, on_progress)
        report.total = FRAME_WORK * frames * len(paths)
        people = self._inverter.seat(photo, known, list(paths), report)
        view = View.around(photo, [person.frame for person in people.values()], size)
        films = [self._film(view, people[index], path, frames) for index, path in paths.items()]
        for patches in zip(*films, strict=True):
            picture = apply_all(view.picture, *patches)
            report.show(picture)
            report.advance(FRAME_WORK * len(paths))
            yield picture

    def _change(self, options: EditOptions, person: Sitter, path: Path, report: Reports) -> tuple[Path, list[str]]:
        renderer, face = self._faces.kit.renderer, (person.face + path.before.offset).to(self._device.place)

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

        left = left_to_draw(options, person.has_hair and Kept.HAIRSTYLE in path.before.kept)
        steps, notes = self._faces.change(left, face, on_step, is_direct)
        report.advance(EDIT_WORK)
        changes = [restrained(self._faces.kit, options, face.cpu(), (step - face).cpu()) for step in steps]
        return path.taking(changes, path.before.grooming.after(options), kept_by(left)), notes

    def _pull(self, options: EditOptions, person: Sitter, path: Path, picture: Image.Image) -> Path:
        """A new expression takes the place of the last one's pull."""
        replaced = 1 if expressions_in(options) or moves_the_mouth(options) else max(options.smile, 0)
        left = 1 - min(options.strength * replaced, 1)
        pull, gasp = left * path.before.pull, Gasp()
        if wishes := feelings_in(options):
            found = find_pull(self._faces.kit, self._inverter.detector, picture, person.frame, person.own.face, wishes)
            pull = pull + min(options.strength, STRONGEST_PULL) * found
        # An earlier gasp is placed anew, since this edit may have moved the mouth.
        if opening := left * path.before.gasp.opening + options.strength * surprise_in(options):
            lips = self._mask(person.face + path.after.bare, Region.LIPS)
            gasp = Gasp.on(person.frame.crop(picture, LARGEST_SIDE), lips, opening)
        return replace(path, after=path.after._replace(pull=pull, gasp=gasp))

    def _film(self, view: View, person: Sitter, path: Path, frames: int) -> Iterator[list[Patch]]:
        carrier, stages = person.carrier(view, self._draw(person.face)), (path.before, path.after)
        before, after = (person.face + stage.bare for stage in stages)
        state = {"before": before, "after": after, **self._faces.stamp}
        if path.steps:
            state["steps"] = person.face + torch.stack([path.after._replace(offset=step).bare for step in path.steps])
        first, last = self._draw(before), self._draw(after)
        edited = regions_of(path.before.bare) | regions_of(path.after.bare)
        first_layers, last_layers = (
            self._layers(carrier, person.face, stage, drawing, like=stages)
            for stage, drawing in zip(stages, (first, last), strict=True)
        )
        for number, picture in enumerate(self._faces.morph(state, frames=frames, size=carrier.side)):
            done = number / (frames - 1) if frames > 1 else 1.0
            layers = [
                type(one)(*map(partial(mix, share=done), one, other, strict=True))
                for one, other in zip(first_layers, last_layers, strict=True)
            ]
            curls = {path.before.grooming.curl: 1 - done} | {path.after.grooming.curl: done}
            curls = curls if len(curls) > 1 else dict.fromkeys(curls, 1.0)
            drawing = Drawing(picture, first.parts.lerp(last.parts, done), edited, path.after.kept)
            yield [
                *carrier.carry(drawing, layers, curls),
                *path.pulled(view.place(person.frame), float(ramp(done, 0, 1))),
            ]

    def _layers(
        self, carrier: Carrier, face: Tensor, stage: Stage, bare: Drawing, like: Sequence[Stage]
    ) -> list[Layer]:
        """One of each kind that any stage in `like` has, so that a film can blend them."""
        layers: list[Layer] = []
        if any(other.grooming.growth.any() for other in like):
            lips = carrier.placed(self._mask(face + stage.bare, Region.LIPS))
            layers.append(Beard(stage.grooming.growth, stage.grooming.dye, lips))
        if any(other.wears_lipstick for other in like):
            lips = self._mask(face + stage.bare, Region.LIPS)
            layers.append(carrier.lipstick(bare, self._draw(face + stage.offset), lips))
        if any(other.keeps_eye_colour for other in like):
            irises = carrier.placed(self._mask(face + stage.bare, Region.IRISES)) * stage.keeps_eye_colour
            is_retouched = regions_of(stage.bare) & {Region.PICTURE, Region.PERSON, Region.FACE, Region.LIDS}
            layers.append(Eyes(irises, realness=float(not is_retouched)))
        return layers

    def _mask(self, face: Tensor, region: Region) -> Pixels:
        return as_map(self._faces.kit.renderer.masks(face.to(self._device.place), [region])[0, 0].cpu())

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
