import pytest

from atelier_engine.faces.language import read_prompt
from atelier_engine.faces.options import EditOptions
from atelier_engine.photos.grooming import Grooming, left_to_draw
from atelier_engine.photos.parts import Kept
from atelier_engine.photos.wishes import feelings_in, is_direct, kept_by, surprise_in


def groomed(*edits):
    grooming = Grooming()
    for edit in edits:
        options = EditOptions(prompt=edit) if isinstance(edit, str) else EditOptions(**edit)
        grooming = Grooming.of(grooming.after(options).numbers)
    return grooming


def test_plain_glasses_go_to_their_slider_and_the_rest_stays_in_the_prompt():
    options = left_to_draw(EditOptions(prompt="Give him glasses, a beard and no smile"), has_hair=True)
    assert options == EditOptions(prompt="no smile", glasses=2)


@pytest.mark.parametrize(
    ("prompt", "left"),
    [
        ("A person with curly hair", ""),
        ("a long white beard and curls", ""),
        ("curly blond hair", "blond hair"),
        ("long wavy hair", "long hair"),
        ("a braided beard", "a braided beard"),
        ("short curly hair", "short curly hair"),
        ("a blond curly-haired woman", "blond hair, woman"),
        ("ringlets", ""),
        ("trim the beard", "trim the beard"),
    ],
)
def test_the_generator_draws_what_single_hairs_cannot(prompt, left):
    assert left_to_draw(EditOptions(prompt=prompt), has_hair=True).prompt == left


@pytest.mark.parametrize(
    "asked",
    [
        {"prompt": "no glasses"},
        {"prompt": "sunglasses and no beard"},
        {"prompt": "clean-shaven"},
        {"prompt": "curly hair"},
        {"prompt": "glasses", "method": "optimise"},
        {"prompt": "a beard", "steps": 30},
        {"prompt": "glasses", "guided": False},
    ],
)
def test_other_wishes_chosen_methods_and_curls_on_a_bald_head_are_left_to_it(asked):
    assert left_to_draw(EditOptions(**asked), has_hair=False) == EditOptions(**asked)


@pytest.mark.parametrize(
    ("prompt", "brows"),
    [
        ("A really sad face", [1]),
        ("crying, with red hair", [1]),
        ("angry", [-1]),
        ("not sad", []),
        ("surprised", [0]),
        ("the saddest face", [1]),
        ("tears of joy", []),
    ],
)
def test_feelings_tilt_the_brows_their_own_way(prompt, brows):
    assert [(tilt > 0) - (tilt < 0) for tilt, _, _ in feelings_in(EditOptions(prompt=prompt)).values()] == brows


@pytest.mark.parametrize(
    ("edits", "growth"),
    [
        (["A face with a beard"], [1, 1, 1]),
        (["a goatee beard"], [1, 1, 0]),
        (["a thick mustache"], [1.8, 0, 0]),
        (["stubble"], [0.25] * 3),
        ([{"beard": 1}, {"beard": 1}], [1, 1, 1]),
        ([{"prompt": "a beard", "strength": 0.5}], [0.5] * 3),
        (["a beard", "an open mouth"], [1, 1, 1]),
        (["a beard", "no moustache"], [0, 1, 1]),
        (["a beard without a moustache"], [0, 1, 1]),
        (["a goatee", "make the beard white"], [1, 1, 0]),
        (["a shorter beard"], [0, 0, 0]),
        (["a beard", "a shorter beard"], [0.6] * 3),
        (["a beard", "clean-shaven"], [0, 0, 0]),
        (["a beard", {"beard": -1}], [0.5] * 3),
        (["a beard", {"prompt": "no beard", "strength": 0}], [1, 1, 1]),
    ],
)
def test_beards_grow_and_are_shaved_as_asked(edits, growth):
    assert groomed(*edits).growth == pytest.approx(growth)


def test_a_beard_has_the_hairs_colour_unless_one_is_named():
    assert groomed("a beard and blue hair").dye[3] == 0
    red, _, blue, share = groomed("a ginger beard", "glasses", "a longer beard").dye
    assert red > 2 * blue
    assert share == 1


@pytest.mark.parametrize(
    ("edits", "curl"),
    [
        (["curly hair", "blond"], 1),
        (["wavy hair"], 0.6),
        (["a perm", "straight hair"], 0),
        (["curls", "no curls"], 0),
        (["a curled moustache"], 0),
    ],
)
def test_curls_stay_until_they_are_taken_out(edits, curl):
    assert groomed(*edits).curl == pytest.approx(curl)


@pytest.mark.parametrize(
    ("asked", "kept"),
    [
        ({"prompt": "An old person's face"}, Kept.ALL),
        ({"prompt": "purple hair and a smile"}, Kept.ALL),
        ({"prompt": "blue eyes", "glasses": 2}, Kept.ALL),
        ({"prompt": "bald"}, Kept.COMPLEXION),
        ({"prompt": "heavy makeup"}, Kept.HAIRSTYLE),
        ({"prompt": "no beard"}, Kept.HAIRSTYLE),
        ({"prompt": "a zombie"}, Kept.NOTHING),
        ({"gender": 1}, Kept.NOTHING),
    ],
)
def test_the_complexion_and_the_hairstyle_are_kept_unless_a_wish_is_for_them(asked, kept):
    assert kept_by(EditOptions(**asked)) == kept


@pytest.mark.parametrize(
    ("prompt", "opening"),
    [
        ("A surprised face", 1),
        ("a bit shocked, with a beard", 0.55),
        ("surprised and smiling", 0),
        ("not surprised", 0),
        ("a surprised old man", 0),
        ("surprised with an open mouth", 0),
    ],
)
def test_only_plain_surprise_gasps(prompt, opening):
    assert surprise_in(EditOptions(prompt=prompt)) == opening


def test_age_smiles_and_named_dyes_need_no_optimiser():
    wishes = read_prompt("old, a big smile, blond hair, auburn hair, a mohawk, a smirk")
    assert [wish.words for wish in wishes if is_direct(wish)] == ["old", "big smile", "blond hair"]
