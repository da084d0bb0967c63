import numpy as np
import pytest
from PIL import Image
from skimage import data

from atelier_engine.faces.detect import FaceDetector

pytestmark = pytest.mark.models

ASTRONAUT = Image.fromarray(data.astronaut())
LANDMARKS = np.array([(203, 101), (246, 104), (224, 126), (202, 141), (244, 144)])


@pytest.fixture(scope="module")
def detector(model_store, yunet):
    return FaceDetector(model_store)


@pytest.mark.parametrize("side", [128, 512, 3000])
def test_a_face_and_its_landmarks_are_found_at_any_size(detector, side):
    (face,) = detector.detect(ASTRONAUT.resize((side, side)))
    marks = np.array(face.landmarks)
    assert np.abs(marks * 512 / side - LANDMARKS).max() < 8
    assert (marks > face.box[:2]).all()
    assert (marks < face.box[2:]).all()


def test_a_face_that_fills_the_frame_is_found(detector):
    assert len(detector.detect(ASTRONAUT.crop((175, 65, 275, 180)).resize((1000, 1150)))) == 1


def test_the_largest_face_comes_first_and_small_ones_count(detector):
    group = Image.new("RGB", (2400, 1200), "grey")
    group.paste(ASTRONAUT.resize((240, 240)), (0, 0))
    group.paste(ASTRONAUT.resize((1200, 1200)), (1200, 0))
    large, small = detector.detect(group)
    assert small.box[2] < 240 < 1200 < large.box[0]


@pytest.mark.parametrize("size", [(600, 400), (16, 256)])
def test_a_cup_is_no_face(detector, size):
    assert detector.detect(Image.fromarray(data.coffee()).resize(size)) == []
