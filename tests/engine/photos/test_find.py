import pytest
from PIL import Image
from skimage import data

from atelier_engine.errors import EngineError
from atelier_engine.faces.detect import FaceDetector
from atelier_engine.photos.encoder import Encoder
from atelier_engine.photos.find import MOST_EDITS, choose, find_frames
from atelier_engine.photos.fit import align
from atelier_engine.photos.frame import Frame

TRIO = [Frame(100, 30), Frame(200, 50), Frame(300, 40)]


@pytest.fixture(scope="module")
def detector(model_store, yunet):
    return FaceDetector(model_store)


def test_the_largest_face_is_taken_and_named():
    indices, [note] = choose(TRIO, None)
    assert indices == [1]
    assert "3 faces" in note
    assert "number 2 from the left" in note
    assert choose(TRIO[:1], None) == ([0], [])


def test_faces_are_counted_from_one():
    assert choose(TRIO, 3) == ([2], [])
    assert choose(TRIO, "all") == ([1, 2, 0], [])
    for number in (0, 4, -1):
        with pytest.raises(EngineError, match="has 3 faces"):
            choose(TRIO, number)


def test_a_crowd_is_cut_to_its_largest_faces():
    indices, [note] = choose([Frame(100 * place, 30 + place) for place in range(MOST_EDITS + 2)], "all")
    assert sorted(indices) == list(range(2, MOST_EDITS + 2))
    assert f"up to {MOST_EDITS}" in note


@pytest.mark.models
@pytest.mark.parametrize("picture", [data.coffee, data.rocket, data.chelsea, lambda: data.coffee()[:16, :256]])
def test_a_picture_with_no_face_is_told_what_works(detector, picture):
    with pytest.raises(EngineError, match=r"No face is visible.*eyes and mouth"):
        find_frames(detector, Image.fromarray(picture()))


@pytest.mark.models
@pytest.mark.parametrize(("degrees", "zoom"), [(20, 1), (-40, 1), (90, 1), (0, 0.45), (0, 4)])
def test_a_face_is_aligned_alike_however_it_was_photographed(faces, detector, astronaut, degrees, zoom):
    encoder = Encoder(faces.kit)

    def aligned(photo):
        frame = max(find_frames(detector, photo), key=lambda frame: frame.side)
        return align(encoder, photo, frame).crop(photo, 32)[8:28, 8:24]

    turned = astronaut.rotate(degrees, Image.Resampling.BICUBIC, expand=True)
    other = turned.resize([round(side * zoom) for side in turned.size])
    assert abs(aligned(other) - aligned(astronaut)).mean() < 0.04
