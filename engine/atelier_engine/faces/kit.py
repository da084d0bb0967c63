"""The models and learned tables that every way of editing shares."""

from dataclasses import dataclass

from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.errors import ModelError
from atelier_engine.faces.atlas import Atlas
from atelier_engine.faces.clip import Clip
from atelier_engine.faces.draft import DraftHead
from atelier_engine.faces.generator import Generator
from atelier_engine.faces.library import TABLES, Library, section
from atelier_engine.faces.mobile_stylegan import MobileStyleGan
from atelier_engine.faces.parser import Parser
from atelier_engine.faces.render import Renderer, plain_face
from atelier_engine.faces.stylegan2 import load_stylegan2
from atelier_engine.models.catalogue import CLIP, MOBILE_STYLEGAN
from atelier_engine.models.store import ModelStore


def load_generator(models: ModelStore, device: Device, checkpoint: str | None) -> Generator:
    """MobileStyleGAN, or the StyleGAN2 whose checkpoint is named."""
    if checkpoint is None:
        return MobileStyleGan(models.path(MOBILE_STYLEGAN), device)
    return load_stylegan2(models.checkpoint(checkpoint), device)


@dataclass(frozen=True)
class Kit:
    generator: Generator
    clip: Clip
    renderer: Renderer
    atlas: Atlas
    library: Library

    @classmethod
    def load(cls, models: ModelStore, device: Device, checkpoint: str | None = None) -> Kit:
        generator = load_generator(models, device, checkpoint)
        library = Library(models.folder, generator.name)
        tables = library.load(TABLES)
        if tables is None:
            raise ModelError(f"The face generator {checkpoint} has no tables yet: run `atelier train tables`.")
        parser, head = (section(tables, name, device.place) for name in ("parser", "head"))
        renderer = Renderer(generator, Parser(parser), DraftHead(head))
        atlas = Atlas(section(tables, "atlas"), generator)
        return cls(generator, Clip(models.path(CLIP), device), renderer, atlas, library)

    def face_of(self, latent: Tensor) -> Tensor:
        """The face of a [latent_size] latent that is given less the mean."""
        w = (self.atlas.mean_latent + latent).to(self.generator.device.place)
        return plain_face(self.generator.to_styles(w[None])[0])
