"""One stylisation, from the smallest size to the largest."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

import torch
from PIL import Image
from torch import Tensor

from atelier_engine.errors import EngineError
from atelier_engine.run import OnProgress, Progress
from atelier_engine.style.canvas import Canvas
from atelier_engine.style.colour import luminance
from atelier_engine.style.goals import FACE_RELIEF, blended_palette, make_goal, style_share, tinted
from atelier_engine.style.objective import LOSS_NAMES, Goal, Objective
from atelier_engine.style.optimisers import Adam, Lbfgs
from atelier_engine.style.options import StylizeOptions
from atelier_engine.style.painting import Painting
from atelier_engine.style.pictures import split_alpha, to_tensor
from atelier_engine.style.plan import plan_scales
from atelier_engine.style.replay import MOST_PIXELS, Evaluate
from atelier_engine.style.resample import Shape, fit, resize, shape_of
from atelier_engine.style.scan import Network
from atelier_engine.style.strokes import Strokes
from atelier_engine.style.vgg import Vgg
from atelier_engine.style.workspace import Workspace, is_out_of_memory

FIRST_STEP = 0.1
"""The root mean square change of a pixel in the first step, as a share of the spread of the painting's colours."""
REFINING = 0.4
"""The share of that with which each later size begins. A longer step would hatch over the strokes it was given."""
SEED_NOISE = 0.15
"""Added to the first picture, as a share of the spread of the painting's colours."""
PHOTO_DETAIL = 0.3
"""The share of the photo's fine detail that each new size starts with. More looks like a filtered photo."""
SMALLEST_TILE_PIXELS = 128 * 128


