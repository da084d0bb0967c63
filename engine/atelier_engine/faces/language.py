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
    HAT = 9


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


def any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})(?:e?s|ed|ing|e?r|est|y|ness)?\b")


AGE = any_of(
    r"old elder(?:ly)? aged? aging ancient senior young youth(?:ful)? teen(?:age)? child(?:ish)? kid baby wrinkl\w+ "
    r"grand(?:ma|pa|mother|father) granny boy girl"
)
PLAIN_OLD = r"(?<!year\s)(?<!years\s)(?<!-)(?:old(?:er)?|aged)(?!-)"
"""Not as in "20 years old", "middle-aged" or "old-fashioned"."""
OLD = any_of(rf"{PLAIN_OLD} elder(?:ly)? ancient senior grand(?:ma|pa|mother|father) granny")
SEX = any_of(r"man men woman women male female masculine feminine manly boy girl lady guy gender androgynous")
COMPLEXION = any_of(r"skin(?:ned)? pale tan(?:ned)? sunburn\w* complexion")
BEINGS = any_of(
    r"albino asian african european indian caucasian latin[oa] zombie vampire ghost alien goblin orc demon clown statue"
)
SKIN = re.compile(f"{COMPLEXION.pattern}|{BEINGS.pattern}")
TONE = r"(?:dark|light|fair|brown|black|white|olive)(?:er)?"
BUILD = any_of(r"fat(?:ter)? chubby plump thin(?:ner)? slim(?:mer)? skinny")
MOUTH = any_of(r"mouth tongue")
WRINKLES = any_of(r"wrinkl\w+")
MAKEUP = any_of(r"make-?\s?up")
HAT = any_of(r"hat cap beanie beret hood helmet crown turban headband bandana headscarf")
POSE = any_of(r"turn(?=\w*\s(?:\w+\s){0,2}(?:left|right|away)) profile sideways left right tilt")
HAPPY = any_of(r"smil\w+ grin\w* happ\w+ joy(?:ful)? cheerful glad")
AMUSED = any_of(r"laugh\w* smirk smug giggl\w+ chuckl\w+ excited delight(?:ful)? amused ecstatic")
SAD = any_of(r"sad(?:der|dest)? unhappy cry tear(?:ful)? depressed miserable upset")
EXPRESSION = any_of(
    rf"{HAPPY.pattern} {AMUSED.pattern} {SAD.pattern} "
    r"frown scowl angr\w+ anger mad furious rage annoyed grumpy surprised? shock amazed "
    r"astonished scared? afraid fright\w* fear(?:ful)? terrified worried anxious disgust serious stern calm neutral "
    r"bored tired sleepy confused evil scream shout yawn pout expression"
)
BEARD = any_of(r"beard mo?ustache goatee stubble (?:un)?shaven facial\shair whisker")
SHADES = any_of(r"sun\s?glasses shades (?:dark|tinted)\sglasses goggles")
SPECTACLES = any_of(r"\w*glasses spectacles specs shades goggles")
COLOUR = any_of(
    r"blonde? brunette redhead ginger auburn chestnut platinum gold(?:en)? silver gr[ae]y(?:ish)? white black brown "
    r"red(?:dish)? orange yellow green teal turquoise blue purple violet lilac lavender pink magenta rainbow "
    r"dark light hazel amber crimson"
)
RED = any_of(r"red(?:dish)? crimson")
DYEING = any_of(r"hair dyed? colou?r and bright vivid neon pastel deep jet very really slight(?:ly)? bit little")


def coloured(feature: str) -> re.Pattern[str]:
    """As in "blue eyes", "blue-eyed" and "make her eyes bright blue"."""
    return re.compile(rf"{COLOUR.pattern}[- ](?:{feature})\b|\b(?:{feature}) (?:\w+ ){{,2}}{COLOUR.pattern}( please)?$")


