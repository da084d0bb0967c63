"""One face's edit, as a result's state keeps it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from atelier_engine.faces.regions import Region
from atelier_engine.faces.render import edited_regions, stripped
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.gasp import Gasp
from atelier_engine.photos.grooming import Grooming
from atelier_engine.photos.maps import Pixels, mix
from atelier_engine.photos.muscles import FLOW_SIDE
from atelier_engine.photos.parts import Kept
from atelier_engine.photos.patch import Patch, moving
from atelier_engine.run import State


class Stage(NamedTuple):
    """How a face differs from its look-alike."""

    offset: Tensor
    grooming: Grooming
    pull: Pixels
    """The muscles' flow over the face's square."""
    gasp: Gasp
    kept: Kept

    @property
    def is_drawn(self) -> bool:
        """Whether there is more to it than the pull and the gasp."""
        return bool(self.offset.any() or self.grooming.curl or self.grooming.growth.any())

    @property
    def wears_lipstick(self) -> bool:
        return bool(self.offset[Region.LIPS].any())

    @property
    def keeps_eye_colour(self) -> bool:
        """Whether the eyes are redrawn, with no wish for their colour."""
        return bool(self.offset[[Region.FACE, Region.EYES]].any() and not self.offset[Region.IRISES].any())

    @property
    def bare(self) -> Tensor:
        """Without what is laid on the real face afterwards."""
        return stripped(self.offset, Region.LIPS) if self.wears_lipstick else self.offset


@dataclass(frozen=True)
class Path:
    before: Stage
    after: Stage
    steps: tuple[Tensor, ...] = ()
    """The offsets of any saved steps."""

    @classmethod
    def begin(cls, face: Tensor) -> Path:
        still = np.zeros((FLOW_SIDE, FLOW_SIDE, 2), np.float32)
        unchanged = Stage(torch.zeros_like(face), Grooming(), still, Gasp(), Kept.ALL)
        return cls(unchanged, unchanged)

    @classmethod
    def of(cls, state: State) -> Path:
        groomings, pulls = map(Grooming.of, state["groomings"].numpy()), state["pulls"].numpy()
        gasps, kept = map(Gasp.of, state["gasps"].numpy()), map(Kept, state["kept"].tolist())
        before, after = map(Stage, state["offsets"], groomings, pulls, gasps, kept, strict=True)
        return cls(before, after, tuple(state.get("steps", ())))

    @property
    def state(self) -> State:
        state = {
            "offsets": torch.stack([self.before.offset, self.after.offset]),
            "groomings": torch.from_numpy(np.stack([self.before.grooming.numbers, self.after.grooming.numbers])),
            "gasps": torch.from_numpy(np.stack([self.before.gasp.numbers, self.after.gasp.numbers])),
            "kept": torch.tensor([self.before.kept, self.after.kept]),
            "pulls": torch.from_numpy(np.stack([self.before.pull, self.after.pull])),
        }
        return state | ({"steps": torch.stack(self.steps)} if self.steps else {})

    def pulled(self, frame: Frame, done: float = 1) -> list[Patch]:
        """What the muscles do to the edited photo, so far along the way."""
        gasp, pull = self.before.gasp.towards(self.after.gasp, done), mix(self.before.pull, self.after.pull, done)
        return [*gasp.patches(frame), moving(frame, pull)]

    def resumed(self) -> Path:
        """An edit that begins where this one ends, and has yet to change anything."""
        return Path(self.after, self.after)

    def taking(self, changes: Sequence[Tensor], grooming: Grooming, kept: Kept) -> Path:
        """`changes` lead from the face as it was, to any saved steps and then to the finished edit."""
        *steps, last = (self.before.offset + change for change in changes)
        after = self.before._replace(offset=last, grooming=grooming, kept=self.before.kept & kept)
        return Path(self.before, after, tuple(steps))


def regions_of(offset: Tensor) -> frozenset[Region]:
    return frozenset(edited_regions(offset) + [Region.PICTURE] * bool(offset[Region.PICTURE].any()))
