"""Tells hair, body, hats and background apart in any photo, by a linear map of DINOv2's features."""

from enum import IntEnum

import cv2
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from atelier_engine.faces.library import Library
from atelier_engine.photos.dino import Dino
from atelier_engine.photos.encoder import SHIPPED
from atelier_engine.photos.maps import Pixels, as_batch, as_map

SEGMENTER = "segmenter"
GRID = 48
"""The patches along a side."""


class Segment(IntEnum):
    BACKGROUND = 0
    HAIR = 1
    BODY = 2
    """The face, neck and clothes."""
    HEADWEAR = 3


class Segmenter:
    def __init__(self, dino: Dino, library: Library) -> None:
        self._dino = dino
        self._weights = library.load(SEGMENTER) or load_file(SHIPPED / f"{SEGMENTER}.safetensors")

    def read(self, pixels: Pixels) -> tuple[Pixels, Tensor]:
        """[GRID, GRID, len(Segment)] scores from 0 to 1, and the features. `pixels` is `PATCH * GRID` wide."""
        features = self._dino.features(as_batch(pixels, self._dino.device.place)).cpu()
        scores = F.linear(features, **self._weights).unflatten(0, (GRID, GRID)).clamp(0, 1).numpy()
        # DINOv2 keeps notes on the whole picture in a few stray patches.
        return as_map(cv2.medianBlur(scores, 3)), features
