"""The fine detail that a larger size starts with, taken from the painting itself.

An enlarged picture is smooth, and on smooth ground the network's first gradients are a hatching with the period of
its poolings, which takes many steps to turn into strokes. So each patch of the picture looks up the patch of the
painting that is most like it when blurred as much, and gets the detail that the blur took from that one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.style.resample import fit, resize, shape_of

PATCH = 12
"""In pixels. Patches overlap by half."""
CANDIDATES = 3000
"""How many patches of the paintings are looked through, whatever their size."""
MATCHES_AT_ONCE = {"cpu": 512, "gpu": 16_384}
"""A CPU's distances then stay in its cache, and a GPU launches few kernels."""
HUE_WEIGHT = 0.5
"""How much a patch's pattern of hues counts in a match, compared with its pattern of light and dark."""
COLOUR_WEIGHT = 0.3
"""The same for its average colour."""
CONTRAST = 0.05
"""Patterns are brought halfway to this. Less favours the painting's flattest parts; more roughens skies."""


@dataclass(frozen=True)
class Strokes:
    looks: Tensor
    """[N, D], what each patch is matched by."""
    details: Tensor
    """[N, 3, PATCH, PATCH]"""

    @classmethod
    def sample(
        cls, painting: Tensor, opacity: Tensor | None, enlargement: float, share: float, generator: torch.Generator
    ) -> Strokes:
        """That share of the candidates, from a [3, H, W] painting, for a picture that was enlarged that many times."""
        shape = shape_of(painting)
        blurred = resize(resize(painting, fit(shape, round(max(shape) / enlargement))), shape)
        down, across = (side - PATCH + 1 for side in shape)
        # Drawn on the CPU, so that a seed means the same on every device.
        draws = torch.rand(1 + int(share * CANDIDATES), generator=generator, dtype=torch.float64)
        if opacity is None:
            corners = (draws * down * across).long()
        else:
            odds = (F.avg_pool2d(opacity, PATCH, stride=1).flatten().cpu().double() ** 8).cumsum(0)
            corners = torch.searchsorted(odds, draws * odds[-1])
        corners = corners.to(painting.device)
        sharp, soft = (_patches(picture, 1)[corners // across, corners % across] for picture in (painting, blurred))
        return cls(_looks(soft), sharp - soft)

    @classmethod
    def join(cls, parts: Sequence[Strokes]) -> Strokes:
        return cls(torch.cat([part.looks for part in parts]), torch.cat([part.details for part in parts]))

    def detail_for(self, picture: Tensor) -> Tensor:
        """What to add to an enlarged [3, H, W] picture."""
        (height, width), half = shape_of(picture), PATCH // 2
        padded = F.pad(picture, (half, half + -width % half, half, half + -height % half), mode="reflect")
        detail = torch.zeros_like(padded)
        # The window's squares add up to 1, so that where unlike patches overlap the detail is as strong as elsewhere.
        window = torch.sin((torch.arange(PATCH, device=picture.device) + 0.5) * torch.pi / PATCH)
        details, lengths = self.details * window.outer(window), self.looks.square().sum(1)
        patches, targets = _patches(padded, half), _patches(detail, half)
        rows_at_once = max(1, MATCHES_AT_ONCE["cpu" if picture.is_cpu else "gpu"] // (patches.shape[1] // 2))
        for top, left in ((0, 0), (0, 1), (1, 0), (1, 1)):  # every other patch, so that those of one turn only touch
            bands = (grid[top::2, left::2].split(rows_at_once) for grid in (patches, targets))
            for band, target in zip(*bands, strict=True):
                nearest = torch.addmm(lengths, _looks(band.flatten(0, 1)), self.looks.T, alpha=-2).argmin(1)
                target += details[nearest].view_as(target)
        return detail[:, half : half + height, half : half + width]


def _patches(picture: Tensor, stride: int) -> Tensor:
    """A [rows, columns, 3, PATCH, PATCH] view."""
    return picture.unfold(1, PATCH, stride).unfold(2, PATCH, stride).permute(1, 2, 0, 3, 4)


def _looks(patches: Tensor) -> Tensor:
    """[N, 3, PATCH, PATCH] to [N, D]."""
    patches = F.avg_pool2d(patches, 2)
    colour = patches.mean((2, 3), keepdim=True)
    pattern = patches - colour
    pattern = pattern.mean(1, keepdim=True).lerp(pattern, HUE_WEIGHT).flatten(1)
    contrast = pattern.square().mean(1, keepdim=True).add_(1e-5).sqrt_()
    return torch.cat([pattern * (CONTRAST / contrast).sqrt_(), colour.flatten(1) * COLOUR_WEIGHT * PATCH / 2], 1)
