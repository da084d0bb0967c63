"""Reads a prompt as people write it. CLIP ignores "no", and blurs two requests into one, so both are handled here."""

import re
import unicodedata
from dataclasses import dataclass
from enum import IntEnum

from atelier_engine.faces.regions import Region


class Trait(IntEnum):
    """What an edit leaves alone unless its words ask for it."""

    SEX = 0
    AGE = 1
    SKIN = 2
    POSE = 3
    SMILE = 4
    GLASSES = 5
    SUNGLASSES = 6
    BEARD = 7
    HAIR_COLOUR = 8


@dataclass(frozen=True)
class Wish:
    """One requested change."""

    words: str
    """Bare of filler: "really sad", "blond hair"."""
    is_removal: bool
    region: Region
    free: frozenset[Trait]

    @property
    def degree(self) -> float:
        """How far to go. CLIP's idea of a plain smile is a laugh, and of pale skin a mime."""
        return 0.55 if MILD.search(self.words) and not self.is_removal else 1.0

    @property
    def for_clip(self) -> str:
        words = self.words
        for vague, clear in CLEARER.items():
            words = vague.sub(clear, words)
        return words

    @property
    def is_colour(self) -> bool:
        """Whether it asks for a colour and nothing else."""
        return COLOUR.search(self.words) is not None and not DYEING.sub("", COLOUR.sub("", self.words)).strip(" -")

    def mentions(self, words: re.Pattern[str]) -> bool:
        return words.search(self.words) is not None

    def __str__(self) -> str:
        return f"no {self.words}" if self.is_removal else self.words


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})(?:e?s|ed|ing|e?r|est|y|ness)?\b")


AGE = _any_of(
    r"old elder(?:ly)? aged? aging ancient senior young youth(?:ful)? teen(?:age)? child(?:ish)? kid baby wrinkl\w+ "
    r"grand(?:ma|pa|mother|father) granny boy girl"
)
PLAIN_OLD = r"(?<!year\s)(?<!years\s)(?<!-)(?:old(?:er)?|aged)(?!-)"
"""Not as in "20 years old", "middle-aged" or "old-fashioned"."""
OLD = _any_of(rf"{PLAIN_OLD} elder(?:ly)? ancient senior grand(?:ma|pa|mother|father) granny")
SEX = _any_of(r"man men woman women male female masculine feminine manly boy girl lady guy gender androgynous")
SKIN = _any_of(
    r"skin(?:ned)? pale tan(?:ned)? sunburn\w* complexion albino asian african european indian caucasian latin[oa] "
    r"zombie vampire ghost alien goblin orc demon clown statue"
)
POSE = _any_of(r"turn(?=\w*\s(?:\w+\s){0,2}(?:left|right|away)) profile sideways left right tilt")
EXPRESSION = _any_of(
    r"smil\w+ grin\w* laugh smirk happ\w+ joy(?:ful)? cheerful glad excited sad(?:der)? unhappy cry tear(?:ful)? "
    r"depressed miserable upset frown scowl angr\w+ anger mad furious rage annoyed grumpy surprised? shock amazed "
    r"astonished scared? afraid fright\w* fear(?:ful)? terrified worried anxious disgust serious stern calm neutral "
    r"bored tired sleepy confused smug evil scream shout yawn pout expression"
)
HAPPY = _any_of(r"smil\w+ grin\w* happ\w+ joy(?:ful)? cheerful glad")
BEARD = _any_of(r"beard mo?ustache goatee stubble (?:un)?shaven facial\shair whisker")
GLASSES = _any_of(r"\w*glasses spectacles specs shades goggles")
COLOUR = _any_of(
    r"blonde? brunette redhead ginger auburn chestnut platinum gold(?:en)? silver gr[ae]y(?:ish)? white black brown "
    r"red(?:dish)? orange yellow green teal turquoise blue purple violet lilac lavender pink magenta rainbow dark light"
)
DYEING = _any_of(r"hair dyed? colou?r and bright vivid neon pastel deep jet very really slight(?:ly)? bit little")

