"""What the options mean for the loss at one size."""

import math
from collections.abc import Mapping, Sequence

from torch import Tensor

from atelier_engine.style.canvas import Canvas
from atelier_engine.style.colour import Palette, recolour
from atelier_engine.style.distances import Gram, Wasserstein
from atelier_engine.style.layers import Layer
from atelier_engine.style.objective import Goal
from atelier_engine.style.options import StylizeOptions
from atelier_engine.style.painting import Painting
from atelier_engine.style.plan import Scale
from atelier_engine.style.scan import Network, survey
from atelier_engine.style.statistics import Gaussian, Moments, blend

CONTENT_WEIGHT = 0.014
ROUGHNESS_WEIGHT = 2.0
CONTRAST_MATCHING = 0.8
"""How far the photo's features are scaled to the style's, from 0 to 1. Paintings differ least in strength here."""
MOST_GAIN = 3
"""Beyond this, what would be raised is a nearly blank photo's noise."""
LOOSENING = 8
"""What the content weight is divided by at strength 2."""
FACE_EMPHASIS = 1.5
"""The content weight on a protected face, as a multiple of the usual one, whatever the strength."""
FACE_RELIEF = 0.6
"""How much less a protected face counts in the style's statistics."""
FACE_TINT = 0.7
"""How far its colours go towards the painting's."""
FACE_ANCHOR = 4.0
"""The weight that ties a protected face's pixels to the recoloured photo's. More content weight would mottle it."""


def style_share(options: StylizeOptions) -> float:
    """Below strength 1 the target is a blend of the paintings' statistics with the photo's own."""
    return min(options.strength, 1)


def blended_palette(paintings: Sequence[tuple[Painting, float]]) -> Palette:
    return Palette.blend([(painting.palette, weight) for painting, weight in paintings])


def tinted(photo: Tensor, canvas: Canvas, paintings: Sequence[tuple[Painting, float]], amount: float) -> Tensor:
    """The photo, moved that share of the way to the paintings' colours."""
    return photo.lerp(recolour(photo, canvas.palette(), blended_palette(paintings)), amount)


def make_goal(
    network: Network, canvas: Canvas, paintings: Sequence[tuple[Painting, float]], scale: Scale, options: StylizeOptions
) -> Goal:
    layers, share, excess = list(scale.style_layers), style_share(options), max(options.strength - 1, 0)
    region, faces = canvas.region(scale.shape), canvas.face_map(scale.shape)
    if faces is not None:
        region = (1 - FACE_RELIEF * faces) * (1 if region is None else region)
    photo = canvas.photo(scale.shape)
    needs_moments = share < 1 or scale.content_layers
    moments, content = survey(network, photo, region, layers if needs_moments else (), scale.content_layers)

    styles = [
        (painting.statistics(network, scale.shape, options.brush_size, layers), weight * share)
        for painting, weight in paintings
    ]
    if share < 1:
        styles.append(({layer: Gaussian.fit(own.mean, own.covariance()) for layer, own in moments.items()}, 1 - share))
    targets = {layer: blend([(style[layer], weight) for style, weight in styles]) for layer in layers}
    for features in content.values():
        features.mul_(_content_gain(targets, moments, scale.style_layers))

    # Statistics are averages over the region, so a small one would otherwise get a stronger style.
    style_weight = options.style_weight * (1 if region is None else max(float(region.mean()), 1e-3))
    # Above strength 1 the photo lets go, and the deep layers, which see the painting's shapes, count for more.
    style_weights = {
        layer: weight * style_weight * layer.stride ** (excess / 2) for layer, weight in scale.style_layers.items()
    }
    loosening = LOOSENING**excess
    content_weight = CONTENT_WEIGHT * options.content_weight / loosening
    return Goal(
        shape=scale.shape,
        style_layers=layers,
        distance=(Wasserstein if options.loss == "wasserstein" else Gram)(targets, style_weights),
        style_region=region,
        content=content,
        content_weights={layer: weight * content_weight for layer, weight in scale.content_layers.items()},
        content_emphasis=None if faces is None else 1 + (FACE_EMPHASIS * loosening - 1) * faces,
        anchor=None if faces is None else (tinted(photo, canvas, paintings, FACE_TINT * share), FACE_ANCHOR * faces),
        roughness_weight=ROUGHNESS_WEIGHT * options.smoothness * share,
    )


def _content_gain(
    style: Mapping[Layer, Gaussian], photo: Mapping[Layer, Moments], weights: Mapping[Layer, float]
) -> float:
    """What the photo's features are multiplied by, to be about as strong as the style's.

    Without it a bold painting drowns a faint photo, and a pale painting leaves a crisp one hardly touched.
    """
    wanted, found = (
        sum(weight * float(side[layer].covariance().diagonal().mean()) for layer, weight in weights.items())
        for side in (style, photo)
    )
    return min(max(math.pow(wanted / found, CONTRAST_MATCHING / 2), 1 / MOST_GAIN), MOST_GAIN)
