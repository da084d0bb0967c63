"""Finding blocked words, whatever their case, spacing, accents or look-alike letters."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from itertools import groupby

from atelier_core.community import offensive

# Greek and Cyrillic capitals look like other Latin letters than their lower case does, so they go first.
CAPITALS = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧВНМТ", "ABEZHIKMNOPTYXBHMT")
LOOK_ALIKES = str.maketrans(
    "03457@$аеорсухіѕкαειορυøłđıᴀʙᴄᴅᴇɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ", "oeastasaeopcyxiskaeiopuoldiabcdeghijklmnoprstuvwyz"
)
ALSO_WRITTEN = {"i": "[i1]", "l": "[l1]"}
VOWELS = ("a", "e", "[i1]", "u")  # a doubled o makes too many ordinary words


def offensive_word(text: str, *, allow_nudes: bool = False) -> str | None:
    patterns = [_whole_words(offensive.WORDS + (() if allow_nudes else offensive.NUDITY)), offensive.FRAGMENTS]
    readings = [offensive.INNOCENT.sub(" | ", reading) for reading in _readings(text)]
    return next((found[0] for each in patterns for reading in readings if (found := each.search(reading))), None)


def blocked_word(text: str, terms: Collection[str]) -> str | None:
    pattern = _whole_words(tuple(sorted(terms)))
    return next((found[0] for reading in _readings(text) if (found := pattern.search(reading))), None)


def _readings(text: str) -> list[str]:
    """The text as plain words with single spaces: first as written, and then with each disguise undone."""
    letters = unicodedata.normalize("NFKD", text)
    written, latin = (_bare(each.casefold()) for each in (letters, letters.translate(CAPITALS)))
    latin = latin.translate(LOOK_ALIKES)
    undisguised = [re.sub(r"1|(?<=\w)!(?=\w)", letter, latin) for letter in "i1"]
    starred = [re.sub(r"(?<=\w)\*(?=\w)", vowel, latin) for vowel in "aeiou" if "*" in latin]
    spellings = dict.fromkeys([written, re.sub(r"\d", " ", written), *undisguised, *starred])
    return [_spaced(spelling) for spelling in spellings]


def _bare(text: str) -> str:
    # "She's" must not leave an s to begin the next word.
    text = re.sub(r"(?<=\w)['’](?=(?:s|t|re)\b)", "", unicodedata.normalize("NFKD", text).replace("who're", "who are"))
    return "".join(letter for letter in text if unicodedata.category(letter) not in ("Mn", "Me", "Cf"))


def _spaced(text: str) -> str:
    # An emoji, or a character of a script that is written without spaces, counts as a word.
    wide = "".join(f" {c} " if _stands_alone(c) else c if c.isalnum() else " " for c in text)
    return " ".join(wide.split())


def _stands_alone(character: str) -> bool:
    return unicodedata.east_asian_width(character) == "W" and unicodedata.category(character) in ("Lo", "So")


@lru_cache(maxsize=256)
def _whole_words(terms: tuple[str, ...]) -> re.Pattern[str]:
    """Matches a term from the start of one word to the end of another, so that "Essex" and "grape" pass."""
    spellings = {"".join(_readings(term)[0].split()) for term in terms} - {""}
    spellings |= set(map(_plural, spellings))
    return re.compile(rf"(?<!\S)(?:{'|'.join(map(_stretched, sorted(spellings))) or '(?!)'})(?!\S)")


def _plural(word: str) -> str:
    if word.endswith(("s", "x", "ch", "sh")):
        return f"{word}es"
    return re.sub(r"(?<![aeiou])y$", "ie", word) + "s"


def _stretched(term: str) -> str:
    """Any letter may be followed by a space or drawn out, but a consonant not just doubled, as in "rapped"."""
    *body, (last, count) = [
        (ALSO_WRITTEN.get(letter, re.escape(letter)), len(list(run))) for letter, run in groupby(term)
    ]
    letters = "".join(
        f"(?:{letter} ?){{{n},}}+" if letter in VOWELS else f"(?>(?:{letter} ?){{3,}}|(?:{letter} ?){{{n}}})"
        for letter, n in body
    )
    return f"{letters}{last}(?: ?{last}){{{count - 1}}}{last}*+"
