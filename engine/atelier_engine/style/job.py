"""One stylisation, from the smallest size to the largest."""

from collections.abc import Sequence

import torch
from PIL import Image
from torch import Tensor

from atelier_engine.errors import EngineError
from atelier_engine.run import OnProgress, Progress
from atelier_engine.style.canvas import Canvas
from atelier_engine.style.colour import Palette, luminance, recolour
from atelier_engine.style.distances import Gram, Wasserstein
from atelier_engine.style.objective import LOSS_NAMES, Goal, Objective
from atelier_engine.style.optimisers import Adam, Lbfgs
from atelier_engine.style.options import StylizeOptions
from atelier_engine.style.painting import Painting
from atelier_engine.style.pictures import split_alpha, to_tensor
from atelier_engine.style.plan import Scale, plan_scales
from atelier_engine.style.resample import Shape, fit, resize, shape_of
from atelier_engine.style.scan import Network, survey
from atelier_engine.style.statistics import Gaussian, blend
from atelier_engine.style.vgg import Vgg
from atelier_engine.style.workspace import Workspace, is_out_of_memory

CONTENT_WEIGHT = 0.015
ROUGHNESS_WEIGHT = 2.0
FACE_EMPHASIS = 12
FIRST_STEP = 0.02
SEED_NOISE = 0.1
PHOTO_DETAIL = 0.6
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
        self._network = Network(vgg, workspace, self._report)
        self._canvas, self._paintings, self._options, self._on_progress = canvas, paintings, options, on_progress
        # Below strength 1 the target is a blend of the paintings' style with the photo's own.
        self._share = min(options.strength, 1)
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
        self._whole_cost = self._cost_left()

    def run(self) -> Tensor:
        for index in range(len(self._scales)):
            while self._steps_left[index]:
                if not self._try_scale(index):
                    self._network.workspace.shrink()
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
        self._goals += [self._goal(scale) for scale in self._scales[len(self._goals) : index + 1]]
        self._picture = self._enlarged(self._scales[index].shape)
        objective = Objective(self._network, self._goals[::-1])
        kind = Lbfgs if self._options.optimiser == "lbfgs" else Adam
        optimiser = kind(self._picture, FIRST_STEP * self._share, self._steps_left[index])
        while self._steps_left[index]:
            self._losses, gradient = objective(self._picture)
            optimiser.step(self._picture, gradient)
            self._steps_left[index] -= 1
            self._report()
        if not (self._picture.sum() + self._losses.sum()).isfinite():
            raise EngineError("The picture fell apart while it was being painted; try another seed or milder settings.")

    def _first_picture(self, shape: Shape) -> Tensor:
        options, photo = self._options, self._canvas.photo(shape)
        palette = Palette.blend([(painting.palette(), weight) for painting, weight in self._paintings])
        # Drawn on the CPU, so that a seed means the same on every device.
        noise = palette.noise(shape, torch.Generator().manual_seed(options.seed))
        if options.start_from == "noise":
            return (palette.mean.float()[:, None, None] + 0.5 * noise).to(photo.device)
        if options.start_from == "recoloured":
            photo.lerp_(recolour(photo, self._canvas.palette(), palette), self._share)
        return photo.add_(noise.to(photo.device), alpha=SEED_NOISE * self._share)

    def _enlarged(self, shape: Shape) -> Tensor:
        """The picture so far at a new size, with some of the photo's detail that the old size could not hold."""
        old = shape_of(self._picture)
        if old == shape:
            return self._picture
        picture = resize(self._picture, shape)
        if self._options.content_weight > 0:
            detail = self._canvas.photo(shape).sub_(resize(self._canvas.photo(old), shape))
            picture.add_(detail, alpha=1 - self._share)
            picture.add_(luminance(detail), alpha=PHOTO_DETAIL * (1 - abs(1 - self._options.strength)))
        return picture

    def _goal(self, scale: Scale) -> Goal:
        options, layers = self._options, list(scale.style_layers)
        region, faces = self._canvas.region(scale.shape), self._canvas.face_map(scale.shape)
        photo = self._canvas.photo(scale.shape)
        own, content = survey(self._network, photo, region, layers if self._share < 1 else (), scale.content_layers)
        styles = [
            (painting.statistics(self._network, self._painting_side(painting, scale), layers), weight * self._share)
            for painting, weight in self._paintings
        ]
        if own:
            styles.append(({layer: Gaussian.fit(m.mean, m.covariance()) for layer, m in own.items()}, 1 - self._share))
        targets = {layer: blend([(style[layer], weight) for style, weight in styles]) for layer in layers}
        style_weights = {layer: weight * options.style_weight for layer, weight in scale.style_layers.items()}
        content_weight = CONTENT_WEIGHT * options.content_weight * 8 ** (1 - max(options.strength, 1))
        return Goal(
            shape=scale.shape,
            style_layers=layers,
            distance=(Wasserstein if options.loss == "wasserstein" else Gram)(targets, style_weights),
            style_region=region,
            content=content,
            content_weights={layer: weight * content_weight for layer, weight in scale.content_layers.items()},
            content_emphasis=None if faces is None else 1 + FACE_EMPHASIS * faces,
            roughness_weight=ROUGHNESS_WEIGHT * options.smoothness * self._share,
        )

    def _painting_side(self, painting: Painting, scale: Scale) -> int:
        return round(min(max(scale.shape), max(512, *painting.shape)) * self._options.brush_size)

    def _cost_left(self) -> float:
        return sum(
            steps * sum(scale.cost for scale in self._scales[: index + 1])
            for index, steps in enumerate(self._steps_left)
        )

    def _report(self) -> None:
        self._on_progress(Progress(1 - self._cost_left() / self._whole_cost, self._read_losses, self._preview))

    def _read_losses(self) -> dict[str, float]:
        return dict(zip(LOSS_NAMES, self._losses.tolist(), strict=False))

    def _preview(self, long_side: int) -> Image.Image:
        shape = fit(self._canvas.shape, long_side)
        return self._canvas.on_white(self._canvas.render(self._picture, shape, self._options.keep_colours))
