"""Applies the difference between two generated pictures to a real one, one band of detail at a time."""

import cv2
import numpy as np

from atelier_engine.photos.maps import Pixels, as_map, blur, dot, luma, ramp

COARSEST = 16
WINDOW = 2.0
"""The reach of local statistics, in pixels of each band."""
FAINT = 0.008
"""The contrast below which a band is taken to be blank."""
MOST_GAIN = 1.8


def split(pixels: Pixels) -> list[Pixels]:
    """A Laplacian pyramid, finest first."""
    bands = []
    while len(pixels) > COARSEST:
        smaller = as_map(cv2.pyrDown(pixels))
        bands.append(pixels - cv2.pyrUp(smaller))
        pixels = smaller
    return [*bands, pixels]


def join(bands: list[Pixels]) -> Pixels:
    pixels = bands[-1]
    for band in bands[-2::-1]:
        pixels = band + cv2.pyrUp(pixels)
    return pixels


def carry_bands(real: Pixels, before: Pixels, after: Pixels, face: Pixels) -> tuple[Pixels, Pixels]:
    """`real` with the change from `before` to `after`, and how much of its finest detail is left.

    Locally, `after` is some share of `before` plus something new. The real detail is kept by that same share, so
    teeth that the edit hides leave no ghost, and pores that the generator never drew stay as they are.
    """
    reals, befores, afters = split(real), split(before), split(after)
    merged, keep = [reals[-1] + afters[-1] - befores[-1]], None
    for photo, old, new in zip(reals[-2::-1], befores[-2::-1], afters[-2::-1], strict=True):
        energy = blur(dot(old, old), WINDOW) + FAINT**2
        keep = ((blur(dot(old, new), WINDOW) + FAINT**2) / energy).clip(0, MOST_GAIN)
        novelty = new - keep * old
        weight = cv2.resize(face, photo.shape[:2], interpolation=cv2.INTER_AREA)
        sharpness = np.sqrt(
            (luma(photo)[:, :, 0] ** 2 * weight).sum() / ((luma(old)[:, :, 0] ** 2 * weight).sum() + 1e-9)
        )
        if len(photo) > 64:  # the generator's texture does not follow its shapes exactly, and that is no change
            novelty *= ramp(blur(dot(novelty, novelty), WINDOW) / energy, 0.1, 0.5) * min(float(sharpness), 1.0)
        merged.insert(0, keep * photo + novelty)
    assert keep is not None
    return join(merged), blur(keep, WINDOW)
