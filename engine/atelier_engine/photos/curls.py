"""Curls real hair. The generator's curls are a blur, so each lock is wound here as a helix of single hairs."""

from typing import NamedTuple

import cv2
import numpy as np

from atelier_engine.photos.dye import BLACK
from atelier_engine.photos.fibres import Drawn, Points, draw, sample, scatter
from atelier_engine.photos.maps import Pixels, as_map, blur, grow, luma, mix, places, ramp, resize, softly_under, spread
from atelier_engine.photos.trace import WIDE

CROWN = 0.5 + 0.14j
POINTS, HAIRS = 40, 64
"""Along a lock, and in it."""
STRAYS = 0.16


class Cut(NamedTuple):
    """Lengths are in shares of the wide frame."""

    locks: float
    """On hair as large as that frame."""
    length: float
    pitch: float
    veer: float
    """How far a lock's heading strays from its neighbours', in radians."""
    volume: float
    """How far the curls stand out beyond the straight hair."""
    spring: float
    """How far they lean away from the head."""
    radius: float
    """Of a curl, in pitches."""
    fray: float
    """How far a lock's hairs, and its own turns, fall out of step."""
    relief: float
    """How far a curl's near side comes forward."""
    crest: float
    """How much lighter that side is."""


SHORT = Cut(5600, 0.055, pitch=0.048, veer=0.8, volume=0.005, spring=0.25, radius=0.21, fray=1, relief=6, crest=0.1)
LONG = Cut(800, 0.3, pitch=0.1, veer=0.015, volume=0.008, spring=0.05, radius=0.135, fray=0.55, relief=2, crest=0.32)


def curled(pixels: Pixels, matte: Pixels, face: Pixels, drawn: Drawn) -> tuple[Pixels, Pixels]:
    """The wide frame's pixels with the curls on them, in the light of the hair in `matte`; and their cover."""
    side, scale = len(pixels), len(pixels) / WIDE
    core = resize(ramp(blur(matte, 2 * scale), 0.75, 1) + 1e-4 * matte, WIDE) + 1e-9
    colours = resize(pixels, WIDE)
    haze = 0.7 * np.quantile(luma(colours), 0.003) - BLACK
    colours = (colours - haze).clip(BLACK / 2)
    light = resize(np.log(mix(spread(colours, core, 1.5), spread(colours, core, 10), 0.5)), side)
    fairness = ramp(np.exp(luma(light)), 0.3, 0.75)

    seen = drawn.cover + 1e-6
    sunk = sum(
        gain * (spread(drawn.depth, seen, sigma * scale) - drawn.depth) for sigma, gain in ((1.5, 2.2), (6, 2.8))
    )
    shade = (drawn.shade - np.clip(sunk, -0.2, 1.1)) * (1 - 0.68 * fairness)
    shade -= np.log(spread(np.exp(shade), seen, 20 * scale)) + 0.05
    # Dark hair shows its shape by its shine alone, and fair hair has little room to shine before it burns out.
    shade += 0.5 * shade.clip(0) * (1 - ramp(np.exp(luma(light)), 0.1, 0.25))
    room = (np.log(1 - haze) - luma(light)).clip(0.08)
    shade = softly_under(shade, room)
    hair = np.exp(luma(light) + shade + (light - luma(light)) * (1 - 0.45 * shade).clip(0.5, 1.6)) + haze

    # The real hairline stays, and the outermost curls let light through between their hairs.
    hairline = resize(ramp(blur(face, 4), 0.03, 0.45), side)
    outermost = 1 - ramp(blur(np.maximum(drawn.cover, resize(face, side)), 4.5 * scale), 0.45, 0.97)
    strands = ramp(drawn.shade - blur(drawn.shade, 1.2 * scale), -0.12, 0.12)
    cover = drawn.cover * mix(1, 1 - 0.55 * strands, outermost * (1 - matte)) * (1 - 0.85 * hairline)
    shadow = blur(cover, 2.5 * scale) * matte * (1 - outermost) * (0.5 - 0.4 * fairness)
    return mix((pixels - haze) * np.exp(-shadow) + haze, hair, cover), np.maximum(cover, shadow)


