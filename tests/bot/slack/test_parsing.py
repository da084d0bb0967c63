from xml.sax.saxutils import escape

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from atelier_bot.slack.parsing import MAX_LENGTH, assign_pictures, parse
from atelier_core.commands.catalogue import COMMANDS
from atelier_core.errors import RefusalError

SAD = ("edit", {"prompt": "A really sad face"})


class Catalogue:
    def __init__(self):
        self.commands = {command.name: command for command in COMMANDS}

    def options(self, name):
        return self.commands[name].chat_options()


def read(text):
    return parse(text, Catalogue(), "UBOT")


@pytest.mark.parametrize(
    "text",
    [
        '<@UBOT> edit "A really sad face"',
        "<@UBOT> edit A really sad face",
        "<@UBOT> edit “A really sad face”",
        "<@UBOT> edit „A really sad face“",
        "<@UBOT> edit ‘A really sad face’",
        "<@UBOT> edit 'A really sad face'",
        '<@UBOT> edit "A really sad face',
        '<@UBOT> edit "A really sad face".',
        '<@UBOT> edit"A really sad face"',
        "<@UBOT> /edit A really sad face",
        "<@UBOT|atelier>: EDIT: A really sad face",
        "<@UBOT>\xa0*Edit* A really sad face",
        "<@UBOT> `/edit A really sad face`",
        "<@UBOT> `edit` A really sad face",
        "edit A really sad face <@UBOT>",
        "edit <@UBOT> A really sad face",
        "  <@UBOT>\n\nedit   A really\nsad  face \n",
        "hey <@UBOT>, please edit A really sad face",
        "look at this <@UBOT> edit A really sad face",
        '<@UBOT> edit prompt="A really sad face"',
        "<@UBOT> edit prompt=A really sad face",
        "edit A really sad face",
    ],
)
def test_loose_typing_means_the_same(text):
    assert read(text) == SAD


@pytest.mark.parametrize(
    ("text", "name", "values"),
    [
        ("<@UBOT>", "", {}),
        ("<@UBOT> Stylise", "stylize", {}),
        ("/stylize <@UBOT>", "stylize", {}),
        ("stylize starry night strength=0.8", "stylize", {"style": "starry night", "strength": "0.8"}),
        ("stylize Strength = 0.8, SIZE=256", "stylize", {"strength": "0.8", "size": "256"}),
        ("stylize colour=red", "stylize", {"colour": "red"}),
        ("edit seed=7 it's a clown's nose", "edit", {"seed": "7", "prompt": "it's a clown's nose"}),
        ("edit '90s singers' hair", "edit", {"prompt": "'90s singers' hair"}),
        ('edit a "wry" smile', "edit", {"prompt": 'a "wry" smile'}),
        ('edit "a "wry" smile"', "edit", {"prompt": 'a "wry" smile'}),
        ("edit thinking of e=mc2 seed=1", "edit", {"prompt": "thinking of e=mc2", "seed": "1"}),
        ("edit joy = a smile", "edit", {"prompt": "joy = a smile"}),
        ('edit "a sign saying seed=4" seed=1', "edit", {"prompt": "a sign saying seed=4", "seed": "1"}),
        ("edit sad strenght=2", "edit", {"prompt": "sad", "strenght": "2"}),
        ('edit "sad" loudness=2', "edit", {"prompt": "sad", "loudness": "2"}),
        ("edit salt &amp; pepper &lt;3 &amp;lt;", "edit", {"prompt": "salt & pepper <3 &lt;"}),
        ("edit like <http://a.example|a.example>", "edit", {"prompt": "like a.example"}),
        ("edit <https://a.example/?seed=1&amp;b=2>", "edit", {"prompt": "https://a.example/?seed=1&b=2"}),
        ("edit <!channel> <@U1|ann> <#C1|art>", "edit", {"prompt": "@channel @ann #art"}),
        ("edit 悲しい顔", "edit", {"prompt": "悲しい顔"}),
        ("Style  Save water lilies artist='C. Monet'", "style save", {"title": "water lilies", "artist": "C. Monet"}),
        ("style save lilies artist=Claude Monet", "style save", {"title": "lilies", "artist": "Claude Monet"}),
        ("styles", "style list", {}),
        ("styles 2", "style list", {"page": "2"}),
        ("style", "help", {"command": "style"}),
        ("help style save", "help", {"command": "style save"}),
        ("mod block <@U123|ann>", "moderate block", {"member": "U123"}),
        ("moderate channel <#C1|> remove=yes", "moderate channel", {"channel": "C1", "remove": "yes"}),
        ("moderate limits jobs-per-day=20", "moderate limits", {"jobs_per_day": "20"}),
        ("morph 7 #12", "morph", {"first": "7", "second": "#12"}),
        ("morph first=7 #12", "morph", {"first": "7", "second": "#12"}),
        ("cancel #12", "cancel", {"job": "#12"}),
        ("<@UBOT> stylze it", "stylze", {}),
        ("style sav x", "style sav", {}),
    ],
)
def test_reads_options(text, name, values):
    assert read(text) == (name, values)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("edit sad seed=1 seed=2", "seed twice"),
        ("forget about it", "cannot use “about it”"),
        ("moderate limits 20", "name=value"),
        ("moderate block ann", "typing @"),
        ("moderate reports <@U1>", "typing #"),
        ("edit " + "a" * MAX_LENGTH, "too long"),
    ],
    ids=lambda value: value[:24],
)
def test_names_what_is_wrong(text, cause):
    with pytest.raises(RefusalError, match=cause):
        read(text)


def test_pictures_fill_options_in_order():
    options = Catalogue().options("stylize")
    assert assign_pictures("stylize", options, ["a", "b"]) == {"photo": "a", "painting": "b"}
    with pytest.raises(RefusalError, match=r"the photo and then the painting.*attached 9"):
        assign_pictures("stylize", options, "abcdefghi")
    with pytest.raises(RefusalError, match="no picture"):
        assign_pictures("queue", (), ["a"])


WORDS = st.lists(st.from_regex(r"[a-zé<&][a-c'=&<>*]{0,2}[a-z]", fullmatch=True), min_size=1, max_size=6)
GAPS = st.text(" \n\xa0", min_size=1, max_size=3)


@seed(1)
@settings(max_examples=60, deadline=None, database=None)
@given(WORDS, st.sampled_from(["", '""', "“”", "«»"]), st.sampled_from(["edit", "/Edit", "EDIT:"]), GAPS, st.data())
def test_any_prompt_survives_any_way_of_typing_it(words, quotes, command, gap, data):
    prompt = f"{quotes[:1]}{escape(' '.join(words))}{quotes[1:]}"
    parts = [command, *data.draw(st.permutations([prompt, "strength=0.8", 'seed="7"']))]
    parts.insert(data.draw(st.integers(0, len(parts))), "<@UBOT>")
    assert read(gap.join(parts)) == ("edit", {"prompt": " ".join(words), "strength": "0.8", "seed": "7"})


@seed(2)
@settings(max_examples=200, deadline=None, database=None)
@given(st.sampled_from(COMMANDS), st.lists(st.sampled_from([*"\"'“”=<>|@#`,. \na", "seed=", "<@UBOT>", "&amp;"])))
def test_any_text_is_read_or_refused(command, scraps):
    try:
        name, values = read(f"{command.name} {''.join(scraps)}")
    except RefusalError:
        return
    assert name == command.name
    assert all(isinstance(value, str) for value in values.values())
