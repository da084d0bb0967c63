"""What every engine call reports while it runs, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from PIL import Image
from torch import Tensor

type State = Mapping[str, Tensor]
"""Named CPU tensors that a later call can go on from. The engine keeps none of them itself."""


@dataclass(frozen=True)
class Progress:
    """One report. Its two functions make a GPU wait, so they cost nothing until called, inside the callback."""

    fraction: float
    """The share of the call's time that is spent, rising from 0 to 1."""
    losses: Callable[[], Mapping[str, float]]
    preview: Callable[[int], Image.Image]
    """The RGB picture so far, in the result's proportions, with the given long side."""


type OnProgress = Callable[[Progress], None]
"""Called at least once a step. To cancel, raise from it: the exception leaves the engine unchanged."""


def ignore_progress(progress: Progress) -> None:
    """The callback of a caller that only wants the result."""


@dataclass(frozen=True)
class Result:
    picture: Image.Image
    before: Image.Image
    """The starting picture, at the result's size."""
    state: State = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """Whole sentences for the person who asked, such as that a prompt changed nothing."""
