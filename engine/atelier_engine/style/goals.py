"""What the options mean for the loss at one size."""

from collections.abc import Sequence

from atelier_engine.style.canvas import Canvas
from atelier_engine.style.distances import Gram, Wasserstein
from atelier_engine.style.objective import Goal
from atelier_engine.style.options import StylizeOptions
from atelier_engine.style.painting import Painting
from atelier_engine.style.plan import SIDES, Scale
from atelier_engine.style.scan import Network, survey
from atelier_engine.style.statistics import Gaussian, blend

CONTENT_WEIGHT = 0.011
ROUGHNESS_WEIGHT = 2.0
LOOSENING = 8
"""What the content weight is divided by at strength 2."""
FACE_EMPHASIS = 8
"""The content weight on a protected face, as a multiple of the usual one, whatever the strength."""
FACE_RELIEF = 0.6
"""How much less a protected face counts in the style's statistics."""


def style_share(options: StylizeOptions) -> float:
    """Below strength 1 the target is a blend of the paintings' statistics with the photo's own."""
    return min(options.strength, 1)


def make_goal(
    network: Network, canvas: Canvas, paintings: Sequence[tuple[Painting, float]], scale: Scale, options: StylizeOptions
) -> Goal:
    layers, share, excess = list(scale.style_layers), style_share(options), max(options.strength - 1, 0)
    region, faces = canvas.region(scale.shape), canvas.face_map(scale.shape)
    if faces is not None:
        region = (1 - FACE_RELIEF * faces) * (1 if region is None else region)
    moments, content = survey(
        network, canvas.photo(scale.shape), region, layers if share < 1 else (), scale.content_layers
    )

    styles = [
        (painting.statistics(network, _painting_side(painting, scale, options.brush_size), layers), weight * share)
        for painting, weight in paintings
    ]
    if moments:
        styles.append(({layer: Gaussian.fit(own.mean, own.covariance()) for layer, own in moments.items()}, 1 - share))
    targets = {layer: blend([(style[layer], weight) for style, weight in styles]) for layer in layers}

    # Above strength 1 the photo lets go, and the deep layers, which see the painting's shapes, count for more.
    style_weights = {
        layer: weight * options.style_weight * layer.stride ** (excess / 2)
        for layer, weight in scale.style_layers.items()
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
        roughness_weight=ROUGHNESS_WEIGHT * options.smoothness * share,
    )


def _painting_side(painting: Painting, scale: Scale, brush_size: float) -> int:
    # Enlarging a painting adds no detail, so print sizes get its strokes again, finer, instead of a blur.
    side = min(max(scale.shape), max(512, *painting.shape)) * brush_size
    return round(min(max(side, SIDES[0] / 2), SIDES[-1]))
