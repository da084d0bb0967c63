"""Makes generated faces look like crops of real photos. It all runs in batches, on the training device."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.regions import Part
from atelier_engine.photos.network import INPUT_SIDE, drift_matrices


class Degrader:
    def __init__(self, random: torch.Generator, count: int) -> None:
        """Every batch has `count` pictures."""
        self._random = random
        self._count = count
        steps = torch.arange(8.0, device=random.device)
        self._cosines = F.normalize(torch.cos(math.pi / 8 * steps[:, None] * (steps + 0.5)), dim=1)
        self._coarseness = 1 + 0.6 * (steps[:, None] + steps)

    def __call__(self, pictures: Tensor, parts: Tensor) -> tuple[Tensor, Tensor]:
        """[B, 3, H, W] in -1..1, and their parts -> [B, 3, 128, 128], and the [B, 4] drift of each from alignment."""
        drift = (self._normal(4, 1, 1) * self._uniform(0.1, 1.3)).flatten(1)
        pictures = F.interpolate(pictures, INPUT_SIDE, mode="area").clamp(-1, 1) / 2 + 0.5
        scene = self._clutter(pictures)
        background = F.interpolate(parts[:, Part.BACKGROUND, None], INPUT_SIDE, mode="bicubic")
        pictures = pictures.lerp(scene, (3 * background - 1).clamp(0, 1) * self._chance(0.6))
        pictures = displace(pictures, drift, "bicubic").clamp(0, 1)
        # Hands, hats and microphones
        pictures = pictures.lerp(scene.roll(1, 0), (self._field(1, 5) * 8 - 13).clamp(0, 1) * self._chance(0.25))
        pictures = self._record(self._light(self._cut(pictures)))
        return 2 * pictures - 1, drift

    def _clutter(self, pictures: Tensor) -> Tensor:
        """Backgrounds: plain, blotched, striped, or scraps of other pictures."""
        colours = [self._uniform(0, 1) + 0.15 * self._normal(3, 1, 1) for _ in range(3)]
        scene = colours[0] + 0.1 * self._field(3, 4)
        scene = scene.lerp(colours[1], (self._field(1, 9) * self._uniform(0, 12)).sigmoid() * self._chance(0.6))
        transforms = self._normal(1, 2, 3)[:, 0] * self._uniform(0.2, 1.5)[:, 0]
        grid = F.affine_grid(transforms, list(pictures.shape), align_corners=False)
        stripes = (4 * torch.sin(20 * grid[:, None, :, :, 0])).sigmoid() * (self._field(1, 3) > 0)
        scene = scene.lerp(colours[2], stripes * self._chance(0.3))
        scraps = F.grid_sample(pictures.roll(3, 0), 2 * grid, padding_mode="reflection", align_corners=False)
        scraps = scraps.roll(1, 1).lerp(scraps.roll(2, 1), self._uniform(0, 1))  # never the colour of skin
        return scene.lerp(scraps, self._chance(0.3)).clamp(0, 1)

    def _cut(self, pictures: Tensor) -> Tensor:
        """A face at the frame's edge, whose crop is filled out with the last row or column."""
        limits = (1 - self._uniform(0, 0.55, 4) * self._chance(0.12, 4)).view(-1, 2, 1, 1, 2)
        grid = F.affine_grid(drift_matrices(limits.new_zeros(self._count, 4)), list(pictures.shape), False)
        return F.grid_sample(pictures, grid.clamp(-limits[:, 0], limits[:, 1]), align_corners=False)

    def _light(self, pictures: Tensor) -> Tensor:
        amount = self._uniform(0, 1)
        grey = pictures.mean(1, keepdim=True)
        pictures = grey.lerp(pictures, (1 + 0.3 * amount * self._normal(1, 1, 1)) * self._chance(0.95)).clamp(0, 1)
        exposure = 0.2 * self._normal(1, 1, 1) + 0.07 * self._normal(3, 1, 1) + 0.2 * self._field(1, 3)
        pictures = pictures.pow((0.3 * amount * self._normal(1, 1, 1)).exp()) * (amount * exposure).exp()
        return (pictures + 0.06 * amount * self._normal(1, 1, 1) * (1 - pictures)).clamp(0, 1)

    def _record(self, pictures: Tensor) -> Tensor:
        """Blur or sharpening, too few pixels, sensor noise and JPEG."""
        pictures = pictures.lerp(_soften(pictures, 2), self._uniform(-0.8, 1))
        pictures = pictures.lerp(_soften(pictures, 4), self._uniform(0.3, 1) * self._chance(0.12))
        pictures = pictures + 0.05 * self._uniform(0, 1) ** 3 * self._normal(*pictures.shape[1:])
        blocks = pictures.unflatten(3, (-1, 8)).unflatten(2, (-1, 8)).transpose(3, 4)
        step = (1e-3 + 0.06 * self._uniform(0, 1) ** 3)[..., None, None] * self._coarseness
        spectrum = (self._cosines @ blocks @ self._cosines.T / step).round() * step
        return (
            torch.matmul(self._cosines.T @ spectrum, self._cosines).transpose(3, 4).reshape(pictures.shape).clamp(0, 1)
        )

    def _field(self, channels: int, cells: int) -> Tensor:
        return F.interpolate(self._normal(channels, cells, cells), INPUT_SIDE, mode="bilinear")

    def _normal(self, *shape: int) -> Tensor:
        return torch.randn(self._count, *shape, generator=self._random, device=self._random.device)

    def _uniform(self, low: float, high: float, channels: int = 1) -> Tensor:
        shares = torch.rand(self._count, channels, 1, 1, generator=self._random, device=self._random.device)
        return low + (high - low) * shares

    def _chance(self, probability: float, channels: int = 1) -> Tensor:
        return (self._uniform(0, 1, channels) < probability).float()


def displace(maps: Tensor, drift: Tensor, mode: str = "bilinear") -> Tensor:
    """Aligned [B, C, H, W] maps, as a crop with that drift would show them."""
    grid = F.affine_grid(drift_matrices(drift), list(maps.shape), align_corners=False)
    return F.grid_sample(maps, grid, mode, "border", align_corners=False)


def _soften(pictures: Tensor, factor: int) -> Tensor:
    return F.interpolate(F.avg_pool2d(pictures, factor), INPUT_SIDE, mode="bilinear")
