"""What is worked out once for a photo and reused by its later edits: its faces, and a look-alike of each."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from atelier_engine.faces.render import plain_face
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.trace import Tracing
from atelier_engine.run import State


class Lookalike(NamedTuple):
    frame: Frame
    face: Tensor


class Inversion:
    """Faces are counted from the left, from 0. Each is fitted when it is first edited."""

    def __init__(self, state: State) -> None:
        self.state = dict(state)

    @classmethod
    def begin(cls, photo: Image.Image, frames: Sequence[Frame]) -> Inversion:
        return cls({"size": torch.tensor(photo.size), "frames": torch.stack([_pack(frame) for frame in frames])})

    def suits(self, photo: Image.Image) -> bool:
        return "size" in self.state and tuple(self.state["size"].tolist()) == photo.size

    @property
    def frames(self) -> list[Frame]:
        """As they were found, so that the largest face stays the largest."""
        return [_unpack(row) for row in self.state["frames"]]

    def has_lookalike(self, index: int) -> bool:
        return f"{index}.styles" in self.state

    def add_lookalike(self, index: int, frame: Frame, styles: Tensor) -> None:
        self.state |= {f"{index}.frame": _pack(frame), f"{index}.styles": styles.cpu()}

    def tracing(self, index: int, trace: Callable[[], Tracing]) -> Tracing:
        """The person's hair and body, which are traced when an edit first needs them."""
        key = f"{index}.tracing"
        if key not in self.state:
            self.state[key] = torch.from_numpy(255 * np.stack(trace())).round().byte()
        return Tracing(*(self.state[key].float() / 255).numpy())

    def lookalike(self, index: int) -> Lookalike:
        return Lookalike(_unpack(self.state[f"{index}.frame"]), plain_face(self.state[f"{index}.styles"]))


def _pack(frame: Frame) -> Tensor:
    return torch.tensor([frame.centre.real, frame.centre.imag, frame.reach.real, frame.reach.imag])


def _unpack(numbers: Tensor) -> Frame:
    x, y, across, down = numbers.tolist()
    return Frame(complex(x, y), complex(across, down))
