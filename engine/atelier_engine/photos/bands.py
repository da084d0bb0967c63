"""Applies the difference between two generated pictures to a real one, one band of detail at a time."""

from collections.abc import Sequence

import cv2
import numpy as np

from atelier_engine.photos.maps import Pixels, as_map, blur, dot, mean_of, ramp, resize

COARSEST, FINE = 16, 128
WINDOW = 2.0
"""The reach of local statistics, in pixels of each band."""
FAINT = 0.008
"""The contrast below which a band is taken to be blank."""
MOST_GAIN = 1.4


def split(pixels: Pixels) -> list[Pixels]:
    """A Laplacian pyramid, finest first."""
    bands = []
    while len(pixels) > COARSEST:
        smaller = as_map(cv2.pyrDown(pixels))
        bands.append(pixels - cv2.pyrUp(smaller))
        pixels = smaller
    return [*bands, pixels]


def join(bands: Sequence[Pixels]) -> Pixels:
    pixels = bands[-1]
    for band in bands[-2::-1]:
        pixels = band + cv2.pyrUp(pixels)
    return pixels


def carry_bands(real: Pixels, before: Pixels, after: Pixels, face: Pixels) -> tuple[Pixels, Pixels, Pixels]:
    """`real` with the change from `before` to `after`; how much of its finest detail is left; `after`, as soft as it.

    Locally, `after` is some share of `before` plus something new. The real detail is kept by that same share, so
    teeth that the edit hides leave no ghost, and pores that the generator never drew stay as they are.
    """
    reals, befores, afters = split(real), split(before), split(after)
    merged, softened = [reals[-1] + afters[-1] - befores[-1]], [afters[-1]]
    for photo, old, new in zip(reals[-2::-1], befores[-2::-1], afters[-2::-1], strict=True):
        power = dot(old, old)
        energy = blur(power, WINDOW) + FAINT**2
        keep = ((blur(dot(old, new), WINDOW) + FAINT**2) / energy).clip(0, MOST_GAIN)
        novelty = new - keep * old
        if len(photo) >= FINE:
            weight = resize(face, len(photo))
            sharpness = np.sqrt(mean_of(dot(photo, photo), weight) / (mean_of(power, weight) + 1e-12)).clip(0, 1.3)
            # The generator's texture does not follow its shapes exactly, and that is no change.
            novelty *= ramp(blur(dot(novelty, novelty), WINDOW) / energy, 0.1, 0.5) * sharpness
            new = new * sharpness
        merged.insert(0, keep * photo + novelty)
        softened.insert(0, new)
    return join(merged), blur(keep, WINDOW), join(softened)
