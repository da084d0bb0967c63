import pytest

from atelier_core.commands.catalogue import COMMANDS, dump_request, load_request
from atelier_core.commands.faces import Edit
from atelier_core.commands.stylize import Stylize
from atelier_core.errors import RefusalError


def test_typed_text_reads_as_clean_values():
    typed = {
        "photo": "p",
        "quality": " Best ",
        "strength": "0.8",
        "private": "yes",
        "style": "Starry  Night",
        "size": "",
    }
    assert Stylize.parse(typed) == Stylize(photo="p", quality="best", strength=0.8, private=True, style="starry night")


def test_a_prompt_is_one_line_with_no_control_codes():
    assert Edit.parse({"prompt": " A\r\nsad\x00\u202e face\ud800 "}).prompt == "A sad face"


@pytest.mark.parametrize(
    ("values", "sentence"),
    [
        ({}, "Photo is missing: the picture to repaint."),
        ({"photo": "p", "strength": 3}, "Strength must be a number from 0 to 2."),
        ({"photo": "p", "strength": "nan"}, "Strength must be a number from 0 to 2."),
        ({"photo": "p", "size": "1,024"}, "Size must be a whole number from 64 to 4096."),
        ({"photo": "p", "quality": "ultra"}, "Quality must be draft, standard or best."),
        ({"photo": "p", "strenght": 1}, "Stylize has no option called “strenght” here; did you mean strength?"),
    ],
)
def test_a_wrong_value_gets_one_sentence(values, sentence):
    with pytest.raises(RefusalError) as refusal:
        Stylize.parse(values)
    assert str(refusal.value) == sentence


def test_a_prompt_holds_a_thousand_characters():
    assert Edit.parse({"prompt": "a" * 1000})
    with pytest.raises(RefusalError, match="at most 1,000 characters"):
        Edit.parse({"prompt": "a" * 1001})


def test_fields_that_atelier_fills_in_are_not_options():
    with pytest.raises(RefusalError, match="no option called “start”"):
        Edit.parse({"prompt": "sad", "start": "0" * 64})


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_fits_discords_limits(command):
    assert 0 < len(command.summary()) <= 100
    assert len(command.chat_options()) <= 25
    assert all(0 < len(option.help) <= 100 and option.accepts for option in command.options())


def test_a_stored_request_comes_back_whole():
    request = Stylize(photo="p", painting="q", size=777).seeded()
    assert request.seed is not None
    assert load_request(dump_request(request)) == request
