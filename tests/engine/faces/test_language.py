import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from atelier_engine.faces.language import Trait, read_prompt
from atelier_engine.faces.library import entry
from atelier_engine.faces.mapper import mapper_entry
from atelier_engine.faces.paint import is_paint
from atelier_engine.faces.policy import DYE, policy_of


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("sad", [("sad", "FACE")]),
        ("A really SAD face!", [("really sad", "FACE")]),
        ("make her smile", [("smile", "FACE")]),
        ("no glasses", [("no glasses", "EYES")]),
        ("take off his glasses", [("no glasses", "EYES")]),
        ("don’t smile", [("no smile", "FACE")]),
        ("without makeup", [("no makeup", "FACE")]),
        ("with make-up", [("make-up", "FACE")]),
        ("pale", [("pale", "SKIN")]),
        ("darker skin", [("darker skin", "PERSON")]),
        ("make her eyes bright blue", [("eyes bright blue", "IRISES")]),
        ("dark circles under the eyes", [("dark circles under eyes", "EYES")]),
        ("black eyebrows", [("black eyebrows", "EYES")]),
        ("red lips and smoky eyes", [("red lips", "LIPS"), ("smoky eyes", "LIDS")]),
        ("blonde hair blue eyes", [("blonde hair", "HAIR"), ("blue eyes", "IRISES")]),
        ("a blue-eyed blonde", [("blue-eyed", "IRISES"), ("blonde", "HAIR")]),
        ("a pale vampire", [("pale vampire", "PERSON")]),
        ("make her skin brown", [("skin brown", "PERSON")]),
        ("a black eye", [("black eye", "EYES")]),
        ("thin lips", [("thin lips", "MOUTH")]),
        ("blushing", [("blushing", "CHEEKS")]),
        ("no hair", [("bald", "HAIR")]),
        ("a shaved head", [("shaved head", "HAIR")]),
        ("facial hair", [("facial hair", "JAW")]),
        ("An old person's face", [("old", "FACE"), ("grey hair", "HAIR")]),
        ("old with red hair", [("old", "FACE"), ("red hair", "HAIR")]),
        ("slightly older", [("slightly older", "FACE")]),
        ("make him 20 years old", [("20 years old", "PERSON")]),
        ("middle-aged", [("middle-aged", "PERSON")]),
        ("a big nose", [("big nose", "NOSE")]),
        ("blond hair and a smile", [("blond hair", "HAIR"), ("smile", "FACE")]),
        ("a beard, but no glasses", [("beard", "JAW"), ("no glasses", "EYES")]),
        ("red and blue hair", [("red and blue hair", "HAIR")]),
        ("salt-and-pepper hair", [("salt-and-pepper hair", "HAIR")]),
        ("a pirate", [("pirate", "PERSON")]),
        ("a face", []),
        ("  ", []),
    ],
)
def test_prompts_are_read_as_people_write_them(prompt, expected):
    assert [(str(wish), wish.region.name) for wish in read_prompt(prompt)] == expected


@pytest.mark.parametrize(
    ("prompt", "free"),
    [
        ("sad", {Trait.SMILE}),
        ("pale", {Trait.SKIN}),
        ("older", {Trait.AGE}),
        ("gold hair", {Trait.HAIR_COLOUR}),
        ("curly hair", set()),
    ],
)
def test_only_the_traits_that_are_asked_for_may_change(prompt, free):
    assert read_prompt(prompt)[0].free == free


@settings(derandomize=True, max_examples=200)
@given(st.text(max_size=60))
def test_any_text_gives_wishes_with_words_and_a_plain_file_name(text):
    assert all(wish.words for wish in read_prompt(text))
    assert entry("directions", text).removeprefix("directions/").replace("-", "").isalnum()


@pytest.mark.parametrize(
    ("prompt", "is_dye"),
    [("dye her hair bright pink", True), ("red and blue hair", True), ("blonde", True), ("long red hair", False)],
)
def test_a_colour_alone_is_a_dye(prompt, is_dye):
    assert (policy_of(read_prompt(prompt)[0]) is DYE) == is_dye


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [("green skin", True), ("lipstick", True), ("red freckles", False), ("gold lipstick", False), ("no blush", False)],
)
def test_only_a_plain_colour_is_paint(prompt, expected):
    assert is_paint(read_prompt(prompt)[0]) == expected


def test_emphasis_does_not_change_the_mapper():
    plain, strong, mild = (mapper_entry(read_prompt(text)[0]) for text in ("sad", "A really sad face", "a bit sad"))
    assert plain == strong != mild


def test_mild_words_go_less_far():
    assert [read_prompt(text)[0].degree < 1 for text in ("smile", "a bit sad", "a big smile", "sad")] == [1, 1, 0, 0]
