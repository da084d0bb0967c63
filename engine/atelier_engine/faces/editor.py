"""Edits, draws and morphs generated faces."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import torch
from PIL import Image, ImageChops, ImageFilter
from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.errors import EngineError
from atelier_engine.faces.clip import MAX_TOKENS
from atelier_engine.faces.directions import Aim, global_direction, take_aim
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.language import Trait, Wish, read_prompt
from atelier_engine.faces.mapper import apply_mapper, mapper_entry
from atelier_engine.faces.mend import mend
from atelier_engine.faces.objective import Step
from atelier_engine.faces.optimise import count_steps, optimise_guided, optimise_plainly
from atelier_engine.faces.options import SLIDERS, DrawOptions, EditOptions
from atelier_engine.faces.paint import is_paint, paint, wash
from atelier_engine.faces.policy import policy_of
from atelier_engine.faces.regions import Region
from atelier_engine.faces.render import to_image
from atelier_engine.faces.reports import Reporter
from atelier_engine.faces.sliders import Slider
from atelier_engine.models.store import ModelStore
from atelier_engine.run import OnProgress, Result, State, ignore_progress

STATE_FORMAT = 1
MAX_WISHES = 6
MAX_SAVED_STEPS = 150
CANDIDATES = 96
"""How many of a seed's faces a description chooses from."""
NOTICEABLE = 12
"""In levels of 255, where a blurred picture changed most."""

type OnStep = Callable[[float, Step], None]
type IsDirect = Callable[[Wish], bool]
"""Whether `method=auto` takes a wish's global direction, where it has no mapper."""


def needs_no_optimiser(wish: Wish) -> bool:
    return policy_of(wish).is_direct or is_paint(wish)


