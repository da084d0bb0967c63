import pytest

from atelier_engine.faces.options import EditOptions
from atelier_engine.photos.wishes import feelings_in, has_own_beard, with_sliders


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
    [("A really sad face", [1]), ("crying, with red hair", [1]), ("angry", [-1]), ("not sad", []), ("surprised", [])],
)
def test_feelings_tilt_the_brows_their_own_way(prompt, brows):
    assert [tilt / abs(tilt) for tilt, _ in feelings_in(EditOptions(prompt=prompt)).values()] == brows


@pytest.mark.parametrize(
    ("asked", "had", "expected"),
    [
        ({"prompt": "a goatee"}, False, True),
        ({"beard": 1}, False, True),
        ({"prompt": "glasses"}, True, True),
        ({"prompt": "a white beard"}, True, False),
        ({"prompt": "no beard"}, True, False),
        ({"prompt": "a beard and an open mouth"}, False, False),
    ],
)
def test_a_beard_matches_the_hair_unless_more_is_asked_of_the_jaw(asked, had, expected):
    assert has_own_beard(EditOptions(**asked), had=had) == expected
