"""A style picture, and its statistics at whatever sizes a job asks for."""

from collections.abc import Collection
from dataclasses import dataclass

import torch
from PIL import Image
from torch import Tensor

from atelier_engine.errors import EngineError
from atelier_engine.run import State
from atelier_engine.style.colour import Palette
from atelier_engine.style.layers import Layer
from atelier_engine.style.pictures import shape_of_image, split_alpha, to_tensor
from atelier_engine.style.plan import SHORTEST_SIDE
from atelier_engine.style.resample import Shape, fit
from atelier_engine.style.scan import Network, survey
from atelier_engine.style.statistics import Gaussian

STATE_VERSION = "vgg16-gaussians-1"
"""Changes whenever an earlier state can no longer be used."""
MOST_STATE_BYTES = 10e6
"""Past this, a state keeps only what its last job used."""


@dataclass(frozen=True)
class Style:
    picture: Image.Image
    weight: float = 1.0
    """Its share of a blend, relative to the other styles'."""
    state: State | None = None
    """What an earlier result gave back for the same picture. Whatever it lacks is computed."""


class Painting:
    def __init__(self, style: Style) -> None:
        self._picture, self._alpha = split_alpha(style.picture)
        if self._alpha is not None and self._alpha.getbbox() is None:
            raise EngineError("The style picture is wholly transparent, so it has no style to give.")
        self.shape = shape_of_image(self._picture)
        self._known = dict(style.state or {})
        self._used: set[str] = set()

    def palette(self) -> Palette:
        return Palette.of(*self._tensors(fit(self.shape, 128), torch.device("cpu")))

    def statistics(self, network: Network, long_side: int, layers: Collection[Layer]) -> dict[Layer, Gaussian]:
        place = network.workspace.device.place
        keys = {layer: (f"{long_side}.{layer.name}.mean", f"{long_side}.{layer.name}.root") for layer in layers}
        if missing := [layer for layer in layers if not all(key in self._known for key in keys[layer])]:
            height, width = (max(side, SHORTEST_SIDE) for side in fit(self.shape, long_side))
            moments, _ = survey(network, *self._tensors((height, width), place), missing)
            for layer, found in moments.items():
                fitted = Gaussian.fit(found.mean, found.covariance())
                self._known.update(zip(keys[layer], (fitted.mean.cpu(), fitted.root.cpu()), strict=True))
        self._used.update(*keys.values())
        return {layer: Gaussian(*(self._known[key].to(place) for key in keys[layer])) for layer in layers}

    def state(self) -> State:
        if sum(tensor.nbytes for tensor in self._known.values()) <= MOST_STATE_BYTES:
            return self._known
        return {key: self._known[key] for key in self._used}

    def _tensors(self, shape: Shape, place: torch.device) -> tuple[Tensor, Tensor | None]:
        weights = None if self._alpha is None else to_tensor(self._alpha, shape, place)
        return to_tensor(self._picture, shape, place), weights
