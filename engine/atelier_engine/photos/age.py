"""Whether a face appears to be a child's, in CLIP's opinion."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from atelier_engine.errors import EngineError, ModelError
from atelier_engine.faces.clip import SIDE
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.library import entry
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.maps import as_batch

CHILDREN = [
    *("baby", "toddler", "little boy", "little girl", "child"),
    *("10 year old boy", "10 year old girl", "14 year old boy", "14 year old girl"),
]
ADULTS = [
    *("young man", "young woman", "25 year old man", "25 year old woman", "man", "woman"),
    *("middle-aged man", "middle-aged woman", "elderly man", "elderly woman"),
]
SENTENCES = ("a photo of a {}", "a portrait of a {}", "the face of a {}")
CLIP_SHARPNESS = 100
CHILD_FROM = 0.3
"""Low, since refusing an adult is the smaller harm."""


class AgeCheck:
    def __init__(self, kit: Kit) -> None:
        self._kit = kit

    def refuse_children(self, photo: Image.Image, frames: Sequence[Frame]) -> None:
        if self.child_chances(photo, frames).max() >= CHILD_FROM:
            raise EngineError("That photo appears to show a child, and only photos of adults can be edited.")

    def child_chances(self, photo: Image.Image, frames: Sequence[Frame]) -> Tensor:
        place = self._kit.generator.device.place
        seen = self._kit.clip.see(torch.cat([as_batch(frame.crop(photo, SIDE), place) for frame in frames]))
        return (CLIP_SHARPNESS * seen @ self._kinds.T).softmax(1)[:, : len(CHILDREN)].sum(1)

    @cached_property
    def _kinds(self) -> Tensor:
        """Reading so many sentences would hold up each start of the command line, so the answer is kept."""
        sentences = [sentence.format(kind) for kind in CHILDREN + ADULTS for sentence in SENTENCES]
        library, name = self._kit.library, entry("sentences", ", ".join(sentences))
        kept = library.load(name)
        if kept is None:
            kept = {"read": self._kit.clip.read(sentences)}
            with suppress(ModelError):  # the folder may be read-only
                library.save(name, kept)
        read = kept["read"].to(self._kit.generator.device.place)
        return F.normalize(read.unflatten(0, (-1, len(SENTENCES))).mean(1), dim=1)
