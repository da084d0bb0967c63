"""How freely an edit may move: by its region, and for some kinds of wish by what they ask."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from atelier_engine.faces.language import (
    AMUSED,
    BUILD,
    EXPRESSION,
    HAPPY,
    HAT,
    MAKEUP,
    MOUTH,
    OLD,
    SAD,
    SHADES,
    SPECTACLES,
    WRINKLES,
    Trait,
    Wish,
)
from atelier_engine.faces.regions import PARSE_BLOCKS, Region

PERSONAL = frozenset(Trait) - {Trait.HAIR_COLOUR, Trait.HAT}
"""The atlas cannot hold a hat off without flattening the hair, so only the optimiser watches for one."""


@dataclass(frozen=True, eq=False)
class Policy:
    costs: Mapping[str, float]
    """The price of each kind of side effect that the atlas measures, where leaving natural faces costs 1."""
    held: frozenset[Trait] = PERSONAL
    """A small region's mask already keeps most traits, and a beard cannot be had with sex held."""
    shrink: float = 0.0
    """How far the rest of the latent falls back to the average face, which the generator draws best.

    The mask hides that change. It lets a face take on what its kind seldom has, such as a woman a beard.
    """
    blocks: tuple[int, int | None] = (0, None)
    """The generator's blocks that may change, as a slice. The first decide shapes, and the last colours."""
    reach: float = 2.7
    """A global direction leads to where the wish shows by this many standard deviations of natural faces."""
    lengths: tuple[float, float] = (4.0, 10.0)
    """The shortest and longest global direction, as the root of its cost."""
    goal: float = 0.12
    """The gain in CLIP's cosine, over the average face, past which a wish counts as granted."""
    boldest: float = 6.5
    """A cap on the goal, in standard deviations of natural faces. Further than this, a wish turns grotesque."""
    likeness: float = 1.0
    """The weight of keeping the rest of CLIP's embedding. It is low where the mask alone keeps the person."""
    firmness: float = 0.3
    """The price of changing a pixel inside the region, where one outside costs 1."""
    loose: Region | None = None
    """The part of the region where `firmness` holds, if not all of it."""
    holds_eyes: bool = False
    """CLIP takes a squint for age."""
    holds_chin: bool = False
    """The channels that turn a mouth down also draw a second one, as slits in the chin."""
    stride: float = 20.0
    """The optimiser's step at a learning rate of 1, in the same units as `lengths`."""
    nudge: float = 0.0
    """The pace at which single style channels leave the atlas. Natural faces seldom scowl or weep."""
    shunned: Trait | None = None
    """A trait that comes with the wish unless the direction leads away from it."""
    is_direct: bool = False
    """Whether the global direction does better than the optimiser, which may take glasses or a hat off again."""
    rivals: tuple[str, ...] = ()
    """A wish is contrasted with whichever of these is most its opposite, as "sad" is with "happy"."""


