"""Sliders: moves across the boundary that CLIP draws between two kinds of face."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.errors import EngineError
from atelier_engine.faces.atlas import Atlas
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.language import Trait
from atelier_engine.faces.library import entry
from atelier_engine.faces.policy import GLASSES, POLICIES, Policy
from atelier_engine.faces.regions import Region
from atelier_engine.faces.render import offset_of, styles_in

MOST = 2.0
LONGEST = 1.3
"""Of the policy's longest global direction."""


@dataclass(frozen=True)
class Scale:
    region: Region
    policy: Policy
    free: frozenset[Trait]
    down: float = 2.0
    up: float = 2.0
    """How far -2 and 2 move the average face, in standard deviations of natural faces."""
    pull: float = 0.5
    """A face that starts further from where it is sent goes further, by this share of the difference."""
    curve: float = 1.0
    """The power of the amount. It is above 1 where most of the change would come in the first half."""
    manliness: float = 0.0
    """Added on the way up: the generator draws a beard only on a man's jaw."""


SCALES = {
    "age": (Trait.AGE, Scale(Region.PERSON, POLICIES[Region.PERSON], frozenset({Trait.AGE}), down=1.8, up=3.0)),
    "smile": (Trait.SMILE, Scale(Region.FACE, POLICIES[Region.FACE], frozenset({Trait.SMILE}), down=2.8)),
    "gender": (
        Trait.SEX,
        Scale(Region.PERSON, POLICIES[Region.PERSON], frozenset({Trait.SEX, Trait.BEARD}), 2.0, 1.8, curve=1.35),
    ),
    "glasses": (
        Trait.GLASSES,
        Scale(Region.EYES, GLASSES, frozenset({Trait.GLASSES}), down=0.5, up=2.2, pull=0.8, curve=0.8),
    ),
    "beard": (
        Trait.BEARD,
        Scale(
            Region.JAW,
            POLICIES[Region.JAW],
            frozenset({Trait.BEARD}),
            down=1.8,
            up=3.0,
            pull=1,
            curve=0.85,
            manliness=0.6,
        ),
    ),
    "turn": (Trait.POSE, Scale(Region.PICTURE, POLICIES[Region.PICTURE], frozenset({Trait.POSE}), 1.4, 1.4, pull=0)),
}


@dataclass(frozen=True)
class Slider:
    gauge: Tensor
    """[D]: the boundary's unit normal."""
    scale: Scale

    @classmethod
    def named(cls, kit: Kit, name: str) -> Slider:
        """One of the six, or a direction that was trained later."""
        if name in SCALES:
            trait, scale = SCALES[name]
            return cls(kit.atlas.trait(trait)[0], scale)
        saved = kit.library.load(entry("directions", name))
        if saved is None:
            raise EngineError(f"No direction is called “{name}”; `atelier train direction` learns one.")
        region, free = Region(int(saved["region"])), frozenset(Trait(int(trait)) for trait in saved["free"])
        return cls(saved["gauge"], Scale(region, POLICIES[region], free, down=3.0, up=3.0))

    def offset(self, atlas: Atlas, amount: float, face: Tensor) -> Tensor:
        """What to add to the face."""
        scale, gauge = self.scale, math.copysign(1, amount) * self.gauge
        if amount > 0:
            gauge = F.normalize(gauge + scale.manliness * atlas.trait(Trait.SEX)[0], dim=0)
        space, position = atlas.space(scale.policy, scale.free), atlas.locate(styles_in(face, scale.region))
        retreat = space.retreat(position, scale.policy.shrink * (amount > 0))
        usual = scale.up if amount > 0 else scale.down
        gain = (usual - scale.pull * position @ gauge).clamp_min(usual / 3) - retreat @ gauge
        whole = retreat + space.advance(gauge, gain, (0, LONGEST * scale.policy.lengths[1]))
        move = (abs(amount) / MOST) ** scale.curve * whole
        return offset_of(atlas.styles_of(move, scale.policy), scale.region).to(face.device)


def direction_file(gauge: Tensor, region: Region, free: frozenset[Trait]) -> dict[str, Tensor]:
    return {"gauge": gauge, "region": torch.tensor(int(region)), "free": torch.tensor(sorted(free))}
