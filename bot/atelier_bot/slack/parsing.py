"""From a loosely typed line, as Slack encodes it, to a command and its values."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol
from xml.sax.saxutils import unescape

from atelier_core.commands.base import Command
from atelier_core.commands.members import Help
from atelier_core.commands.options import Kind, Option
from atelier_core.errors import RefusalError

MAX_LENGTH = 10_000
"""Room for the longest prompt even if Slack has turned each of its characters into an entity."""
SYNONYMS = {"stylise": "stylize", "styles": "style list", "mod": "moderate"}
DOUBLE_QUOTES, SINGLE_QUOTES = '"“”„«»', "'‘’"
CLOSERS = {
    quote: re.compile(rf"[{family}](?=[,.;]?(?:\s|$))") for family in (DOUBLE_QUOTES, SINGLE_QUOTES) for quote in family
}
WORDY = (Kind.TEXT, Kind.STYLE)
REFERENCES = {Kind.MEMBER: "@", Kind.CHANNEL: "#"}

GREETING = re.compile(r"(?:[\s,:]|(?:hey|hi|hello|please)\b)*", re.IGNORECASE)
WORD = re.compile(r"[\s/*_`]*([^\W\d_]+)(?![\w=])[*`:,.!?]*")
NAME = re.compile(r"([a-z][\w-]{0,39})\s*=\s*", re.IGNORECASE)
BARE = re.compile(r"(?:<[^<>]*>|\S)*")
SPACE = re.compile(r"\s*")
MARKUP = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")


class Catalogue(Protocol):
    @property
    def commands(self) -> Mapping[str, type[Command]]: ...

    def options(self, name: str) -> tuple[Option, ...]: ...


@dataclass(frozen=True)
class Piece:
    """A word, a quoted phrase or a `name=value` pair."""

    typed: str
    name: str | None
    value: str
    is_quoted: bool


def parse(text: str, catalogue: Catalogue, bot_user: str) -> tuple[str, dict[str, str]]:
    """The name comes back even if no command has it, and is empty if nothing was asked."""
    if len(text) > MAX_LENGTH:
        raise RefusalError("That message is too long to be a command.")
    mention = re.compile(rf"<@{bot_user}(?:\|[^<>]*)?>[,:]?")
    parts = mention.split(text)
    # What comes before the mention may be chatter, as in "look at this @atelier edit ...".
    readings = [_split_command(" ".join(words), catalogue.commands) for words in (parts, parts[1:])]
    name, rest = next((reading for reading in readings if reading[0] in catalogue.commands), readings[0])
    if name not in catalogue.commands:
        return name, {}
    return name, _read_values(rest, catalogue.commands[name], catalogue.options(name))


def assign_pictures[T](name: str, options: Sequence[Option], pictures: Sequence[T]) -> dict[str, T]:
    """Attached pictures fill the picture options in order."""
    slots = [option.name for option in options if option.kind is Kind.PICTURE]
    if len(pictures) > len(slots):
        takes = f"only the {' and then the '.join(slots)}" if slots else "no picture"
        raise RefusalError(f"{name.capitalize()} takes {takes}, and you attached {len(pictures)}.")
    return dict(zip(slots, pictures, strict=False))


def _split_command(text: str, commands: Mapping[str, type[Command]]) -> tuple[str, str]:
    text = text[_end_of(GREETING, text, 0) :].strip()
    if text.startswith("`"):  # copied from the help, which shows commands as code
        text = text.replace("`", "")
    if not (first := WORD.match(text)):
        return _plain(text.partition(" ")[0]), ""
    name, rest = SYNONYMS.get(first[1].lower(), first[1].lower()), text[first.end() :]
    group = name.partition(" ")[0]
    if not any(command.startswith(f"{group} ") for command in commands):
        return name, rest
    if second := WORD.match(rest):
        return f"{group} {second[1].lower()}", rest[second.end() :]
    return (name, rest) if name in commands else (Help.name, group)


def _read_values(text: str, command: type[Command], options: Sequence[Option]) -> dict[str, str]:
    kinds = {option.name: option.kind for option in options}
    known = [option.name for option in command.options()]
    pieces = list(_pieces(text))
    loose = [piece for piece in pieces if not piece.name]
    is_delimited = any(piece.name == command.free_text for piece in pieces) or [p.is_quoted for p in loose] == [True]
    is_prose = kinds.get(command.free_text or "") is Kind.TEXT and not is_delimited
    pairs: list[tuple[str, str]] = []
    words: list[str] = []
    is_running_on = False
    for piece in pieces:
        # In prose an equals sign is only text, unless what stands before it is an option or a slip for one.
        if piece.name and (not is_prose or difflib.get_close_matches(piece.name, known, n=1, cutoff=0.85)):
            pairs.append((piece.name, piece.value))
            is_running_on = command.free_text is not None and kinds.get(piece.name) in WORDY and not piece.is_quoted
        elif is_running_on and not piece.is_quoted:  # as in artist=Claude Monet
            pairs[-1] = (pairs[-1][0], f"{pairs[-1][1]} {piece.typed}")
        else:
            words.append(piece.typed)
    if words and command.free_text:
        pairs.append((command.free_text, _unquoted(" ".join(words))))
    elif words:
        pairs.extend(_in_order(words, command, [option for option in options if option.name not in dict(pairs)]))
    values: dict[str, str] = {}
    for name, value in pairs:
        if name in values:
            raise RefusalError(f"You gave {name} twice; put quotes around a value that has spaces in it.")
        values[name] = _decoded(name, kinds.get(name), value)
    return values


def _in_order(words: list[str], command: type[Command], options: list[Option]) -> Iterator[tuple[str, str]]:
    """Bare words stand for the required options, as in "morph 7 #12"."""
    wanted = [option.name for option in options if option.required and option.kind is not Kind.PICTURE]
    if len(words) > len(wanted):
        advice = "write each option as name=value" if command.chat_options() else "it takes nothing more"
        raise RefusalError(f"{command.name.capitalize()} cannot use “{_plain(' '.join(words))[:40]}”; {advice}.")
    return zip(wanted, map(_unquoted, words), strict=False)


def _pieces(text: str) -> Iterator[Piece]:
    unclosed: set[re.Pattern[str]] = set()  # searching again for these would take quadratic time
    start = _end_of(SPACE, text, 0)
    while start < len(text):
        name = NAME.match(text, start)
        at = name.end() if name else start
        closer = CLOSERS.get(text[at : at + 1])
        closing = closer.search(text, at + 1) if closer and closer not in unclosed else None
        if closer and not closing:
            unclosed.add(closer)
        end = _end_of(BARE, text, closing.end() if closing else at)
        value = text[at + 1 : closing.start()] if closing else text[at:end].rstrip(",")
        yield Piece(text[start:end], name[1].lower().replace("-", "_") if name else None, value, bool(closing))
        start = _end_of(SPACE, text, end)


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    return match.end() if (match := pattern.match(text, start)) else start


def _unquoted(text: str) -> str:
    """Drop one pair of quotes, or a double quote that was never closed. An apostrophe stays."""
    closed = text.rstrip(",.")
    for family in (DOUBLE_QUOTES, SINGLE_QUOTES):
        if len(closed) > 1 and closed[0] in family and closed[-1] in family:
            return closed[1:-1]
    is_unclosed = text[0] in DOUBLE_QUOTES and not any(quote in text[1:] for quote in DOUBLE_QUOTES)
    return text[1:] if is_unclosed else text


def _decoded(name: str, kind: Kind | None, value: str) -> str:
    if kind not in REFERENCES:
        return _plain(value)
    sign = REFERENCES[kind]
    if not ((match := MARKUP.fullmatch(value)) and match[1].startswith(sign)):
        raise RefusalError(f"Name one {name} by typing {sign} and picking from Slack's list.")
    return match[1][1:]


def _plain(text: str) -> str:
    """The text as its writer saw it."""

    def shown(markup: re.Match[str]) -> str:
        target, label = markup[1], markup[2]
        if target.startswith(("@", "#", "!")):
            return f"{target[0].replace('!', '@')}{(label or target[1:]).lstrip('@')}"
        return label or target

    return unescape(MARKUP.sub(shown, text))
