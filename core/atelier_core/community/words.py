"""Finding blocked words, whatever their case, spacing, accents or look-alike letters."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

from atelier_core.community import offensive

LOOK_ALIKES = str.maketrans("013457@$аеорсухіѕкмтαειορυøłđı", "oieastasaeopcyxiskmtaeiopuoldi")


def is_offensive(text: str, *, allow_nudes: bool = False) -> bool:
    readings = [offensive.INNOCENT.sub(" | ", reading) for reading in _readings(text)]
    whole_words = offensive.WORDS + (() if allow_nudes else offensive.NUDITY)
    patterns = [_whole_words(whole_words), offensive.FRAGMENTS]
    return any(pattern.search(reading) for pattern in patterns for reading in readings)


def holds_any(text: str, terms: Iterable[str]) -> bool:
    return any(_whole_words((term,)).search(reading) for term in terms for reading in _readings(text))


def _readings(text: str) -> set[str]:
    """The text as plain words with single spaces: as written, and with look-alikes read as letters."""
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    bare = "".join(letter for letter in folded if unicodedata.category(letter) not in ("Mn", "Me", "Cf"))
    disguised = re.sub(r"(?<=\w)!(?=\w)", "i", bare).translate(LOOK_ALIKES)
    return {_spaced(bare), _spaced(disguised), _spaced(re.sub(r"\d", " ", bare))}


def _spaced(text: str) -> str:
    # An emoji, or a character of a script that is written without spaces, counts as a word.
    wide = "".join(f" {c} " if _stands_alone(c) else c if c.isalnum() else " " for c in text)
    return " ".join(wide.split())


def _stands_alone(character: str) -> bool:
    return unicodedata.east_asian_width(character) == "W" and unicodedata.category(character) in ("Lo", "So")


@lru_cache(maxsize=2048)
def _whole_words(terms: tuple[str, ...]) -> re.Pattern[str]:
    """Matches a term from the start of one word to the end of another, so that "Essex" and "grape" pass."""
    spellings = {"".join(max(_readings(term), key=_alphanumerics).split()) for term in terms} - {""}
    return re.compile(rf"(?<!\S)(?:{'|'.join(map(_stretched, spellings)) or '(?!)'})(?:e?s)?(?!\S)")


def _alphanumerics(reading: str) -> tuple[int, int]:
    return sum(map(str.isalnum, reading)), sum(map(str.isdigit, reading))


def _stretched(term: str) -> str:
    """Any letter may be followed by a space or drawn out, but not just doubled: that makes words like "rapped"."""
    runs = [(re.escape(letter), len(list(run))) for letter, run in groupby(term)]
    *body, (last, count) = runs
    letters = "".join(f"(?>(?:{letter} ?){{3,}}|(?:{letter} ?){{{n}}})" for letter, n in body)
    return f"{letters}{last}(?: ?{last}){{{count - 1}}}{last}*+"