class Job:
    def __init__(
        self,
        vgg: Vgg,
        workspace: Workspace,
        canvas: Canvas,
        paintings: Sequence[tuple[Painting, float]],
        options: StylizeOptions,
        start: Image.Image | None,
        on_progress: OnProgress,
    ) -> None:
        """The paintings' weights add up to 1."""
        self._network = Network(vgg, workspace, self._after_tile)
        self._canvas, self._paintings, self._options, self._on_progress = canvas, paintings, options, on_progress
        self._share = style_share(options)
        self._scales = plan_scales(canvas.shape, options)
        self._steps_left = [scale.steps for scale in self._scales]
        if start is None:
            self._picture = self._first_picture(self._scales[0].shape)
        else:
            finished = min(sum(max(scale.shape) <= max(start.size) for scale in self._scales), len(self._scales) - 1)
            self._steps_left[:finished] = [0] * finished
            shape = fit(self._scales[-1].shape, min(max(start.size), max(self._scales[-1].shape)))
            self._picture = to_tensor(split_alpha(start)[0], shape, workspace.device.place)
        self._goals: list[Goal] = []
        self._losses = torch.zeros(0)
        self._step_costs = list(accumulate(scale.cost for scale in self._scales))
        self._whole_cost = self._cost_left()
        self._fraction = self._tile_fraction = 0.0

    def run(self) -> Tensor:
        try:
            for index in range(len(self._scales)):
                while self._steps_left[index]:
                    if not self._try_scale(index):
                        self._network.workspace.shrink()
        finally:
            del self._network  # it refers back to this job, and the cycle would keep their buffers until a collection
        return self._picture

    def _try_scale(self, index: int) -> bool:
        """False if memory ran out. Returning drops the traceback, and with it the tensors that filled the memory."""
        try:
            self._paint(index)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            return False
        return True

    def _paint(self, index: int) -> None:
        if self._network.workspace.tile_pixels < SMALLEST_TILE_PIXELS:
            raise EngineError("There is not enough memory for a picture of this size; try a smaller one.")
        self._tile_fraction = 0
        self._goals += [
            make_goal(self._network, self._canvas, self._paintings, scale, self._options)
            for scale in self._scales[len(self._goals) : index + 1]
        ]
        self._picture = self._enlarged(self._scales[index].shape)
        objective = Objective(self._network, self._goals[::-1])
        evaluate: Evaluate = partial(objective, self._picture)
        recorder = self._network.workspace.recorder
        if recorder and not objective.tile_passes and self._picture[0].numel() <= MOST_PIXELS:
            evaluate = recorder.replaying(evaluate)
        kind = Lbfgs if self._options.optimiser == "lbfgs" else Adam
        step = FIRST_STEP * (REFINING if index else 1) * blended_palette(self._paintings).contrast * self._share
        optimiser = kind(self._picture, step, self._steps_left[index])
        self._tile_fraction = self._step_costs[index] / self._whole_cost / (objective.tile_passes + 1)
        while self._steps_left[index]:
            self._losses, gradient = evaluate()
            optimiser.step(self._picture, gradient)
            self._steps_left[index] -= 1
            self._report(1 - self._cost_left() / self._whole_cost)
        if not (self._picture.sum() + self._losses.sum()).isfinite():
            raise EngineError("The picture fell apart while it was being painted; try another seed or milder settings.")

    def _first_picture(self, shape: Shape) -> Tensor:
        options, photo = self._options, self._canvas.photo(shape)
        palette = blended_palette(self._paintings)
        # Drawn on the CPU, so that a seed means the same on every device.
        noise = palette.noise(shape, torch.Generator().manual_seed(options.seed))
        if options.start_from == "noise":
            return (palette.mean.float()[:, None, None] + 0.5 * noise).to(photo.device)
        if options.start_from == "recoloured":
            photo = tinted(photo, self._canvas, self._paintings, self._share)
        return photo.add_(noise.to(photo.device), alpha=SEED_NOISE * self._share)

    def _enlarged(self, shape: Shape) -> Tensor:
        """The picture so far at a new size, with the paintings' fine strokes and some of the photo's detail."""
        old = shape_of(self._picture)
        if old == shape:
            return self._picture
        picture = resize(self._picture, shape)
        faces = self._canvas.face_map(shape)
        if max(shape) > max(old):
            strokes = self._strokes(shape, max(shape) / max(old)).detail_for(picture.clamp(0, 1))
            picture.add_(strokes if faces is None else strokes.mul_(1 - FACE_RELIEF * faces), alpha=self._share)
        if self._options.content_weight > 0:
            detail = self._canvas.photo(shape).sub_(resize(self._canvas.photo(old), shape))
            picture.add_(detail, alpha=1 - self._share)
            light = luminance(detail).mul_(self._share)
            picture.add_(light, alpha=PHOTO_DETAIL * min(1, 2 - self._options.strength))
            if faces is not None:
                picture.addcmul_(light, faces, value=1 - PHOTO_DETAIL)
        return picture

    def _strokes(self, shape: Shape, enlargement: float) -> Strokes:
        generator, brush_size = torch.Generator().manual_seed(self._options.seed), self._options.brush_size
        return Strokes.join(
            [
                Strokes.sample(*painting.pixels(shape, brush_size), enlargement, weight, generator)
                for painting, weight in self._paintings
            ]
        )

    def _cost_left(self) -> float:
        return sum(steps * cost for steps, cost in zip(self._steps_left, self._step_costs, strict=True))

    def _after_tile(self) -> None:
        self._report(self._fraction + self._tile_fraction)

    def _report(self, fraction: float) -> None:
        # A step that ran out of memory is done again, and the bar must not go back for it.
        self._fraction = min(max(self._fraction, fraction), 1)
        self._on_progress(Progress(self._fraction, self._read_losses, self._preview))

    def _read_losses(self) -> dict[str, float]:
        return dict(zip(LOSS_NAMES, self._losses.tolist(), strict=False))

    def _preview(self, long_side: int) -> Image.Image:
        shape = fit(self._canvas.shape, long_side)
        return self._canvas.on_white(self._canvas.render(self._picture, shape, self._options.keep_colours))
