"""Finds a photo's faces, and picks those that were asked for."""

import cmath
import math
from collections.abc import Sequence
from typing import Literal

from PIL import Image

from atelier_engine.errors import EngineError
from atelier_engine.faces.detect import FaceDetector
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.maps import as_picture

type Choice = int | Literal["all"] | None

SMALLEST_FRAME = 48
"""In pixels. The face is about half as wide."""
MOST_FACES = 24
MOST_EDITS = 8
UPRIGHT = math.radians(8)
TILTS = (45, -45, 90, -90)
SECOND_LOOK_SIDE = 159
"""The largest picture that the detector searches at only one size."""
TILTED_SEARCH_SIDE = 480


def find_frames(detector: FaceDetector, photo: Image.Image) -> list[Frame]:
    """The largest faces, from left to right."""
    frames = [Frame.around(face.landmarks) for face in detector.detect(photo)] or _find_tilted(detector, photo)
    frames = [_straighten(detector, photo, frame) for frame in frames[:MOST_FACES] if frame.side >= SMALLEST_FRAME]
    if not frames:
        raise EngineError(
            "No face is visible in that picture; use a sharp photo in which a person's eyes and mouth both show "
            f"and the face is at least {SMALLEST_FRAME // 2} pixels wide."
        )
    return sorted(frames, key=lambda frame: frame.centre.real)


def choose(frames: Sequence[Frame], choice: Choice) -> tuple[list[int], list[str]]:
    """The indices of the faces to edit, largest first, and what to say about them."""
    count = len(frames)
    by_size = sorted(range(count), key=lambda index: -frames[index].side)
    if choice == "all":
        too_many = f"One edit changes up to {MOST_EDITS} faces, so the largest of the {count} were taken."
        return by_size[:MOST_EDITS], [too_many] if count > MOST_EDITS else []
    if choice is None:
        several = (
            f"The photo has {count} faces, so the largest was taken (number {by_size[0] + 1} from the left); "
            "set `face` to another number, or to all."
        )
        return by_size[:1], [several] if count > 1 else []
    if not 1 <= choice <= count:
        found = "only one face" if count == 1 else f"{count} faces, counted from 1 at the left"
        raise EngineError(f"There is no face number {choice}: the photo has {found}.")
    return [choice - 1], []


def _find_tilted(detector: FaceDetector, photo: Image.Image) -> list[Frame]:
    """The detector misses a head that leans far over, as when lying down. Its surest turn of the photo wins."""
    sightings = []
    for degrees in TILTS:
        view = Frame(complex(*photo.size) / 2, cmath.rect(0.55 * max(photo.size), math.radians(degrees)))
        sightings.append(_look(detector, photo, view, TILTED_SEARCH_SIDE))
    return [frame for _, frame in max(sightings, key=lambda seen: max((sure for sure, _ in seen), default=0))]


def _straighten(detector: FaceDetector, photo: Image.Image, frame: Frame) -> Frame:
    """The detector's landmarks understate a tilt, so it looks again, at the face turned upright."""
    turn = cmath.phase(frame.reach)
    for _ in range(3):
        if abs(turn) < UPRIGHT:
            break
        seen = _look(detector, photo, Frame(frame.centre, 1.3 * frame.reach), SECOND_LOOK_SIDE)
        same = [other for _, other in seen if abs(other.centre - frame.centre) < frame.side / 5]
        if not same:
            break
        frame, turn = same[0], cmath.phase(same[0].reach / frame.reach)
    return frame


def _look(detector: FaceDetector, photo: Image.Image, view: Frame, side: int) -> list[tuple[float, Frame]]:
    """The confidence and frame of each face within a square of the photo."""
    seen = []
    for face in detector.detect(as_picture(view.crop(photo, side))):
        frame = Frame.around(face.landmarks).placed_in(complex(side, side) / 2, 2 / side)
        seen.append((face.confidence, Frame(view.centre + view.reach * frame.centre, view.reach * frame.reach)))
    return seen
