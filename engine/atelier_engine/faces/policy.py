"""How freely an edit may move in each region."""

from collections.abc import Mapping
from dataclasses import dataclass

from atelier_engine.faces.language import Trait
from atelier_engine.faces.regions import Region


@dataclass(frozen=True)
class Policy:
    costs: Mapping[str, float]
    """The price of each kind of side effect that the atlas measures, where leaving natural faces costs 1."""
    held: frozenset[Trait] = frozenset(Trait)
    """A small region's mask already keeps most traits, and a beard cannot be had with sex held."""
    lengths: tuple[float, float] = (4.0, 10.0)
    """The shortest and longest global direction, as the root of its cost."""
    goal: float = 0.12
    """The gain in CLIP's cosine, over the average face, past which a wish counts as granted."""
    firmness: float = 0.3
    """The price of changing a pixel inside the region, where one outside costs 1."""
    stride: float = 20.0
    """The optimiser's step at a learning rate of 1, in the same units as `lengths`."""
    nudge: float = 0.0
    """The pace at which single style channels leave the atlas. Natural faces seldom scowl or weep."""
    rivals: tuple[str, ...] = ()
    """A wish is contrasted with whichever of these is most its opposite, as "sad" is with "happy"."""


POLICIES = {
    Region.PICTURE: Policy({"meaning": 20}, lengths=(0.5, 4.0), firmness=0.1, stride=7),
    Region.BACKGROUND: Policy({"meaning": 50}, held=frozenset({Trait.POSE}), firmness=0.0),
    Region.PERSON: Policy(
        {"meaning": 100, "outline": 100, "outside": 100, "inside": 200},
        lengths=(4, 13),
        goal=0.17,
        firmness=0.05,
        stride=28,
        nudge=7,
        rivals=("young", "old", "male", "female", "slim", "fat", "pale", "tanned"),
    ),
    Region.HAIR: Policy(
        {"meaning": 150, "outline": 50, "features": 100, "outside": 50},
        held=frozenset({Trait.POSE, Trait.GLASSES}),
        goal=0.13,
        firmness=0.05,
        rivals=("dark hair", "brown hair", "blond hair", "straight hair", "curly hair", "long hair", "short hair"),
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
        held=frozenset(Trait) - {Trait.SMILE, Trait.BEARD},
        lengths=(4, 8),
        goal=0.11,
        stride=15,
        nudge=3,
    ),
    Region.JAW: Policy(
        {"meaning": 100, "outline": 100, "inside": 300, "outside": 300},
        held=frozenset({Trait.SKIN, Trait.POSE, Trait.SMILE}),
        lengths=(5, 13),
        goal=0.115,
    ),
    Region.MOUTH: Policy(
        {"meaning": 100, "outline": 100, "inside": 600, "outside": 300},
        held=frozenset({Trait.POSE, Trait.SMILE}),
        lengths=(5, 13),
        firmness=1.0,
    ),
}
