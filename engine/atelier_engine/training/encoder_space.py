"""Finds the space in which photos are fitted: the latent directions that show most, and the descriptors."""

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.atlas import LEVEL_BLOCKS
from atelier_engine.photos.network import COORDINATES, DESCRIPTOR_SIDE, DESCRIPTORS
from atelier_engine.photos.space import focus_on
from atelier_engine.training.encoder_faces import Faces


class Survey:
    """The gradients of random sums have the Gauss-Newton matrix as their covariance."""

    def __init__(self, faces: Faces) -> None:
        self._faces = faces
        with torch.no_grad():
            features = torch.cat([faces.draw(faces.latents())[0] for _ in range(8)]).float()
        self._typical = features.mean(0)
        self._deviation = features.std((0, 2, 3), keepdim=True).clamp_min(1e-6)
        self._curvature = self._covariance = features.new_zeros(())
        self._count = 0

    @torch.enable_grad()
    def probe(self) -> Tensor:
        latents = self._faces.latents().requires_grad_()
        features, parts, pictures = self._faces.draw(latents)
        features = (features - self._typical) / self._deviation * focus_on(parts, DESCRIPTOR_SIDE).sqrt()
        colours = 8 * F.interpolate(pictures, 64, mode="area") * focus_on(parts, 64).sqrt()
        total = [(x * torch.randn_like(x)).sum() / x[0].numel() ** 0.5 for x in (features, colours)]
        gradients = F.normalize(torch.autograd.grad(total, latents)[0].flatten(1))  # or a few odd faces would rule
        rows = features.detach().permute(0, 2, 3, 1).flatten(0, 2)
        self._curvature = self._curvature + gradients.T @ gradients
        self._covariance = self._covariance + rows.T @ rows / len(rows)
        self._count += 1
        return pictures.detach()

    def finish(self) -> tuple[dict[str, Tensor], Tensor]:
        """The tensors of a `FitSpace`, and the matrix from latents to its coordinates."""
        root, place = self._faces.root, self._typical.device
        sensitivity, directions = _main_components(root @ self._curvature.cpu().double() @ root.T, COORDINATES)
        variance, components = _main_components(self._covariance.cpu().double() / self._count, DESCRIPTORS)
        # Halfway to white: the first components are mostly outline, and the later ones tell eyes from brows.
        components = components / (variance * variance.sqrt().mean() ** 2) ** 0.25
        projection = components.T.float().to(place) / self._deviation.flatten()
        tensors = {
            "mean": self._faces.mean,
            "latents": (directions.T @ root).float().unflatten(1, (len(LEVEL_BLOCKS), -1)).to(place),
            "log_sensitivity": sensitivity.log().float().to(place),
            "projection": projection,
            "offset": -projection @ self._typical.mean((1, 2)),
        }
        return tensors, torch.linalg.solve(root, directions).float().to(place)


def _main_components(covariance: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`count` variances and columns. A narrow generator has fewer, and gets empty ones."""
    values, vectors = torch.linalg.eigh(covariance)
    fit = (0, count - len(values))
    return F.pad(values.flip(0), fit).clamp_min(1e-6 * values[-1]), F.pad(vectors.flip(1), fit)
