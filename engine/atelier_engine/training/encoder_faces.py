"""An endless supply of generated faces for the encoder to learn from."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.atlas import LEVEL_BLOCKS, level_styles
from atelier_engine.faces.draft import DRAFT_BLOCKS
from atelier_engine.faces.generator import Spread, everywhere
from atelier_engine.faces.regions import PARSE_BLOCKS
from atelier_engine.faces.render import Renderer

SHARED = 0.7
"""The share of their variance that the three levels have in common. Real faces need the rest."""
DONORS = 3
BORROWED = 0.5
"""The most that a face takes from each of its donors, in one place or another."""


class Faces:
    def __init__(self, renderer: Renderer, batch: int) -> None:
        self.renderer, self.batch = renderer, batch
        self._generator = renderer.generator
        self.place = self._generator.device.place
        latents = self._generator.to_w(torch.randn(8192, self._generator.latent_size, device=self.place))
        self.mean = latents.mean(0)
        levels = SHARED + (1 - SHARED) * torch.eye(len(LEVEL_BLOCKS), dtype=torch.float64)
        covariance = latents.T.cpu().double().cov()
        covariance += 1e-5 * covariance.diag().mean() * torch.eye(len(covariance))
        self.root = torch.linalg.cholesky(torch.kron(levels, covariance)).T
        """Turns standard normal rows into the three levels' latents, less the mean."""

    def latents(self) -> Tensor:
        """[B, 3, latent_size], less the mean."""
        z = torch.randn(self.batch * (1 + len(LEVEL_BLOCKS)), self._generator.latent_size, device=self.place)
        w = (self._generator.to_w(z) - self.mean).unflatten(0, (self.batch, -1))
        levels = math.sqrt(SHARED) * w[:, :1] + math.sqrt(1 - SHARED) * w[:, 1:]
        return torch.mul(levels, 0.92 + 0.12 * torch.randn(self.batch, 1, 1, device=self.place))

    def draw(self, latents: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The 32 px features, the parts and the 256 px pictures."""
        return self._draw(level_styles(self._generator, self.mean + latents), everywhere)

    def draw_patchwork(self, latents: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The same for faces that no one latent gives, like real ones: their styles vary smoothly over the picture."""
        donors = torch.cat([torch.zeros_like(latents[:1]), *(self.latents() for _ in range(DONORS))])
        styles = level_styles(self._generator, self.mean + torch.cat([latents, donors]))
        own, mean, others = styles.split([self.batch, 1, DONORS * self.batch])
        amounts = BORROWED * torch.rand(self.batch, 1, 1, 1, device=self.place)
        shares = amounts * torch.randn(self.batch, DONORS, 5, 5, device=self.place)

        def spread(rows: Tensor, side: int) -> Tensor:
            maps = F.interpolate(shares, side, mode="bilinear").flatten(2).mT.to(rows.dtype)
            offsets = rows[self.batch :].unflatten(0, (self.batch, DONORS))
            gains: Tensor = torch.baddbmm(rows[: self.batch, None], maps, offsets).unflatten(1, (side, side))
            return gains.permute(0, 3, 1, 2)

        return self._draw(torch.cat([own, others - mean]), spread)

    def _draw(self, styles: Tensor, spread: Spread) -> tuple[Tensor, Tensor, Tensor]:
        features = self._generator.run_blocks(0, PARSE_BLOCKS, None, styles, spread)
        own = styles[: self.batch]
        late = self._generator.run_blocks(PARSE_BLOCKS, DRAFT_BLOCKS, features, own, everywhere)
        return features, self.renderer.parser.parts(features), self.renderer.head(late, own)
