"""Tells hair, skin, clothes, hats and background apart in any photo, by a linear map of DINOv2's features."""

from typing import NamedTuple

import cv2
import numpy as np
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from atelier_engine.faces.library import Library
from atelier_engine.faces.regions import Part
from atelier_engine.photos.dino import Dino
from atelier_engine.photos.encoder import SHIPPED
from atelier_engine.photos.maps import Pixels, as_batch, as_map

SEGMENTER = "segmenter"
GRID = 48
"""The patches along a side."""
HEADWEAR = len(Part)
"""Its channel, after those of the parts."""


class Segments(NamedTuple):
    """[GRID, GRID, 1] scores, which are about 1 where a patch surely shows that."""

    background: Pixels
    hair: Pixels
    face: Pixels
    body: Pixels
    headwear: Pixels


class Segmenter:
    def __init__(self, dino: Dino, library: Library) -> None:
        self._dino = dino
        self._weights = library.load(SEGMENTER) or load_file(SHIPPED / f"{SEGMENTER}.safetensors")

    def read(self, pixels: Pixels) -> tuple[Segments, Tensor]:
        """Also the features, row by row. `pixels` is `PATCH * GRID` wide."""
        features = self._dino.features(as_batch(pixels, self._dino.device.place)).cpu()
        scores = F.linear(features, **self._weights).T.unflatten(1, (GRID, GRID)).contiguous().numpy()
        # DINOv2 keeps notes on the whole picture in a few stray patches.
        return Segments(*(as_map(np.clip(cv2.medianBlur(score, 3), 0, 1)) for score in scores)), features