def wound(hair: Pixels, face: Pixels, tightness: float, side: int) -> Drawn:
    """Curls that cover the wide frame's `hair`. Below a tightness of 1 they loosen into waves."""
    random = np.random.default_rng(0)
    is_long = float(ramp((hair * (places(WIDE)[0] > 0.5)).mean(), 0.003, 0.015))
    cut = Cut(*mix(np.array(SHORT), np.array(LONG), is_long).tolist())
    off_face = as_map(cv2.distanceTransform((face < 0.5).astype(np.uint8), cv2.DIST_L2, 3)) / WIDE
    fuller = grow(ramp(blur(hair, 3), 0.5, 0.9), round(cut.volume * WIDE * min(tightness, 1)))
    region = blur(np.maximum(hair, fuller * ramp(off_face, 0.02, 0.05)), 2)
    roots = scatter(ramp(region, 0.5, 0.9), cut.locks, random)[:, None]

    def by_lock(low: float, high: float) -> Pixels:
        return random.uniform(low, high, (len(roots), 1, 1)).astype(np.float32)

    def by_hair() -> Pixels:
        return random.standard_normal((len(roots), HAIRS, 1), np.float32)

    size, along = by_lock(0.62, 1.3), np.linspace(0, 1, POINTS, dtype=np.float32)
    length = cut.length * size * mix(1, 0.55 + 0.45 * ramp(roots.imag[:, None], 0.2, 0.4), is_long)
    veer = np.exp(1j * cut.veer * by_lock(-1.7, 1.7))
    guide = _guides(roots, (length * veer)[:, 0], _fall(off_face, cut.spring))[:, None]
    heading = np.gradient(guide, axis=2)
    heading /= np.abs(heading) + 1e-9

    # The weight of long hair pulls its curls out near the parting.
    tight = mix(1, 0.3 + 0.7 * ramp(np.abs(guide - CROWN), 0.05, 0.22), is_long) * min(tightness, 1)
    pitch = cut.pitch * mix(size, 1, 0.6 * is_long) / np.clip(tightness, 0.6, 2) ** 0.7
    radius = pitch * tight * cut.radius * by_lock(0.8, 1.25)
    radius = radius * (0.45 + 0.55 * ramp(sample(off_face, guide), 0, 0.025))
    # Long locks wave in step with their neighbours. Each on its own, they would cross like a basket's weave.
    in_step = sample(blur(as_map(cv2.resize(3.2 * random.standard_normal((6, 16)), (WIDE, WIDE))), 5), guide)
    in_step = in_step + 2 * np.pi * np.abs(guide - CROWN) / cut.pitch * np.clip(tightness, 0.6, 2) ** 0.7
    alone = (2 * np.pi * length / pitch * along + by_lock(0, 7)) * np.sign(by_lock(-1, 1))
    phase = np.where(by_lock(0, 1) < is_long, in_step + by_lock(-0.35, 0.35), alone)
    phase = phase + 0.6 * cut.fray**2 * np.sin(by_lock(3, 8) * along + by_lock(0, 7))
    is_stray, in_ribbon = random.random((len(roots), HAIRS, 1), np.float32) < STRAYS, np.tanh(0.8 * by_hair())
    turn = phase + cut.fray * (0.16 + 0.7 * is_stray) * by_hair()
    reach = radius * (1 + 0.13 * by_hair() + 0.6 * is_stray * np.abs(by_hair()) * along)
    rise, frizz = reach * np.cos(turn), (by_hair() + 1j * by_hair()) * (0.0009 + 0.005 * is_stray) * (2 * along - 1)
    width = pitch * by_lock(0.07, 0.17) * (1.15 - 0.75 * along)
    ahead = width * (in_ribbon + 0.6j * is_long * np.tanh(by_hair())) + (0.5 - 0.3 * is_long) * rise
    paths = guide + heading * (ahead + 1j * reach * np.sin(turn)) + frizz

    step, climb = np.gradient(paths, axis=2), np.gradient(rise, axis=2)
    to_light = (0.95 * climb - 0.2 * step.real - 0.3 * step.imag) / np.sqrt(np.abs(step) ** 2 + climb**2 + 1e-12)
    shine = by_lock(0.25, 0.9) * np.exp(-(((to_light + 0.1 * by_hair()) / 0.28) ** 2))
    shade = shine + 0.2 * by_hair() + by_lock(-0.2, 0.2) + cut.crest * np.cos(turn) + 0.15 * is_stray
    depth = (
        0.15 + cut.relief * rise + by_lock(0, 0.55) + 0.2 * np.minimum(along, 0.5) + 0.008 * by_hair() + 0.06 * is_stray
    )
    hanging = mix(1, ramp(np.abs(guide - CROWN), 0.04, 0.15), is_long)
    tether = sample(ramp(blur(region, 5), 0.1, 0.45), paths)
    is_there = hanging * tether * sample(ramp(region, 0.2, 0.8), guide) > random.random(in_ribbon.shape, np.float32)
    is_there = is_there & (along > 0.1 * np.abs(by_hair())) & (along < 1 - 0.12 * np.abs(by_hair()))
    depth = np.where(is_there, depth.clip(0.01), -1)
    return draw(paths.reshape(-1, POINTS), depth.reshape(-1, POINTS), shade.reshape(-1, POINTS), side)


def _fall(off_face: Pixels, spring: float) -> Points:
    """The way that hair falls at each place: around the brow, and then down."""
    down, across = places(WIDE)
    slope = np.gradient(WIDE * blur(off_face, 8), axis=(0, 1))
    outward = slope[1] + 1j * slope[0]
    around = outward * (spring + 1j * np.tanh(25 * (across - 0.5)))
    fall = around + (1j + 0.15 * outward - around) * ramp(down, 0.3, 0.5)
    return np.asarray(fall / (np.abs(fall) + 1e-6), np.complex64)


def _guides(middles: Points, lengths: Points, fall: Points) -> Points:
    """[locks, POINTS]: lines that follow the fall, turned by the angle of each length."""
    line = [middles]
    for _ in range(POINTS // 2):
        line.insert(0, line[0] - lengths / POINTS * sample(fall, line[0]))
        line.append(line[-1] + lengths / POINTS * sample(fall, line[-1]))
    return np.hstack(line[:POINTS]).astype(np.complex64)
