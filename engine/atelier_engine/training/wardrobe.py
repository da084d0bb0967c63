"""Made-up hats, hairbands and shoulders for generated faces, which seldom show any."""

from functools import partial

import numpy as np
from numpy.random import Generator

from atelier_engine.photos.maps import Pixels, as_map, blur, mix, noise, places, ramp


def headwear(side: int, random: Generator) -> Pixels:
    """Where a cap, a brimmed hat or a band lies in the face's square."""
    down, across = places(side)
    beside = across - random.normal(0.5, 0.02)
    down = down + random.normal(0, 0.1) * beside
    kind = random.choice(["cap", "hat", "band"])
    if kind == "band":
        out = np.hypot(beside / random.uniform(0.26, 0.3), (down - 0.42) / random.uniform(0.27, 0.33))
        return as_map(np.abs(out - 1) < random.uniform(0.05, 0.12) * ramp(0.48 - down, 0, 0.15))
    above = random.uniform(0.22, 0.36) + random.uniform(-0.3, 1) * beside**2 - down
    half, height, squareness = random.uniform((0.29, 0.2, 2), (0.38, 0.36, 4))
    crown = (np.abs(beside / half) ** squareness + np.abs(above / height) ** squareness < 1) & (above > 0)
    brim = np.hypot(beside / random.uniform(0.38, 0.5), (above - 0.02) / random.uniform(0.03, 0.07)) < 1
    return as_map(crown | (brim & (kind == "hat")))


def shoulders(side: int, random: Generator) -> Pixels:
    """Where they lie, on either side of the neck."""
    down, across = places(side)
    beside = np.abs(across - 0.5)
    top = random.uniform(0.72, 0.86) + random.uniform(0.1, 0.4) * beside + random.normal(0, 0.08) * (across - 0.5)
    return as_map((down > top) & (beside > random.uniform(0.14, 0.3) - random.uniform(0, 0.7) * (down - 0.75)))


def cloth(shape: Pixels, random: Generator) -> Pixels:
    """Plain, striped or spotted, often dark, and shaded to fit the shape."""
    side = len(shape)
    bumps = partial(noise, random, side=side)

    def colour() -> Pixels:
        return as_map(random.uniform(0.15, 1) ** 2 * random.uniform(0.8, 1, (1, 1, 3)) ** random.uniform(0, 8))

    stripes = np.sin(random.uniform(20, 200) * places(side)[random.integers(2)])
    pattern = (stripes, bumps(int(random.integers(8, 50))) - 0.7, 0 * stripes)[random.integers(3)]
    dyed = mix(colour(), colour(), ramp(pattern, 0, 0.2) * random.random())
    folds = random.uniform(0, 0.2) * bumps(10) + random.uniform(0, 0.15) * bumps(side // 2)
    return as_map((dyed * (0.4 + 0.7 * blur(shape, side / 30)) * np.exp(folds)).clip(0, 1))