class FaceEditor:
    def __init__(self, models: ModelStore, device: Device, checkpoint: str | None = None) -> None:
        """`checkpoint` names a StyleGAN2 to use in place of the default generator."""
        self.kit = Kit.load(models, device, checkpoint)
        self._device = device
        self.STATE_VERSION = f"{self.kit.generator.name}-{STATE_FORMAT}"
        self.stamp = {f"made by {self.STATE_VERSION}": torch.zeros(1)}
        """In every state. Two checkpoints of one network have styles of the same shape, and of no other likeness."""

    def warm_up(self) -> None:
        """Load and run everything once, so that the first edit is as quick as the rest."""
        for prompt in ("happy", "happy and long hair") if self._device.is_gpu else ("happy",):  # cuDNN plans by shape
            self.edit(EditOptions(prompt=prompt, method="optimise", steps=1))

    def face(self, seed: int, truncation: float = EditOptions.truncation) -> State:
        """The seed's adult face, as a state to edit or to morph."""
        face = self.kit.face_of(truncation * self.kit.atlas.adults(seed, 1)[0]).cpu()
        return {"before": face, "after": face.clone(), **self.stamp}

    @torch.no_grad()
    def edit(
        self, options: EditOptions, *, start: State | None = None, on_progress: OnProgress = ignore_progress
    ) -> Result:
        """Edit the finished face of `start`, or else the seed's face."""
        self.check(options)
        original = self._read(start or self.face(options.seed, options.truncation), "after")
        before = to_image(self.kit.renderer.picture(original))
        reporter = Reporter(self.kit.renderer, original, before, on_progress)
        (*saved, face), notes = self.change(options, original, reporter.report)

        picture = to_image(self.kit.renderer.picture(face)) if options.strength else before.copy()
        if options.strength and not _differ(before, picture):
            notes.append("That changed nothing that shows; try other words or a higher strength.")
        reporter.finish(picture)
        state = {"before": original.cpu(), "after": face.cpu(), **self.stamp}
        if saved:
            state["steps"] = torch.stack(saved).cpu()
        return Result(picture, before, state, tuple(notes))

    def check(self, options: EditOptions) -> None:
        """Refuse, before any work, a request that asks for nothing or names an unknown direction."""
        if not (read_prompt(options.prompt) or options.direction or any(getattr(options, name) for name in SLIDERS)):
            raise EngineError("Say what to change, such as “a big smile”, or move a slider.")
        if options.direction:
            Slider.named(self.kit, options.direction)

    def check_state(self, state: State) -> None:
        if not self.stamp.keys() <= state.keys():
            raise EngineError("That result came from another face generator, so it cannot be used here.")

    @torch.no_grad()
    def change(
        self, options: EditOptions, face: Tensor, on_step: OnStep, is_direct: IsDirect = needs_no_optimiser
    ) -> tuple[list[Tensor], list[str]]:
        """An edit without its pictures: any saved steps followed by the finished face, and the notes."""
        wishes, notes = self._understand(options.prompt)
        if options.region != "auto":
            wishes = [replace(wish, region=Region[options.region.upper()]) for wish in wishes]
        amounts = [(name, getattr(options, name)) for name in SLIDERS] + [(options.direction or "", options.amount)]
        moved = [(Slider.named(self.kit, name), amount) for name, amount in amounts if name and amount]
        offsets = [slider.offset(self.kit.atlas, amount, face) for slider, amount in moved]
        path = [sum(offsets, face)]
        if wishes and options.strength:
            path = self._grant(wishes, path[0], options, on_step, is_direct)
        return [torch.lerp(face, changed, options.strength) for changed in path], notes

    @torch.no_grad()
    def draw(self, options: DrawOptions, on_progress: OnProgress = ignore_progress) -> Result:
        """Take the likeliest of the seed's adult faces, and optimise it towards the words."""
        kit = self.kit
        wishes, notes = self._understand(options.prompt)
        free = frozenset(Trait) - {Trait.POSE, Trait.AGE}
        free = free.union(*(wish.free for wish in wishes))
        aims = [take_aim(kit, replace(wish, region=Region.PICTURE, free=free)) for wish in wishes]

        latents = EditOptions.truncation * kit.atlas.adults(options.seed, CANDIDATES if aims else 1)
        coordinates = kit.atlas.coordinates_of(latents)
        fit = sum(((coordinates @ aim.gradient).tanh() for aim in aims), torch.zeros(len(latents)))
        face = original = kit.face_of(latents[fit.argmax()])
        before = to_image(kit.renderer.picture(original))
        reporter = Reporter(kit.renderer, original, before, on_progress)
        if aims:
            settings = EditOptions(seed=options.seed)
            steps = optimise_guided(kit, aims, original, settings, keep_person=False)
            (face,) = _follow(steps, settings, reporter.report)
            face = paint(kit.renderer, wishes, face, face)
        picture = to_image(kit.renderer.picture(face))
        reporter.finish(picture)
        state = {"before": original.cpu(), "after": face.cpu().clone(), **self.stamp}
        return Result(picture, before, state, tuple(notes))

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
            steps = list(first["steps"].to(self._device.place)) if "steps" in first else []
            path = [self._read(first, "before"), *steps, self._read(first, "after")]
        for frame in range(frames):
            done = frame / (frames - 1) if frames > 1 else 1.0
            along = done * (len(path) - 1) if len(path) > 2 else done * done * (3 - 2 * done)
            index = min(int(along), len(path) - 2)
            picture = to_image(self.kit.renderer.picture(torch.lerp(path[index], path[index + 1], along - index)), size)
            on_progress(Reporter.showing(picture, (frame + 1) / frames))
            yield picture

    def _understand(self, prompt: str) -> tuple[list[Wish], list[str]]:
        notes = []
        if prompt and self.kit.clip.count_tokens(prompt) > MAX_TOKENS:
            notes.append(f"The prompt is longer than the {MAX_TOKENS} tokens that CLIP reads, so its end was left out.")
            prompt = self.kit.clip.shorten(prompt)
        if any(letter.isalpha() and not letter.isascii() for letter in prompt):
            notes.append("Prompts work best in English.")
        wishes = read_prompt(prompt)
        if len(wishes) > MAX_WISHES:
            notes.append(f"One edit makes up to {MAX_WISHES} changes, so the later ones were left out.")
        return wishes[:MAX_WISHES], notes

    def _grant(
        self, wishes: list[Wish], face: Tensor, options: EditOptions, on_step: OnStep, is_direct: IsDirect
    ) -> list[Tensor]:
        kit = self.kit
        if not options.guided and options.method in ("auto", "optimise"):
            return _follow(optimise_plainly(kit, face, options), options, on_step)
        neutral = " ".join(wish.words for wish in read_prompt(options.neutral or ""))
        aims = [take_aim(kit, wish, neutral) for wish in wishes]
        *saved, edited = self._reach(aims, wash(wishes, face), options, on_step, is_direct)
        if options.method != "direction":
            edited = mend(kit, wishes, face, edited)
        return [*saved, paint(kit.renderer, wishes, face, edited)]

    def _reach(
        self, aims: list[Aim], face: Tensor, options: EditOptions, on_step: OnStep, is_direct: IsDirect
    ) -> list[Tensor]:
        """Take each aim by the method that the options name, or by the quickest that does it well."""
        is_auto = options.leaves_the_method_open
        unreached = []
        for aim in aims:
            weights = self.kit.library.load(mapper_entry(aim.wish)) if is_auto or options.method == "mapper" else None
            if weights:
                face = apply_mapper(self.kit, weights, aim, face)
            elif options.method == "mapper":
                raise EngineError(f"No mapper is trained for “{aim.wish}”; `atelier train mapper` makes one.")
            elif options.method == "direction" or (is_auto and is_direct(aim.wish)):
                face = face + global_direction(self.kit.atlas, aim, face, options.disentanglement)
            else:
                unreached.append(aim)
        return _follow(optimise_guided(self.kit, unreached, face, options), options, on_step) if unreached else [face]

    def _read(self, state: State, name: str) -> Tensor:
        self.check_state(state)
        return state[name].to(self._device.place, torch.float32)


def _follow(steps: Iterator[Step], options: EditOptions, on_step: OnStep) -> list[Tensor]:
    """Run an optimiser to its end. Returns the faces that were to be saved, and then the last."""
    total = count_steps(options)
    save_every = max(options.save_every, total // MAX_SAVED_STEPS)
    saved = []
    for count, step in enumerate(steps, start=1):
        if options.save_every and count % save_every == 0:
            saved.append(step.face)
        on_step(count / (total + 2), step)
    return [*saved, step.face]


def _differ(before: Image.Image, after: Image.Image) -> bool:
    small = [picture.reduce(picture.width // 128) for picture in (before, after)]
    difference = ImageChops.difference(*small).filter(ImageFilter.BoxBlur(1))
    return max(difference.tobytes()) >= NOTICEABLE
