"""One face's edit, as a result's state keeps it."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from atelier_engine.faces.regions import Region
from atelier_engine.faces.render import edited_regions
from atelier_engine.photos.maps import Pixels
from atelier_engine.photos.muscles import FLOW_SIDE
from atelier_engine.run import State


@dataclass(frozen=True)
class Path:
    before: Tensor
    """An offset from the look-alike."""
    steps: Tensor
    """The offsets of any saved steps, and then of the finished edit."""
    pull_before: Pixels
    pull_after: Pixels
    """The muscles' flow over the face's square."""
    has_own_beard: bool = False

    @classmethod
    def begin(cls, face: Tensor) -> "Path":
        unchanged, still = torch.zeros_like(face), np.zeros((FLOW_SIDE, FLOW_SIDE, 2), np.float32)
        return cls(unchanged, unchanged[None], still, still)

    @classmethod
    def of(cls, state: State) -> "Path":
        before, after = state["pulls"].numpy()
        return cls(state["offsets"][0], state["offsets"][1:], before, after, bool(state["beard"]))

    @property
    def state(self) -> State:
        pulls = torch.from_numpy(np.stack([self.pull_before, self.pull_after]))
        return {
            "offsets": torch.cat([self.before[None], self.steps]),
            "pulls": pulls,
            "beard": torch.tensor(self.has_own_beard),
        }

    @property
    def after(self) -> Tensor:
        return self.steps[-1]

    def resumed(self) -> "Path":
        """An edit that begins where this one ends, and has yet to change anything."""
        return replace(self, before=self.after, steps=self.after[None], pull_before=self.pull_after)

    def ends(self, lookalike: Tensor) -> dict[str, Tensor]:
        """As in the state of a generated face."""
        return {"before": lookalike + self.before, "after": lookalike + self.after}


def regions_of(offset: Tensor) -> frozenset[Region]:
    return frozenset(edited_regions(offset) + [Region.PICTURE] * bool(offset[Region.PICTURE].any()))
