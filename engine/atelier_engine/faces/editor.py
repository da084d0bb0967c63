"""Edits, draws and morphs generated faces."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from PIL import Image, ImageChops, ImageFilter
from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.errors import EngineError
from atelier_engine.faces.clip import MAX_TOKENS
from atelier_engine.faces.directions import global_direction, learned_direction, take_aim
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.language import Wish, read_prompt
from atelier_engine.faces.optimise import Step, optimise_guided, optimise_plainly
from atelier_engine.faces.options import SLIDERS, EditOptions
from atelier_engine.faces.regions import Region
from atelier_engine.faces.render import to_image
from atelier_engine.faces.reports import Reporter
from atelier_engine.models.store import ModelStore
from atelier_engine.run import OnProgress, Result, State, ignore_progress

STATE_FORMAT = 1
CPU_STEPS, GPU_STEPS, TUTORIAL_STEPS = 16, 24, 150
MAX_WISHES = 6
NOTICEABLE = 8
"""In levels of 255, where a blurred picture changed most."""


class FaceEditor:
    def __init__(self, models: ModelStore, device: Device, checkpoint: str | None = None) -> None:
        """`checkpoint` names a StyleGAN2 to use in place of the default generator."""
        self.kit = Kit.load(models, device, checkpoint)
        self._device = device
        self.STATE_VERSION = f"{self.kit.generator.name}-{STATE_FORMAT}"

    def face(self, seed: int, truncation: float = EditOptions.truncation) -> State:
        """The seed's adult face, as a state to edit or to morph."""
        face = self.kit.face_of(truncation * self.kit.atlas.adults(seed, 1)[0]).cpu()
        return {"before": face, "after": face.clone()}

    @torch.no_grad()
    def edit(
        self, options: EditOptions, *, start: State | None = None, on_progress: OnProgress = ignore_progress
    ) -> Result:
        """Edit the finished face of `start`, or else the seed's face."""
        wishes, notes = self._understand(options)
        original = self._read(start or self.face(options.seed, options.truncation), "after")
        before = to_image(self.kit.renderer.picture(original))
        reporter = Reporter(self.kit.renderer, original, before, on_progress)
        state = {"before": original.cpu()}

        face = original + self._slide(options)
        if wishes and options.strength:
            face, saved = self._grant(wishes, face, options, reporter)
            if saved:
                state["steps"] = torch.lerp(original, torch.stack(saved), options.strength).cpu()
        face = torch.lerp(original, face, options.strength)

        picture = to_image(self.kit.renderer.picture(face)) if options.strength else before.copy()
        if options.strength and not _differ(before, picture):
            notes.append("That changed nothing that shows; try other words or a higher strength.")
        reporter.finish(picture)
        return Result(picture, before, state | {"after": face.cpu()}, tuple(notes))

    def morph(
        self,
        first: State,
        second: State | None = None,
        *,
        frames: int,
        size: int,
        on_progress: OnProgress = ignore_progress,
    ) -> Iterator[Image.Image]:
        """From one state's before to its after, through any saved steps; or between two states' finished faces."""
        if second is not None:
            path = [self._read(first, "after"), self._read(second, "after")]
        else:
            steps = first["steps"].to(self._device.place) if "steps" in first else []
            path = [self._read(first, "before"), *steps, self._read(first, "after")]
        for frame in range(frames):
            done = frame / (frames - 1) if frames > 1 else 1.0
            along = done * (len(path) - 1) if len(path) > 2 else done * done * (3 - 2 * done)
            index = min(int(along), len(path) - 2)
            picture = to_image(self.kit.renderer.picture(torch.lerp(path[index], path[index + 1], along - index)), size)
            on_progress(Reporter.showing(picture, (frame + 1) / frames))
            yield picture

    def _understand(self, options: EditOptions) -> tuple[list[Wish], list[str]]:
        wishes, notes = read_prompt(options.prompt), []
        if not (wishes or options.direction or any(getattr(options, slider) for slider in SLIDERS)):
            raise EngineError("Say what to change, such as “a big smile”, or move a slider.")
        if wishes and self.kit.clip.count_tokens(options.prompt) > MAX_TOKENS:
            notes.append(f"The prompt is longer than the {MAX_TOKENS} tokens that CLIP reads, so its end was left out.")
            wishes = read_prompt(self.kit.clip.shorten(options.prompt))
        if len(wishes) > MAX_WISHES:
            notes.append(f"One edit makes up to {MAX_WISHES} changes, so the later ones were left out.")
        if any(letter.isalpha() and not letter.isascii() for letter in options.prompt):
            notes.append("Prompts work best in English.")
        if options.region != "auto":
            wishes = [replace(wish, region=Region[options.region.upper()]) for wish in wishes]
        return wishes[:MAX_WISHES], notes

    def _slide(self, options: EditOptions) -> Tensor | float:
        amounts = [(slider, getattr(options, slider)) for slider in SLIDERS]
        if options.direction:
            amounts.append((options.direction, options.amount))
        return sum((amount * learned_direction(self.kit, name) for name, amount in amounts if amount), 0.0)

    def _grant(
        self, wishes: list[Wish], face: Tensor, options: EditOptions, reporter: Reporter
    ) -> tuple[Tensor, list[Tensor]]:
        """The edited face, and the steps that were to be saved."""
        kit = self.kit
        neutral = " ".join(wish.words for wish in read_prompt(options.neutral or ""))
        aims = [take_aim(kit, wish, neutral) for wish in wishes]
        if options.method == "direction":
            return sum((global_direction(kit.atlas, aim, face, options.disentanglement) for aim in aims), face), []

        path: Iterator[Step]
        if options.guided:
            steps = options.steps or (GPU_STEPS if self._device.is_gpu else CPU_STEPS)
            path = optimise_guided(kit, aims, face, steps, options)
        else:
            steps = options.steps or TUTORIAL_STEPS
            path = optimise_plainly(kit, face, steps, options)
        saved = []
        for count, step in enumerate(path, start=1):
            face = step.face
            if options.save_every and count % options.save_every == 0:
                saved.append(face)
            reporter.report(count / (steps + 1), step)
        return face, saved

    def _read(self, state: State, name: str) -> Tensor:
        shape = (len(Region), sum(layer.channels for layer in self.kit.generator.layers))
        if name not in state or state[name].shape != shape:
            raise EngineError("That result came from another face generator, so it cannot be used here.")
        return state[name].to(self._device.place, torch.float32)


def _differ(before: Image.Image, after: Image.Image) -> bool:
    small = [picture.reduce(picture.width // 128) for picture in (before, after)]
    difference = ImageChops.difference(*small).filter(ImageFilter.BoxBlur(1))
    return max(difference.tobytes()) >= NOTICEABLE
