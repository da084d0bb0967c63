"""Takes back what comes unasked with age or an expression: sallow skin, pink lips, gashes and a bleached beard."""

import numpy as np

from atelier_engine.photos.maps import (
    Pixels,
    as_map,
    blur,
    distance,
    grow,
    luma,
    mean_of,
    places,
    ramp,
    resize,
    shrink,
    softly_under,
)
from atelier_engine.photos.parts import SIDE

DARK = 0.06
"""Added before ratios of colours, which mean little in the dark."""
OWN_HUE = 0.85
DEEPEST_CREASE = 0.1
"""In log brightness, on the outer cheeks, where a deeper one looks like a scar."""
IVORY, BRIGHTEST_TEETH = np.array([0.13, 0.01, -0.16], np.float32), 1.0
"""In logarithms: their hue for each unit of the skin's warmth, and how much lighter than it they can be."""


def with_own_complexion(carried: Pixels, real: Pixels, face: Pixels) -> Pixels:
    """`carried` in the hues of `real`, wherever it still shows the same thing."""
    change, (down, across) = _logs(carried) - _logs(real), places(SIDE)
    shade = luma(change)
    is_new = blur(grow(ramp(np.abs(blur(shade - mean_of(shade, _skin(face)), 1.2)), 0.22, 0.45), 2), 1.5)
    stain = blur(change - shade, 1.2) * OWN_HUE * (1 - is_new)
    creases = np.minimum(blur(shade, 0.8) - blur(shade, 6), 0)
    gashes = creases - DEEPEST_CREASE * np.tanh(creases / DEEPEST_CREASE)
    stain += gashes * ramp(np.abs(across - 0.5), 0.15, 0.19) * ramp(down, 0.53, 0.58)
    return (carried + DARK) * resize(np.exp(-stain), len(real)) - DARK


def new_teeth(edited: Pixels, real: Pixels, face: Pixels) -> tuple[Pixels, Pixels]:
    """Their colours and their mask. Lit like the real skin, the generator's turn green or glow."""
    logs, (down, across) = _logs(edited), places(SIDE)
    skin = mean_of(_logs(real), _skin(face))
    mouth = 1 - ramp(np.hypot((across - 0.5) / 0.17, (down - 0.745) / 0.07), 0.85, 1)
    paleness = (skin[0] - skin[1] - logs[:, :, :1] + logs[:, :, 1:2]) / max(skin[0] - skin[1], 0.1)
    is_new = blur(grow(ramp(distance(logs, _logs(real), 1), 0.1, 0.2), 2), 1)
    teeth = mouth * is_new * ramp(paleness, 0.25, 0.6) * ramp(luma(logs) - skin.mean(), -0.5, -0.2)
    shades = np.log(luma(edited).clip(0) + DARK) - skin.mean()
    shades = softly_under(shades, BRIGHTEST_TEETH)
    return np.exp(skin.mean() + shades + IVORY * (skin[0] - skin[2])) - DARK, resize(teeth, len(edited))


def real_beard(real: Pixels, face: Pixels) -> Pixels:
    """What is dark and rough around the mouth."""
    logs, (down, across) = _logs(real), places(SIDE)
    shades = luma(logs)
    cheeks = mean_of(shades, _skin(face) * (np.abs(down - 0.57) < 0.05))
    is_beard = ramp(cheeks - blur(shades, 3), 0.15, 0.4) * ramp(distance(logs, blur(logs, 1), 3), 0.03, 0.055)
    jaw = ramp(down, 0.63, 0.68) * ramp(np.hypot((across - 0.5) / 0.13, (down - 0.755) / 0.05), 0.8, 1.1)
    is_bearded = ramp(mean_of(is_beard, jaw * _skin(face)), 0.25, 0.45)
    return blur(grow(is_beard * jaw, 7), 3) * jaw * is_bearded


def monochrome_palette(pixels: Pixels) -> Pixels | None:
    """For a grey or sepia photo, the slope and offset of its colours against their brightness."""
    colours = resize(pixels, 64).reshape(-1, 3)
    shades = np.pad(luma(colours[None])[0], ((0, 0), (0, 1)), constant_values=1)
    palette = np.linalg.lstsq(shades, colours, rcond=None)[0].astype(np.float32)
    return palette if np.std(shades @ palette - colours) < 0.006 else None


def _logs(pixels: Pixels) -> Pixels:
    return as_map(np.log(resize(pixels, SIDE).clip(0) + DARK))


def _skin(face: Pixels) -> Pixels:
    return shrink(ramp(face, 0.5, 0.9), 4) + 1e-6
