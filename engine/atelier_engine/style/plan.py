"""Which sizes a job works through, with how many steps and which layers at each."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from atelier_engine.style.layers import LAYER_NAMED, Layer, parse_layers
from atelier_engine.style.options import Quality, StylizeOptions
from atelier_engine.style.resample import Shape, fit

STYLE_LAYERS = "relu1_1:256, relu2_1:64, relu3_1:16, relu4_1:4, relu5_1:1"
CONTENT_LAYERS = "relu4_2"
SHORTEST_SIDE = 32
"""The deepest layers then still have two rows."""

SIDES = (128, 256, 512, 1024, 2048, 4096)
"""Every job climbs the same ladder, so one seed and strength give the same painting at any size."""
SCHEDULES: Mapping[Quality, tuple[tuple[int, str], ...]] = {
    "draft": ((9, "relu5_1"), (3, "relu5_1"), (4, "relu3_1"), (3, "relu3_1"), (3, "relu2_1"), (3, "relu2_1")),
    "standard": ((18, "relu5_1"), (9, "relu5_1"), (10, "relu4_2"), (8, "relu3_1"), (6, "relu3_1"), (5, "relu2_1")),
    "best": ((50, "relu5_1"), (34, "relu5_1"), (40, "relu5_1"), (24, "relu4_2"), (14, "relu3_1"), (10, "relu3_1")),
}
"""The steps and the deepest layer at each of SIDES. The smaller sizes stay in the loss and see the larger shapes."""


@dataclass(frozen=True)
class Scale:
    shape: Shape
    steps: int
    style_layers: Mapping[Layer, float]
    content_layers: Mapping[Layer, float]

    @property
    def cost(self) -> float:
        """Roughly in proportion to the time of a pass over this size alone: each layer takes about as long."""
        return math.prod(self.shape) * (max([*self.style_layers, *self.content_layers]).depth + 1.5)


def plan_scales(shape: Shape, options: StylizeOptions) -> list[Scale]:
    """Smallest first. The last has the result's shape, enlarged if that is too thin for the network."""
    style_layers = parse_layers(STYLE_LAYERS if options.style_layers is None else options.style_layers)
    content_layers = parse_layers(CONTENT_LAYERS if options.content_layers is None else options.content_layers)
    if options.content_weight == 0:
        content_layers = {}
    last = (max(shape[0], SHORTEST_SIDE), max(shape[1], SHORTEST_SIDE))
    smaller = [fit(last, side) for side in SIDES if side * 1.2 < max(last)]
    shapes = [*(shape for shape in smaller if min(shape) >= SHORTEST_SIDE), last][-(options.scales or len(SIDES)) :]

    scales: list[Scale] = []
    for shape in shapes:
        rung = min(sum(side * 1.2 < max(shape) for side in SIDES), len(SIDES) - 1)
        steps, deepest_name = SCHEDULES[options.quality][rung]
        deepest = LAYER_NAMED[deepest_name]
        if not scales:  # the first size has everything to do, however large it is
            steps, deepest = max(steps, SCHEDULES[options.quality][0][0]), max(LAYER_NAMED.values())
        # Layers that were asked for by name are used at every size.
        style = style_layers if options.style_layers else _down_to(deepest, style_layers)
        content = content_layers if options.content_layers else _down_to(deepest, content_layers)
        scales.append(Scale(shape, options.steps or steps, style, content))
    return scales


def _down_to(deepest: Layer, layers: Mapping[Layer, float]) -> dict[Layer, float]:
    return {layer: weight for layer, weight in layers.items() if layer <= deepest}
