"""Applies the difference between two generated pictures to a real one, one band of detail at a time."""

from collections.abc import Sequence

import cv2
import numpy as np

from atelier_engine.photos.maps import Pixels, as_map, blur, dot, mean_of, mix, ramp, resize

COARSEST, FINE = 16, 128
WINDOW = 2.0
"""The reach of local statistics, in pixels of each band."""
FAINT = 0.008
"""The contrast below which a band is taken to be blank."""
MOST_GAIN = 1.4
WRINKLE_GAIN = 1.4
"""New lines must show among the real skin's own marks."""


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


def carry_bands(
    real: Pixels, before: Pixels, after: Pixels, face: Pixels, moved: Pixels
) -> tuple[Pixels, Pixels, Pixels]:
    """`real` with the change from `before` to `after`; how much of its finest detail is left; `after`, as soft as it.

    Locally, `after` is some share of `before` plus something new. The real detail is kept by that same share, so
    teeth that the edit hides leave no ghost. Where skin has `moved` far, so do folds that the generator never drew.
    Pores and freckles stay wherever there is bare skin.
    """
    reals, befores, afters = split(real), split(before), split(after)
    was_plain, is_plain = _plainness(befores), _plainness(afters)
    merged, softened = [reals[-1] + afters[-1] - befores[-1]], [afters[-1]]
    for photo, old, new in zip(reals[-2::-1], befores[-2::-1], afters[-2::-1], strict=True):
        side, power = len(photo), dot(old, old)
        energy = blur(power, WINDOW) + FAINT**2
        keep = ((blur(dot(old, new), WINDOW) + FAINT**2) / energy).clip(0, MOST_GAIN)
        smoothed = 1 - 0.75 * resize(moved, side) * resize(is_plain, side) * (side >= FINE // 2)
        if side < FINE:
            merged.insert(0, new + np.minimum(keep, 1) * smoothed * (photo - old))
            softened.insert(0, new)
            continue
        weight, plain = resize(face, side), resize(was_plain, side)
        sharpness = np.sqrt(mean_of(dot(photo, photo), weight) / (mean_of(power, weight) + 1e-12)).clip(0, 1.3)
        keep = mix(keep, np.minimum(keep, 1), plain) * smoothed
        # The generator's texture does not follow its shapes exactly, and that is no change.
        novelty = new - keep * old
        novelty *= ramp(blur(dot(novelty, novelty), WINDOW) / energy, 0.1, 0.5) * sharpness
        # Wrinkles and stubble are dark. Bright specks on skin look like dust.
        novelty = mix(novelty, np.minimum(WRINKLE_GAIN * novelty, FAINT + 0.4 * novelty), plain)
        usual = 2 * mean_of(np.abs(photo), weight * plain) + 1e-6
        pores = usual * np.tanh(photo / usual) * plain
        merged.insert(0, keep * photo + (1 - keep).clip(0) * pores + novelty)
        softened.insert(0, new * sharpness + pores * resize(is_plain, side))
    return join(merged), np.maximum(blur(keep, WINDOW), resize(was_plain * is_plain, side)), join(softened)


def _plainness(bands: Sequence[Pixels]) -> Pixels:
    """1 on bare skin, and 0 at the eyes, lips and folds."""
    [band] = (band for band in bands if len(band) == FINE)
    return 1 - ramp(np.sqrt(blur(dot(band, band), 1.5)), FAINT, 2.5 * FAINT)
