"""A style picture, and its statistics at whatever sizes a job asks for."""

from collections.abc import Collection
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from PIL import Image, ImageStat
from torch import Tensor

from atelier_engine.errors import EngineError
from atelier_engine.run import State
from atelier_engine.style.colour import Palette, recolour
from atelier_engine.style.layers import Layer
from atelier_engine.style.pictures import shape_of_image, split_alpha, to_tensor
from atelier_engine.style.plan import SHORTEST_SIDE, SIDES
from atelier_engine.style.resample import Shape, fit, shape_of
from atelier_engine.style.scan import Network, survey
from atelier_engine.style.statistics import Gaussian

STATE_VERSION = "vgg16-gaussians-2"
"""Changes whenever an earlier state can no longer be used."""
RIM = 0.02
"""The share of each side that is taken for a frame."""
EDGE = 12
"""The pixels in which the shallow layers see the network's padding."""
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
    def __init__(self, style: Style, colours: Palette | None, place: torch.device) -> None:
        """With `colours`, the painting is measured as if it had been painted in those."""
        self._picture, self._alpha = split_alpha(style.picture)
        if self._alpha is not None and self._alpha.getbbox() is None:
            raise EngineError("The style picture is wholly transparent, so it has no style to give.")
        self._place, self._shape = place, shape_of_image(self._picture)
        self._own_colours = Palette.of(*self._seen_at(128))
        if all(low == high for low, high in ImageStat.Stat(self._picture).extrema):
            raise EngineError("The style picture is one flat colour, so it has no style to give.")
        # Stretched to a photo's contrast, gentle strokes would turn harsh.
        self.palette = colours.no_bolder_than(self._own_colours) if colours else self._own_colours
        self._earlier = style.state or {}
        # Statistics in a photo's colours are of no use to other jobs, nor theirs to this one.
        self._is_recoloured = colours is not None
        self._known = {} if self._is_recoloured else dict(self._earlier)
        self._used: set[str] = set()

    def statistics(
        self, network: Network, picture: Shape, brush_size: float, layers: Collection[Layer]
    ) -> dict[Layer, Gaussian]:
        """The style that a picture of this shape should have."""
        long_side = self._long_side_for(picture, brush_size)
        repeats = max(1, round(max(picture) / long_side))
        name = f"{long_side}x{repeats}"
        keys = {layer: (f"{name}.{layer.name}.mean", f"{name}.{layer.name}.root") for layer in layers}
        if missing := [layer for layer in layers if not all(key in self._known for key in keys[layer])]:
            pixels, weights = self.pixels(picture, brush_size)
            if repeats > 1:
                weights = _fade_edge(pixels, repeats) * (1 if weights is None else weights)
            moments, _ = survey(network, pixels, weights, missing)
            for layer, found in moments.items():
                fitted = Gaussian.fit(found.mean, found.covariance())
                self._known.update(zip(keys[layer], (fitted.mean.cpu(), fitted.root.cpu()), strict=True))
        self._used.update(*keys.values())
        return {layer: Gaussian(*(self._known[key].to(self._place) for key in keys[layer])) for layer in layers}

    def pixels(self, picture: Shape, brush_size: float) -> tuple[Tensor, Tensor | None]:
        """The painting and its opacity, with strokes of the size that a picture of this shape should have."""
        pixels, opacity = self._seen_at(self._long_side_for(picture, brush_size))
        return (recolour(pixels, self._own_colours, self.palette) if self._is_recoloured else pixels), opacity

    def state(self) -> State:
        if self._is_recoloured:
            return self._earlier
        if sum(tensor.nbytes for tensor in self._known.values()) <= MOST_STATE_BYTES:
            return self._known
        return {key: self._known[key] for key in self._used}

    def _long_side_for(self, picture: Shape, brush_size: float) -> int:
        # Enlarging a painting adds no detail, so print sizes get its strokes again, finer, instead of a blur.
        side = min(max(picture), max(512, *self._shape)) * brush_size
        return round(min(max(side, SIDES[0] / 2), SIDES[-1]))

    def _seen_at(self, long_side: int) -> tuple[Tensor, Tensor | None]:
        """The painting, [3, H, W], and its opacity, [1, H, W]."""
        height, width = (max(side, SHORTEST_SIDE) for side in fit(self._shape, long_side))
        weights = None if self._alpha is None else _hide_frame(to_tensor(self._alpha, (height, width), self._place))
        return _hide_frame(to_tensor(self._picture, (height, width), self._place)), weights


def _hide_frame(picture: Tensor) -> Tensor:
    """Mirror the picture over its own rim, where scans show bare canvas or a frame that would outline every result."""
    rows, columns = (int(RIM * side + 0.5) for side in shape_of(picture))
    inner = picture[:, rows : picture.shape[1] - rows, columns : picture.shape[2] - columns]
    return F.pad(inner, (columns, columns, rows, rows), mode="reflect")


def _fade_edge(picture: Tensor, repeats: int) -> Tensor:
    """Weights, [1, H, W], that give the edge the share it has in a picture `repeats` times as large.

    The network sees its padding as a feature, and a result that has too little edge makes more, as speckle.
    """
    weights = torch.full_like(picture[:1], 1 / repeats)
    weights[:, EDGE:-EDGE, EDGE:-EDGE] = 1
    return weights