# The first match decides, so "facial hair" is the jaw's and "hairy eyebrows" the eyes'.
REGION_WORDS = (
    (Region.BACKGROUND, _any_of(r"background backdrop")),
    (Region.JAW, BEARD),
    (Region.JAW, _any_of(r"chin jaw(?:line)?")),
    (Region.EYES, GLASSES),
    (Region.EYES, _any_of(r"eye eyed (?:eye)?brow (?:eye)?lash eyeliner eyeshadow mascara wink squint unibrow")),
    (
        Region.HAIR,
        _any_of(
            r"hair\w* bald blonde? brunette redhead ginger bang fringe curl afro mohawk bob bowl\s?cut buzz\s?cut "
            r"pixie\scut ponytail braid dreadlock mullet perm wig shaved\shead hat cap"
        ),
    ),
    (Region.FACE, EXPRESSION),
    (Region.NOSE, _any_of(r"nose nostril")),
    (Region.MOUTH, _any_of(r"lip lipstick mouth teeth tongue")),
    (Region.FACE, _any_of(r"make-?\s?up freckle cheek(?:bone)? blush dimple acne scar wrinkle")),
    (Region.FACE, OLD),
    *((Region.PERSON, words) for words in (AGE, SEX, SKIN, _any_of(r"fat chubby thin slim skinny"))),
    (Region.PICTURE, POSE),
    (Region.PICTURE, _any_of(r"painting drawing sketch cartoon anime style lighting sepia monochrome")),
)
TRAIT_WORDS = {
    Trait.SEX: SEX,
    Trait.AGE: AGE,
    Trait.SKIN: SKIN,
    Trait.POSE: POSE,
    Trait.SMILE: re.compile(rf"{EXPRESSION.pattern}|mouth|teeth"),
    Trait.BEARD: re.compile(f"{BEARD.pattern}|{SEX.pattern}"),
    Trait.GLASSES: GLASSES,
    Trait.HAIR_COLOUR: re.compile(rf"{COLOUR.pattern}|bald|shaved|\b(?:hat|cap|wig)\b"),
    Trait.SUNGLASSES: _any_of(r"sun\s?glasses shades (?:dark|tinted)\sglasses goggles"),
}

JOINTS = re.compile(r"\s*(?:[,;+&.!]|(?<!-)\b(?:and|but|plus|with)\b|\b(?=without\b|wearing\b))\s*")
REMOVAL = _any_of(r"no not without less remove lose stop shave(?!d) t(?:ake|aking)(?=.*\boff\b) rid don't never")
FILLER = re.compile(
    r"\b(?:please|can you|make(?![- ]?up)|give|add|put|get|let|turn(?=.*\binto\b)|into|photo|picture|portrait|of|off|"
    r"on|a|an|the|some|any|this|he|she|him|her|his|they|them|their|it|me|my|who|is|be|has|have|looks?|like|wear(?:ing|s)?|"
    r"with|more|face|person|someone)(?:'s)?\b"
)
MILD = re.compile(
    r"\b(?:slight(?:ly)?|subtle|faint|gentle|bit|little)\b|^(?:smil(?:e|ing)|(?:paler?|tan(?:ned)?)(?: skin)?)$"
)
EMPHASIS = re.compile(r"\b(?:really|very|so|extremely|super) ")
CLEARER = {
    re.compile(rf"\b{PLAIN_OLD}\b"): "elderly wrinkled",
    re.compile(r"(?<!sun )(?<!dark )(?<!tinted )\b(?:glasses|specs)\b"): "clear eyeglasses",
    re.compile(r"\bsurprised?\b"): "surprised shocked gasping",
}
"""CLIP takes "old" for a faded photograph, "glasses" for sunglasses, and "surprised" for a wide-eyed grin."""
OPPOSITES = {"hair": "bald"}
"""What CLIP has a word for the lack of."""


def read_prompt(prompt: str) -> list[Wish]:
    """Split where each side names a feature: "blond hair and a smile" is two wishes, "red and blue hair" one."""
    text = unicodedata.normalize("NFKC", prompt).lower().replace("’", "'")
    clauses: list[str] = []
    pending: list[str] = []
    for piece in filter(_bare, JOINTS.split(text)):
        pending.append(piece)
        if _region_of(piece) is not None:
            clauses.append(" and ".join(pending))
            pending = []
    if pending:
        clauses.append(" and ".join(pending))
    wishes = list(dict.fromkeys(_to_wish(clause) for clause in clauses))
    ages = any(wish.mentions(OLD) and not wish.is_removal and wish.degree == 1 for wish in wishes)
    if ages and not any(wish.region is Region.HAIR for wish in wishes):  # or only the skin would age
        wishes.append(_to_wish("grey hair"))
    return wishes


def _to_wish(clause: str) -> Wish:
    words, is_removal = _bare(clause), REMOVAL.search(clause) is not None
    if is_removal and words in OPPOSITES:
        clause, words, is_removal = OPPOSITES[words], OPPOSITES[words], False
    region = _region_of(clause)
    free = {trait for trait, pattern in TRAIT_WORDS.items() if pattern.search(clause)}
    if region is None:  # a name or a creature may well bring its own expression, glasses and beard
        free |= {Trait.SMILE, Trait.GLASSES, Trait.SUNGLASSES, Trait.BEARD}
    return Wish(words, is_removal, Region.PERSON if region is None else region, frozenset(free))


def _region_of(clause: str) -> Region | None:
    return next((region for region, words in REGION_WORDS if words.search(clause)), None)


def _bare(clause: str) -> str:
    return " ".join(FILLER.sub(" ", REMOVAL.sub(" ", clause)).split()).strip("\"'?“” ")
