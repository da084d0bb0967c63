"""Morphs between two finished faces, of which one or both are photographs.

The generator's morph between their look-alikes shows how the features travel, and the real pixels follow it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from atelier_engine.faces.editor import FaceEditor
from atelier_engine.faces.reports import Reporter
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.maps import Pixels, as_map, as_picture, blur, mix, optical_flow, places, ramp, resize, warp
from atelier_engine.photos.parts import SIDE
from atelier_engine.run import OnProgress, Progress, State, ignore_progress

PORTRAIT = "portrait"
PORTRAIT_SIDE = 512
DRAWING = 0.75
"""The share of the time that the look-alikes take."""


def portrait_of(picture: Image.Image, frame: Frame) -> Tensor:
    """The face's square in bytes, to keep in a state. Past the photo's edge it is blurred."""
    pixels = frame.crop(picture, PORTRAIT_SIDE)
    inside = ramp(blur(frame.coverage(picture.size, PORTRAIT_SIDE), 3), 0, 0.5)
    return torch.from_numpy(np.array(as_picture(mix(blur(pixels, 16), pixels, inside))))


def shows_a_photo(*states: State) -> bool:
    return any(PORTRAIT in state for state in states)


def melt(
    faces: FaceEditor, first: State, second: State, *, frames: int, size: int, on_progress: OnProgress = ignore_progress
) -> Iterator[Image.Image]:
    def on_drawn(progress: Progress) -> None:
        on_progress(replace(progress, fraction=DRAWING * progress.fraction))

    pictures = faces.morph(first, second, frames=frames, size=size, on_progress=on_drawn)
    drawn = [as_map(picture) / 255 for picture in pictures]
    guides = [resize(pixels, SIDE) for pixels in drawn]
    start, end = (
        resize(as_map(state[PORTRAIT]) / 255, size) if PORTRAIT in state else drawing
        for state, drawing in ((first, drawn[0]), (second, drawn[-1]))
    )
    ways = zip(_ways_back(guides), reversed(_ways_back(guides[::-1])), strict=True)
    for number, (to_start, to_end) in enumerate(ways):
        share = ramp(number / (frames - 1), 0.1, 0.9) if frames > 1 else 1.0
        picture = as_picture(mix(warp(start, to_start), warp(end, to_end), share))
        on_progress(Reporter.showing(picture, DRAWING + (1 - DRAWING) * ((number + 1) / frames)))
        yield picture


def _ways_back(guides: Sequence[Pixels]) -> list[Pixels]:
    """For each guide, the flow that makes the first look like it."""
    steps = (blur(optical_flow(later, earlier), 3) for earlier, later in pairwise(guides))
    still: Pixels = np.zeros((SIDE, SIDE, 2), np.float32)
    ways = accumulate(steps, lambda way, step: step + warp(way, step), initial=still)
    # The generator's background and hair are not the photo's, so only the face is followed closely.
    down, across = places(SIDE)
    face = 1 - ramp(np.hypot((across - 0.5) / 0.26, (down - 0.6) / 0.3), 0.6, 1.1)
    return [mix(blur(way * face, 20) / (blur(face, 20) + 0.1), way, face) for way in ways]
