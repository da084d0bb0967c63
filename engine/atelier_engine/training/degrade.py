"""Makes generated faces look like crops of real photos. It all runs in batches, on the training device."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.regions import Part
from atelier_engine.photos.network import INPUT_SIDE, drift_matrices

WARP = 0.025
"""How far the features of a face may be pushed about, where its square runs from -1 to 1."""
SHADE = 0.35


class Degraded(NamedTuple):
    pictures: Tensor
    """[B, 3, 128, 128] in -1..1"""
    scenes: Tensor
    """The same before the camera cut, blurred and compressed them."""
    drift: Tensor
    """[B, 4]: how far each is from being aligned."""
    places: Tensor
    """[B, 2, 128, 128]: the place in the generator's picture that each pixel shows. See `displace`."""


class Degrader:
    def __init__(self, place: torch.device, count: int, aligned: int) -> None:
        """Every batch has `count` pictures, of which the first `aligned` get no drift."""
        self._place, self._count = place, count
        self._drifts = torch.arange(count, device=place)[:, None] >= aligned
        steps = torch.arange(8.0, device=place)
        self._cosines = F.normalize(torch.cos(math.pi / 8 * steps[:, None] * (steps + 0.5)), dim=1)
        self._coarseness = 1 + 0.6 * (steps[:, None] + steps)

    def __call__(self, pictures: Tensor, parts: Tensor) -> Degraded:
        """`pictures` is [B, 3, 128, 128] in -1..1."""
        drift = (self._normal(4, 1, 1) * self._uniform(0.1, 1.3)).flatten(1) * self._drifts
        # No real face has just the proportions of a generated one.
        places = drifted_places(drift) + WARP * self._uniform(0, 1) * (self._field(2, 5) + self._field(2, 12) / 3)
        pictures = pictures.clamp(-1, 1) / 2 + 0.5
        parts = _enlarge(parts)
        scene = self._clutter(pictures)
        pictures = self._tint(pictures, parts)
        pictures = pictures.lerp(scene, (3 * parts[:, Part.BACKGROUND, None] - 1).clamp(0, 1) * self._chance(0.6))
        pictures = displace(pictures, places, "bicubic").clamp(0, 1)
        # Hands, hats and microphones
        pictures = pictures.lerp(scene.roll(1, 0), (self._field(1, 5) * 8 - 13).clamp(0, 1) * self._chance(0.25))
        harshness = 1 - 0.7 * self._chance(0.5)  # many photos are good ones
        scenes = pictures.lerp(self._light(self._shade(pictures)), harshness)
        pictures = self._cut(scenes)
        return Degraded(2 * pictures.lerp(self._record(pictures), harshness) - 1, 2 * scenes - 1, drift, places)

    def _tint(self, pictures: Tensor, parts: Tensor) -> Tensor:
        """Hair and clothes of other shades than the generator gives to such a face."""
        for part, colour in ((Part.HAIR, 0.06), (Part.BODY, 0.15)):
            exposure = (0.4 * self._normal(1, 1, 1) + colour * self._normal(3, 1, 1)) * self._chance(0.4)
            pictures = pictures * (exposure * parts[:, part, None]).exp()
        return pictures.clamp(0, 1)

    def _shade(self, pictures: Tensor) -> Tensor:
        """Generated faces are smooth and evenly lit. Real ones have shadows, deep creases and blotches."""
        amount = SHADE * self._uniform(0, 1) ** 2
        pictures = pictures.lerp(_soften(pictures, 8), amount * self._uniform(-2, 0.5)).clamp(0, 1)
        shadows = (self._field(1, 3) * self._uniform(1, 6) + self._field(1, 9)).tanh()
        blotches = 0.15 * self._field(1, 24) + 0.05 * self._field(3, 12)
        return (pictures * (amount * (shadows - 0.3 + blotches)).exp()).clamp(0, 1)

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
        grid = drifted_places(limits.new_zeros(1, 4)).permute(0, 2, 3, 1)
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
        return _enlarge(self._normal(channels, cells, cells))

    def _normal(self, *shape: int) -> Tensor:
        return torch.randn(self._count, *shape, device=self._place)

    def _uniform(self, low: float, high: float, channels: int = 1) -> Tensor:
        shares = torch.rand(self._count, channels, 1, 1, device=self._place)
        return low + (high - low) * shares

    def _chance(self, probability: float, channels: int = 1) -> Tensor:
        return (self._uniform(0, 1, channels) < probability).float()


def drifted_places(drift: Tensor) -> Tensor:
    """[B, 4] -> [B, 2, 128, 128]: the places in the aligned face that a crop with that drift shows."""
    return F.affine_grid(drift_matrices(drift), [len(drift), 1, INPUT_SIDE, INPUT_SIDE], False).permute(0, 3, 1, 2)


def displace(maps: Tensor, places: Tensor, mode: str = "bilinear") -> Tensor:
    """Aligned [B, C, H, W] maps, as a crop that shows those places would have them."""
    grid = F.avg_pool2d(places, INPUT_SIDE // maps.shape[2]).permute(0, 2, 3, 1)
    return F.grid_sample(maps, grid, mode, "border", align_corners=False)


def _soften(pictures: Tensor, factor: int) -> Tensor:
    return _enlarge(F.avg_pool2d(pictures, factor))


def _enlarge(maps: Tensor) -> Tensor:
    """Bilinear, as two products. A GPU's own kernel goes through a batch one map at a time."""
    shares = F.interpolate(torch.eye(maps.shape[2], device=maps.device)[None], INPUT_SIDE, mode="linear")[0]
    return (maps.mT @ shares).mT @ shares
