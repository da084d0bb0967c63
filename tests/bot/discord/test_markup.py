"""Literal text, as read by simcord's Markdown parser, which shares no code with the escaping."""

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from simcord.preview._markdown import markdown_tokens

from atelier_bot.discord.markup import TEXT_LIMIT, Markup
from atelier_bot.messages import Bold, Member, Message, Usage
from atelier_core.commands.catalogue import COMMANDS

MARKUP = Markup({each.name: each for each in COMMANDS}, {each.name.split()[0]: "7" for each in COMMANDS})
PIECES = [
    *"\\*_~`|<>@[]():/#-+. a1",
    *("**", "||", "~~", "```", "-# ", "> ", "1. ", "&amp;", "<b>", "@everyone", "<@12>", "<@&12>", "<#12>", "<t:12:R>"),
    *("<:cat:12>", "</edit:12>", "[a](https://example.com)", "https://example.com", "discord.gg/abc"),
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map(lambda parts: " ".join("".join(parts).split()))


def tokens(markdown):
    def walk(nodes):
        for node in nodes:
            yield node
            yield from walk(node.get("children", ()))

    return [
        node for node in walk(markdown_tokens(markdown, "text_display")) if node["type"] not in ("paragraph", "inline")
    ]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(texts)
@example("1. a")
@example("1.")
def test_text_reads_as_it_was_written(text):
    assume(not text.startswith("-# "))  # simcord looks for small print after it has undone the escapes
    read = tokens(MARKUP.draw(Message.of(text)))
    assert {token["type"] for token in read} <= {"text"}
    assert "".join(token["content"] for token in read) == text


def test_text_cannot_end_its_bold_or_start_a_line():
    text = MARKUP.draw(Message(((Bold("a** \\"), " b\n# c"), (Bold("Seed: "), "7")), footnote="#1\n@here"))
    assert text == "**a\\*\\* \\\\** b # c\n**Seed:** 7\n-# \\#1 \\@here"
    assert MARKUP.draw(Message.of("-# a")) == "\\-# a"


def test_a_longest_prompt_that_needs_escaping_throughout_is_shown_whole():
    assert MARKUP.draw(Message.of(Bold("Prompt: "), "*" * 1000)).count("\\*") == 1000


@pytest.mark.parametrize("lines", [[("*" * 1000,)] * 3, [("🎨" * 1000,)] * 3, [(Member("1" * 19),)] * 400])
def test_any_message_fits_and_keeps_its_small_print(lines):
    text = MARKUP.draw(Message(tuple(lines), footnote="seed 7"))
    assert TEXT_LIMIT / 2 < len(text.encode("utf-16-le")) // 2 <= TEXT_LIMIT
    assert text.endswith("\n-# seed 7")


def test_an_example_is_shown_as_discord_takes_it():
    assert MARKUP.draw(Message.of(Usage("style save", "lilies"))) == "</style save:7> *title: lilies*"
    assert MARKUP.draw(Message.of(Usage("morph", "first=7 second=8"))) == "</morph:7> *first: 7 second: 8*"
