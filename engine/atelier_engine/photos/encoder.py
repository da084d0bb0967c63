"""The trained encoder: a network that reads a face's crop, and a correction of its guess at the latent."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from atelier_engine.errors import ModelError
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.library import section
from atelier_engine.photos.correction import Correction
from atelier_engine.photos.network import Network, Reading
from atelier_engine.photos.space import FitSpace

ENCODER = "encoder"
SHIPPED = Path(__file__).with_name("learned")


class Encoder:
    def __init__(self, kit: Kit) -> None:
        generator, place = kit.generator, kit.generator.device.place
        tensors = kit.library.load(ENCODER)
        if tensors is None:
            shipped = SHIPPED / f"{generator.name}.safetensors"
            if not shipped.is_file():
                raise ModelError("This face generator has no photo encoder yet: run `atelier train encoder`.")
            tensors = {name: tensor.float() for name, tensor in load_file(shipped).items()}
        self.space = FitSpace.of(section(tensors, "space", place), generator)
        self.correction = Correction(**section(tensors, "correction", place))
        self._network = Network().to(place).eval().requires_grad_(False)
        self._network.load_state_dict(section(tensors, "network"))

    @torch.no_grad()
    def read(self, pictures: Tensor) -> Reading:
        """`pictures` is [B, 3, 128, 128] in -1..1."""
        reading: Reading = self._network(pictures)
        return reading
