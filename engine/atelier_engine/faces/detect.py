"""Finding faces, and five landmarks on each, with YuNet."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from atelier_engine.models.catalogue import YUNET
from atelier_engine.models.store import ModelStore

SEARCH_SIDES = (320, 640, 1280)
"""YuNet knows faces of about 10 to 300 px, so the picture is searched at several long sides."""
BORDER = 32
"""Added all round, for a face that fills the frame."""
LEAST_CONFIDENCE = 0.8
SAME_FACE_OVERLAP = 0.3

type Point = tuple[float, float]


@dataclass(frozen=True)
class Face:
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, in the picture's pixels. It may reach past the picture's edge."""
    landmarks: tuple[Point, ...]
    """(x, y) of the two eyes, the nose's tip and the mouth's two corners, each pair left to right as seen."""
    confidence: float

    @property
    def area(self) -> float:
        left, top, right, bottom = self.box
        return (right - left) * (bottom - top)


class FaceDetector:
    def __init__(self, models: ModelStore) -> None:
        # From bytes, because OpenCV cannot open every path on Windows.
        model = np.fromfile(models.path(YUNET), np.uint8)
        # OpenCV 5 warns on standard error about its own default target.
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self._network = cv2.FaceDetectorYN.create(
            "onnx", model, np.empty(0, np.uint8), (320, 320), LEAST_CONFIDENCE, SAME_FACE_OVERLAP
        )
        cv2.utils.logging.setLogLevel(level)

    def detect(self, picture: Image.Image) -> list[Face]:
        """Every face in a picture of any size, largest first."""
        # A large photo is shrunk once, by whole pixels, and not again for each search.
        small = picture if picture.mode == "RGB" else picture.convert("RGB")
        small = small.reduce(max(1, max(picture.size) // SEARCH_SIDES[-1]))
        sides = [side for side in SEARCH_SIDES if side <= max(2 * max(picture.size), SEARCH_SIDES[0])]
        found = [face for side in sides for face in self._search(small, picture.size, side)]
        boxes = [(left, top, right - left, bottom - top) for left, top, right, bottom in (face.box for face in found)]
        kept = cv2.dnn.NMSBoxes(boxes, [face.confidence for face in found], 0, SAME_FACE_OVERLAP)
        return sorted((found[index] for index in kept), key=lambda face: -face.area)

    def _search(self, picture: Image.Image, size: tuple[int, int], long_side: int) -> list[Face]:
        """The faces are measured in a picture of that `size`."""
        width, height = (max(1, round(side * long_side / max(size))) for side in size)
        resized = np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2))
        pixels = np.pad(resized[:, :, ::-1], ((BORDER, BORDER), (BORDER, BORDER), (0, 0)))  # OpenCV takes BGR
        self._network.setInputSize((pixels.shape[1], pixels.shape[0]))
        _, rows = self._network.detect(pixels)
        faces = []
        for row in () if rows is None else rows:
            points = row[:14].reshape(7, 2).copy()  # the box's corner and size, then the landmarks
            points[1] += points[0]
            corner, far_corner, *marks = ((points - BORDER) * size / (width, height)).tolist()
            faces.append(Face((*corner, *far_corner), tuple((x, y) for x, y in marks), float(row[14])))
        return faces