# The first match decides, so "facial hair" is the jaw's and "hairy eyebrows" the eyes'.
REGION_WORDS = (
    (Region.BACKGROUND, any_of(r"background backdrop")),
    (Region.JAW, BEARD),
    (Region.JAW, any_of(r"chin jaw(?:line)?")),
    (Region.EYES, SPECTACLES),
    (Region.LIDS, any_of(r"eye\s?liner eye\s?shadow mascara smoke?y\seye eye\smake-?\s?up")),
    (Region.IRISES, coloured(r"eye[sd]|eye colou?r|iris(?:es)?")),
    (Region.LIPS, re.compile(rf"lipstick|lip\s?gloss|{coloured('lips?').pattern}")),
    (Region.EYES, any_of(r"eye eyed (?:eye)?brow (?:eye)?lash wink squint unibrow")),
    (
        Region.HAIR,
        any_of(
            r"hair\w* bald blonde? brunette redhead ginger bang fringe curl ringlet afro mohawk bob bowl\s?cut "
            r"buzz\s?cut pixie\scut ponytail braid dreadlock mullet perm wig shaved\shead"
        ),
    ),
    (Region.HAIR, HAT),
    (Region.FACE, EXPRESSION),
    (Region.NOSE, any_of(r"nose nostril")),
    (Region.JAW, MOUTH),
    (Region.MOUTH, any_of(r"lip teeth")),
    (Region.CHEEKS, re.compile(rf"blush|rosy|flushed|{coloured('cheeks?').pattern}")),
    (Region.FACE, MAKEUP),
    (Region.FACE, any_of(r"cheek(?:bone)? dimple acne scar")),
    (Region.FACE, WRINKLES),
    (Region.FACE, OLD),
    (Region.PERSON, any_of(rf"{TONE}[-\s](?:skin(?:ned)?|complexion) skin\s(?:\w+\s)?{TONE}")),  # not paint
    *((Region.PERSON, words) for words in (AGE, SEX, BEINGS, BUILD)),
    (Region.SKIN, COMPLEXION),
    (Region.SKIN, any_of(r"freckled?")),
    (Region.PICTURE, POSE),
    (Region.PICTURE, any_of(r"painting drawing sketch cartoon anime style lighting sepia monochrome")),
)
TRAIT_WORDS = {
    Trait.SEX: SEX,
    Trait.AGE: AGE,
    Trait.SKIN: SKIN,
    Trait.POSE: POSE,
    Trait.SMILE: re.compile(rf"{EXPRESSION.pattern}|mouth|teeth"),
    Trait.BEARD: re.compile(f"{BEARD.pattern}|{SEX.pattern}"),
    Trait.GLASSES: SPECTACLES,
    Trait.HAIR_COLOUR: re.compile(rf"{COLOUR.pattern}|{HAT.pattern}|bald|shaved|\bwig\b"),
    Trait.HAT: HAT,
    Trait.SUNGLASSES: SHADES,
}

JOINTS = re.compile(
    r"\s*(?:[,;+&.!]|(?<!-)\b(?:and|but|plus|with)\b|\b(?=without\b|wearing\b))\s*"
    # As in "blond hair blue eyes" and "a blue-eyed blonde".
    rf"|(?<=hair|eyes|lips|skin)\s(?={COLOUR.pattern}\s(?:hair|eyes|lips|skin))|(?:(?<=eyed)|(?<=haired)|(?<=skinned))\s"
)
REMOVAL = any_of(r"no not without less remove lose stop shave(?!d) t(?:ake|aking)(?=.*\boff\b) rid don't never")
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
    re.compile(r"\b(?:open mouth|mouth open)\b"): "gasping open mouth",
    re.compile(r"\bshades\b"): "sunglasses",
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
        free |= {Trait.SMILE, Trait.GLASSES, Trait.SUNGLASSES, Trait.BEARD, Trait.HAT}
    return Wish(words, is_removal, Region.PERSON if region is None else region, frozenset(free))


def _region_of(clause: str) -> Region | None:
    return next((region for region, words in REGION_WORDS if words.search(clause)), None)


def _bare(clause: str) -> str:
    return " ".join(FILLER.sub(" ", REMOVAL.sub(" ", clause)).split()).strip("\"'?“” ")