COAT = Policy({"meaning": 30}, held=frozenset(), blocks=(PARSE_BLOCKS, None), firmness=0.02, likeness=0.5)
POLICIES = {
    Region.PICTURE: Policy({"meaning": 20}, lengths=(0.5, 4.0), firmness=0.1, stride=7),
    Region.BACKGROUND: Policy({"meaning": 50}, held=frozenset({Trait.POSE}), firmness=0.0),
    Region.PERSON: Policy(
        {"meaning": 40, "outline": 50, "outside": 30, "inside": 80, "pixels": 20},
        held=PERSONAL - {Trait.SUNGLASSES},
        lengths=(3, 13),
        goal=0.17,
        firmness=0.05,
        stride=20,
        nudge=7,
        rivals=("young", "old", "male", "female", "slim", "fat", "pale", "tanned"),
    ),
    Region.HAIR: Policy(
        {"meaning": 15, "features": 30, "inside": 30},
        held=frozenset({Trait.POSE, Trait.GLASSES, Trait.SKIN, Trait.BEARD, Trait.HAIR_COLOUR}),
        shrink=0.8,
        lengths=(2, 9),
        goal=0.16,
        boldest=4.2,
        likeness=0.3,
        firmness=0.02,
        stride=12,
        rivals=("straight hair", "curly hair", "long hair", "short hair"),
    ),
    Region.FACE: Policy(
        {"meaning": 200, "outline": 100, "outside": 500, "inside": 100, "pixels": 50},
        goal=0.19,
        firmness=0.2,
        stride=26,
        nudge=6,
        rivals=("happy", "smiling", "calm", "serious", "sad"),
    ),
    Region.EYES: Policy(
        {"meaning": 150, "outline": 50, "features": 100},
        held=PERSONAL - {Trait.SMILE, Trait.BEARD},
        blocks=(0, PARSE_BLOCKS + 1),
        lengths=(3, 7),
        goal=0.09,
        stride=13,
        nudge=3,
    ),
    Region.JAW: Policy(
        {"features": 50, "outline": 50, "inside": 50},
        held=frozenset({Trait.SKIN, Trait.POSE, Trait.SMILE}),
        shrink=0.7,
        reach=2.4,
        lengths=(2, 13),
        goal=0.115,
        likeness=0.5,
        firmness=0.1,
        stride=10,
    ),
    Region.NOSE: Policy(
        {"meaning": 100, "outline": 100},
        held=frozenset({Trait.POSE, Trait.SKIN, Trait.SMILE, Trait.GLASSES, Trait.BEARD}),
        blocks=(0, PARSE_BLOCKS),
        lengths=(4, 9),
        goal=0.08,
        stride=11,
    ),
    Region.MOUTH: Policy(
        {"meaning": 100, "outline": 100, "inside": 100, "outside": 100},
        held=frozenset({Trait.POSE, Trait.SMILE}),
        blocks=(0, PARSE_BLOCKS),
        lengths=(2, 6),
        goal=0.05,
        stride=8,
    ),
    Region.SKIN: replace(COAT, lengths=(2, 4), goal=0.08, boldest=3, stride=5),
    Region.CHEEKS: replace(COAT, lengths=(1, 2.5), goal=0.08, boldest=3, stride=5),
    Region.LIDS: replace(COAT, lengths=(4, 8), goal=0.08, stride=10),
    Region.IRISES: replace(COAT, lengths=(4, 8), goal=0.04, stride=6),
    Region.LIPS: replace(COAT, lengths=(4, 8), stride=10),
}
GLASSES = Policy(
    {"meaning": 30, "outline": 50, "features": 30},
    held=frozenset({Trait.POSE, Trait.SKIN}),
    shrink=0.7,
    reach=2.4,
    lengths=(3, 9),
    goal=0.10,
    likeness=0.3,
    firmness=0.05,
    stride=6,
    shunned=Trait.SUNGLASSES,
    is_direct=True,
)
HATTING = replace(POLICIES[Region.HAIR], reach=4.5, lengths=(5, 11), rivals=(), is_direct=True)
SHADING = replace(GLASSES, reach=2.8, shunned=None)
DYE = Policy(
    {"meaning": 60, "outline": 100},
    held=frozenset({Trait.GLASSES}),
    blocks=(3, None),
    reach=3.3,
    goal=0.13,
    firmness=0.02,
    rivals=("dark hair", "brown hair", "blond hair"),
)
AGEING = replace(POLICIES[Region.PERSON], blocks=(2, None), goal=0.16, holds_eyes=True, nudge=5, rivals=("young",))
SMILING = replace(POLICIES[Region.FACE], blocks=(0, PARSE_BLOCKS), lengths=(3, 9), goal=0.075, stride=12, nudge=0)
"""Natural faces smile as broadly as anyone wants, so going past them gives a caricature."""
LAUGHING = replace(SMILING, goal=0.13, stride=18, nudge=3)
EXPRESSING = replace(POLICIES[Region.FACE], goal=0.21, likeness=0.7, nudge=8)
SULKING = replace(EXPRESSING, holds_chin=True)
MAKING_UP = replace(POLICIES[Region.FACE], blocks=(3, None), goal=0.15, rivals=())
BUILDING = replace(
    POLICIES[Region.PERSON],
    held=PERSONAL | {Trait.HAIR_COLOUR},
    blocks=(0, PARSE_BLOCKS),
    lengths=(3, 8),
    goal=0.11,
    loose=Region.FACE,
    stride=12,
    nudge=0,
)
OPENING = replace(
    POLICIES[Region.FACE], blocks=(0, PARSE_BLOCKS), lengths=(3, 8), goal=0.06, stride=10, nudge=3, rivals=("smiling",)
)
REMOVING = {
    Region.EYES: replace(
        GLASSES, shrink=0, lengths=(0, 9), likeness=1, firmness=0.3, stride=4, shunned=None, is_direct=False
    ),
    Region.JAW: replace(POLICIES[Region.JAW], shrink=0, lengths=(0, 13), likeness=1, firmness=0.3),
}
"""What lies under glasses or a beard must be this person's, and not the average face's."""

KINDS = (
    (Region.FACE, OLD, AGEING),
    (Region.FACE, AMUSED, LAUGHING),
    (Region.FACE, HAPPY, SMILING),
    (Region.FACE, SAD, SULKING),
    (Region.FACE, EXPRESSION, EXPRESSING),
    (Region.FACE, WRINKLES, AGEING),
    (Region.FACE, MAKEUP, MAKING_UP),
    (Region.PERSON, BUILD, BUILDING),
    (Region.JAW, MOUTH, OPENING),
    (Region.EYES, SHADES, SHADING),
    (Region.EYES, SPECTACLES, GLASSES),
    (Region.HAIR, HAT, HATTING),
)
"""The first whose region and words match decides."""


def policy_of(wish: Wish) -> Policy:
    if wish.is_removal:
        return REMOVING.get(wish.region, POLICIES[wish.region])
    usual = DYE if wish.region is Region.HAIR and wish.is_colour else POLICIES[wish.region]
    return next((policy for region, words, policy in KINDS if region is wish.region and wish.mentions(words)), usual)
