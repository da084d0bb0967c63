"""How far generated faces are from pictures. Descent lowers this for one photo, and the encoder learns to for any."""

import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.render import Renderer
from atelier_engine.photos.network import INPUT_SIDE
from atelier_engine.photos.perception import Perception
from atelier_engine.photos.space import FitSpace

PYRAMID_LEVELS = 4
TEXTURE, DETAIL, COLOUR, MEANING, NATURALNESS = 1.0, 5.0, 1.0, 0.5, 0.1
"""The weights of VGG's features, fine and broad pixels, the descriptors and the prior."""


class Mismatch:
    def __init__(
        self,
        renderer: Renderer,
        space: FitSpace,
        perception: Perception,
        pictures: Tensor,
        descriptors: Tensor,
        focus: Tensor,
    ) -> None:
        """`pictures` is [B, 3, 128, 128] in -1..1, and `focus` is [B, 1, 128, 128]: how much each pixel counts."""
        self._renderer, self._space, self._perception = renderer, space, perception
        self._pictures, self._textures = pictures, perception(pictures)
        self._descriptors, self._focus = descriptors, focus

    def __call__(self, coordinates: Tensor) -> tuple[Tensor, Tensor]:
        """[B, D] -> the [B] mismatches, and the faces' drafts."""
        drafts, features = self._space.draw(self._renderer, coordinates)
        small = F.avg_pool2d(drafts, drafts.shape[2] // INPUT_SIDE)

        # Pixels alone are matched by smears. The descriptors know hair from shadow, and an eye from a brow.
        total = MEANING * self._mean((self._space.describe(features) - self._descriptors).square())
        for drawn, real in zip(self._perception(small), self._textures, strict=True):
            total = total + TEXTURE * self._mean((drawn - real).square().sum(1, keepdim=True))
        error = small - self._pictures
        for _ in range(PYRAMID_LEVELS):
            coarser = F.avg_pool2d(error, 2)
            band = error - F.interpolate(coarser, scale_factor=2.0, mode="bilinear")
            total = total + DETAIL / PYRAMID_LEVELS * self._mean(_robust(band))
            error = coarser
        return total + COLOUR * self._mean(_robust(error)) + NATURALNESS * coordinates.square().mean(1), drafts

    def _mean(self, errors: Tensor) -> Tensor:
        return (errors * F.avg_pool2d(self._focus, INPUT_SIDE // errors.shape[2])).mean((1, 2, 3))


def _robust(error: Tensor) -> Tensor:
    return (error.square() + 0.03**2).sqrt() - 0.03
