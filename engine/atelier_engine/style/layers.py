"""VGG16's layers, by name."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from atelier_engine.errors import EngineError
from atelier_engine.style.statistics import as_shares


@dataclass(frozen=True, order=True)
class Layer:
    """A 3×3 convolution and the ReLU after it."""

    depth: int
    """Its place in LAYERS."""
    name: str = field(compare=False)
    key: str = field(compare=False)
    """Its name in the weights file."""
    follows_pooling: bool = field(compare=False)
    stride: int = field(compare=False)
    """The side of one of its cells, in the picture's pixels."""
    reach: int = field(compare=False)
    """How many pixels a cell sees beyond its own edge."""


def _list_layers() -> Iterator[Layer]:
    depth = reach = 0
    for block, count in enumerate((2, 2, 3, 3, 3)):
        for place in range(count):
            reach += 2**block
            # The file numbers convolutions, ReLUs and poolings alike.
            key = f"features.{2 * depth + block}"
            yield Layer(depth, f"relu{block + 1}_{place + 1}", key, block > 0 and place == 0, 2**block, reach)
            depth += 1


LAYERS = tuple(_list_layers())
LAYER_NAMED = {layer.name: layer for layer in LAYERS}


def parse_layers(text: str) -> dict[Layer, float]:
    """Read "relu1_1:3, relu2_1" as layers with weights that add up to 1."""
    weights = {}
    for entry in re.sub(r"\s*:\s*", ":", text.lower()).replace(",", " ").split():
        name, _, number = entry.partition(":")
        if name not in LAYER_NAMED:
            raise EngineError(f"There is no layer called {name}; choose among {', '.join(LAYER_NAMED)}.")
        try:
            weight = float(number or 1)
        except ValueError:
            weight = math.nan
        if not 0 < weight < math.inf:
            raise EngineError(f"The weight of {name} must be a number above 0, as in {name}:2.")
        if LAYER_NAMED[name] in weights:
            raise EngineError(f"{name} is named twice; give each layer once.")
        weights[LAYER_NAMED[name]] = weight
    if not weights:
        raise EngineError("Name at least one layer, such as relu4_2.")
    return dict(zip(weights, as_shares(weights.values()), strict=True))
