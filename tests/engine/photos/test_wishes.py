import pytest

from atelier_engine.faces.options import EditOptions
from atelier_engine.photos.wishes import BeardChange, beard_change, feelings_in, with_sliders


def test_plain_glasses_and_beards_go_to_the_sliders_and_the_rest_stays_in_the_prompt():
    options = with_sliders(EditOptions(prompt="Give him glasses, a beard and no smile"))
    assert options == EditOptions(prompt="no smile", glasses=2, beard=2)


@pytest.mark.parametrize(
    "asked",
    [
        {"prompt": "no glasses"},
        {"prompt": "sunglasses and a long beard"},
        {"prompt": "glasses", "method": "optimise"},
        {"prompt": "glasses", "steps": 30},
        {"prompt": "glasses", "guided": False},
    ],
)
def test_other_wishes_and_chosen_methods_are_left_alone(asked):
    assert with_sliders(EditOptions(**asked)) == EditOptions(**asked)


@pytest.mark.parametrize(
    ("prompt", "brows"),
    [
        ("A really sad face", [1]),
        ("crying, with red hair", [1]),
        ("angry", [-1]),
        ("not sad", []),
        ("surprised", []),
        ("the saddest face", [1]),
        ("tears of joy", []),
    ],
)
def test_feelings_tilt_the_brows_their_own_way(prompt, brows):
    assert [tilt / abs(tilt) for tilt, _ in feelings_in(EditOptions(prompt=prompt)).values()] == brows


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"prompt": "a goatee"}, BeardChange.GROWN),
        ({"prompt": "a dark brown beard"}, BeardChange.GROWN),
        ({"beard": 1}, BeardChange.GROWN),
        ({"prompt": "glasses"}, BeardChange.KEPT),
        ({"prompt": "an open mouth"}, BeardChange.KEPT),
        ({"prompt": "no beard", "strength": 0}, BeardChange.KEPT),
        ({"prompt": "a white beard"}, BeardChange.REDRAWN),
        ({"prompt": "a dark orange beard"}, BeardChange.REDRAWN),
        ({"prompt": "no beard"}, BeardChange.REDRAWN),
        ({"beard": -1}, BeardChange.REDRAWN),
        ({"prompt": "a beard and an open mouth"}, BeardChange.REDRAWN),
    ],
)
def test_a_beard_matches_the_hair_unless_more_is_asked_of_the_jaw(asked, expected):
    assert beard_change(EditOptions(**asked)) is expected
