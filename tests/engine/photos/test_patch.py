"""Frames and patches, which need no model."""

import cmath

import numpy as np
import pytest
from PIL import Image

from atelier_engine.photos import patch as patches
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.patch import Patch

GENERATED_LANDMARKS = [(372, 481), (646, 473), (519, 634), (392, 750), (638, 745)]


def noise(width, height, mode="RGB"):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, len(mode)), np.uint8))


def make_patch(frame, *, shift=0.0, keep=1.0, paint=0.0):
    mask = np.zeros((64, 64, 1), np.float32)
    mask[16:48, 16:48] = 1
    flow = np.full((64, 64, 2), (shift, 0), np.float32)
    return Patch(frame, flow, np.full((64, 64, 1), keep, np.float32), np.full((64, 64, 3), paint, np.float32), mask)


@pytest.mark.parametrize("degrees", [0, 25, -70])
def test_a_frame_follows_its_landmarks(degrees):
    turn = cmath.rect(0.3, np.radians(degrees))
    points = [(complex(x, y) - complex(512, 512)) * turn + complex(900, 200) for x, y in GENERATED_LANDMARKS]
    frame = Frame.around([(point.real, point.imag) for point in points])
    assert frame.centre == pytest.approx(complex(900, 200), abs=2)
    assert frame.reach == pytest.approx(512 * turn, abs=4)


def test_an_upright_crop_is_the_photos_own_pixels():
    photo = noise(200, 100)
    crop = Frame(complex(82, 52), 32).crop(photo, 64)
    np.testing.assert_allclose(255 * crop, np.asarray(photo.crop((50, 20, 114, 84))), atol=0.01)


def test_coverage_is_the_part_inside_the_photo():
    covered = Frame(complex(0, 50), 32).coverage((200, 100), 64)
    assert covered[:, 32:].all()
    assert not covered[:, :32].any()


@pytest.mark.parametrize("frame", [Frame(100 + 75j, 40 + 20j), Frame(3 + 2j, 50), Frame(100 + 75j, 900j)])
def test_a_patch_that_changes_nothing_gives_the_same_bytes(frame):
    photo = noise(200, 150)
    assert make_patch(frame).apply(photo).tobytes() == photo.tobytes()


def test_a_patch_paints_only_its_mask_and_keeps_transparency():
    photo = noise(200, 150, "RGBA")
    before, after = np.asarray(photo), np.asarray(make_patch(Frame(100 + 75j, 32), paint=1).apply(photo))
    assert (after[59:91, 84:116, :3] == 255).all()
    assert (after[:, :, 3] == before[:, :, 3]).all()
    changed = (after != before).any(2)
    changed[59:91, 84:116] = False
    assert not changed.any()


def test_flow_moves_real_pixels_along_the_faces_own_axes(monkeypatch):
    monkeypatch.setattr(patches, "STRIP_PIXELS", 200)
    photo = noise(200, 150)
    lying_down = Frame(100 + 75j, 32j)
    after = np.asarray(make_patch(lying_down, shift=4 / 64).apply(photo))
    assert (after[60:90, 85:115] == np.asarray(photo)[64:94, 85:115]).all()


def test_paint_gets_the_photos_grain():
    def roughness(deviation):
        grain = np.random.default_rng(0).normal(128, deviation, (200, 200, 1)).repeat(3, 2)
        photo = Image.fromarray(grain.round().astype(np.uint8))
        return np.asarray(make_patch(Frame(100 + 100j, 90), keep=0, paint=0.5).apply(photo))[70:130, 70:130].std()

    assert roughness(0) < 0.6
    assert 3 < roughness(6) < 9


def test_fine_hairs_do_not_sparkle_on_a_small_face():
    keep = np.random.default_rng(0).integers(0, 2, (512, 512, 1)).astype(np.float32)
    hairs = Patch(Frame(32 + 32j, 32), patches.STILL, keep, np.zeros((512, 512, 3), np.float32), np.ones_like(keep))
    assert np.asarray(hairs.apply(Image.new("RGB", (64, 64), "white")))[4:-4, 4:-4].std() < 15
