"""Lipstick, eyes and the complexion on a made-up face, which need no model."""

import numpy as np
import pytest

from atelier_engine.photos.complexion import new_teeth, real_beard, with_own_complexion
from atelier_engine.photos.eyes import Eyes
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.gasp import Gasp
from atelier_engine.photos.lips import Lipstick
from atelier_engine.photos.maps import as_map, as_picture, grow, mean_of, mix, places, shrink
from atelier_engine.photos.parts import SIDE, Parts
from atelier_engine.photos.patch import apply_all

SKIN, PINK, RED, WHITE, BROWN, BLUE = np.float32(
    [(0.85, 0.62, 0.5), (0.78, 0.45, 0.45), (0.7, 0.1, 0.15), (0.92, 0.9, 0.85), (0.3, 0.18, 0.1), (0.3, 0.4, 0.55)]
)
EVERYWHERE = np.ones((SIDE, SIDE, 1), np.float32)
OWN = Parts(0 * EVERYWHERE, 0 * EVERYWHERE, EVERYWHERE, 0 * EVERYWHERE)


def oval(down, height, width):
    rows, columns = (SIDE * place for place in places(SIDE))
    return as_map(np.hypot((rows - down) / height, (columns - 128) / width) < 1)


def laid(layer, edited, unedited):
    return mix(edited, *layer.on(edited, unedited, OWN))


def test_lipstick_follows_the_real_lips_and_spares_the_teeth():
    drawn_lips, teeth = oval(188, 12, 30) * (1 - oval(188, 3, 20)), oval(190, 4, 20)
    lips = oval(190, 13, 30) * (1 - teeth)
    real = mix(mix(SKIN, PINK, lips), WHITE, teeth)
    lipstick = Lipstick.between(mix(SKIN, PINK, drawn_lips), mix(SKIN, RED, drawn_lips), drawn_lips, EVERYWHERE)
    result = laid(lipstick, real, real)
    assert mean_of(result, shrink(lips, 1) * (1 - drawn_lips))[1] < 0.2
    assert np.abs((result - real) * (shrink(teeth, 2) + 1 - grow(lips + teeth, 2))).max() < 0.03


def test_lipstick_that_changed_no_colour_changes_nothing():
    lips = oval(190, 12, 30)
    real = mix(SKIN, PINK, lips)
    assert np.array_equal(laid(Lipstick.between(real, real, lips, EVERYWHERE), real, real), real)


@pytest.mark.parametrize(("redrawn", "expected"), [(BLUE, BROWN), (0.1 * BROWN, 0.1 * BROWN)], ids=["blue", "shaded"])
def test_redrawn_eyes_get_their_colour_back_but_no_light_behind_sunglasses(redrawn, expected):
    iris = oval(118, 6, 6)
    colour = mean_of(laid(Eyes(iris, realness=0), mix(SKIN, redrawn, iris), mix(SKIN, BROWN, iris)), iris)
    assert colour == pytest.approx(expected, abs=0.13)
    assert colour[0] > colour[2]


def test_the_real_lashes_show_behind_clear_glasses_and_not_behind_dark_ones():
    iris, lashes = oval(118, 5, 5), oval(112, 1.5, 9)
    bare = mix(SKIN, BROWN, iris)
    real = mix(bare, 0.05, lashes)
    assert mean_of(laid(Eyes(iris, realness=1), bare, real), lashes).max() < 0.2
    assert laid(Eyes(iris, realness=1), 0.2 * bare, real).max() < 0.2


def test_sallow_skin_gets_its_hue_back_and_new_teeth_stay_white():
    real, teeth = mix(SKIN, PINK, oval(190, 12, 30)), oval(190, 7, 20)
    mended = with_own_complexion(mix(real * np.float32((0.97, 1.04, 0.88)), WHITE, teeth), real, EVERYWHERE)
    assert mended[60, 128] == pytest.approx(SKIN, abs=0.02)
    assert mean_of(mended, shrink(teeth, 2)) == pytest.approx(WHITE, abs=0.02)


def test_a_real_beard_is_told_from_a_shadow():
    jaw = oval(215, 45, 70)
    whiskers = np.random.default_rng(0).lognormal(0, 0.3, jaw.shape).astype(np.float32)
    assert real_beard(mix(SKIN, BROWN * whiskers, jaw), EVERYWHERE)[225, 128] > 0.9
    assert not real_beard(mix(SKIN, BROWN, jaw), EVERYWHERE).any()


def test_new_teeth_lose_a_green_cast_and_real_ones_are_left_alone():
    teeth = oval(190, 6, 25)
    edited, closed = mix(SKIN, np.float32([0.75, 0.85, 0.7]), teeth), SKIN * EVERYWHERE
    red, green, blue = mean_of(mix(edited, *new_teeth(edited, closed, EVERYWHERE)), shrink(teeth, 2))
    assert red > green > blue > 0.6
    assert not new_teeth(edited, edited, EVERYWHERE)[1].any()


@pytest.mark.parametrize("is_grey", [False, True])
def test_a_gasp_parts_the_real_lips_where_they_meet_and_drops_the_lower_one(is_grey):
    lips = oval(192, 10, 28)
    closed = mix(mix(SKIN, PINK, lips), BROWN, oval(192, 1, 28))
    photo = as_picture(closed).convert("L" if is_grey else "RGB").convert("RGB")
    gasp = Gasp.of(Gasp.on(as_map(photo) / 255, oval(188, 10, 24), opening=1).numbers)
    assert SIDE * np.array([gasp.left, gasp.right]) == pytest.approx([100 + 192j, 156 + 192j], abs=4)
    before, after = as_map(photo), as_map(apply_all(photo, gasp.patches(Frame(128 + 128j, 128))))
    assert after[196, 128].max() < before[198, 128].max() / 2
    assert after[208, 128] == pytest.approx(before[198, 128], abs=8)
    assert np.array_equal(after[:150], before[:150])
    assert (np.ptp(after, axis=2).max() <= 1) == is_grey


def test_a_gasp_opens_and_closes_in_its_own_place():
    gasp = Gasp(1, 0.25 + 0.75j, 0.5 + 0.75j)
    assert Gasp().towards(gasp, 0.25)[:3] == gasp.towards(Gasp(), 0.75)[:3] == (0.25, gasp.left, gasp.right)
