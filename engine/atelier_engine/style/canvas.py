"""The photo's side of a job: where the style may go, and how the painted tensor becomes a picture."""

from collections.abc import Sequence

import torch
from PIL import Image, ImageChops
from torch import Tensor

from atelier_engine.errors import EngineError
from atelier_engine.style.colour import Palette, with_colours_of
from atelier_engine.style.pictures import resize_image, shape_of_image, split_alpha, to_image, to_tensor
from atelier_engine.style.resample import Shape, fit, resize

type Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the picture's width and height."""


class Canvas:
    def __init__(self, photo: Image.Image, mask: Image.Image | None, place: torch.device) -> None:
        """`photo` has the result's size. The style goes where `mask` is white, and it is stretched to fit."""
        self.shape = shape_of_image(photo)
        self.picture, self._alpha = split_alpha(photo)
        self.faces: Sequence[Box] = ()
        self._place = place
        self._mask = None if mask is None else _read_mask(mask, self.shape)
        self._region = self._mask or self._alpha
        if self._mask and self._alpha:
            self._region = ImageChops.multiply(self._mask, self._alpha)
        if self._mask and self._region and self._region.getbbox() is None:
            raise EngineError("The mask leaves nothing to paint: make it white where the style should go.")

    def photo(self, shape: Shape) -> Tensor:
        return to_tensor(self.picture, shape, self._place)

    def region(self, shape: Shape) -> Tensor | None:
        """[1, H, W]: how much of the style each pixel will show. None is all of it, everywhere."""
        return None if self._region is None else to_tensor(self._region, shape, self._place)

    def palette(self) -> Palette:
        shape = fit(self.shape, 128)
        return Palette.of(self.photo(shape), self.region(shape))

    def face_map(self, shape: Shape) -> Tensor | None:
        """[1, H, W]: 1 on each face, fading to 0 around it. None without faces."""
        if not self.faces:
            return None
        rows, columns = ((torch.arange(side, device=self._place) + 0.5) / side for side in shape)
        found = torch.zeros(shape, device=self._place)
        for left, top, right, bottom in self.faces:
            down = (2 * rows - top - bottom) / (bottom - top)
            across = (2 * columns - left - right) / (right - left)
            radius = torch.hypot(down[:, None], across[None, :])  # 1 on the ellipse that fits the box
            found = torch.maximum(found, ((1.3 - radius) / 0.4).clamp_(0, 1))
        return found[None]

    def render(self, painted: Tensor, shape: Shape, keep_colours: bool) -> Image.Image:
        """The RGB picture that a [3, H, W] tensor of any size stands for."""
        painted = resize(painted.clamp(0, 1), shape)
        picture = to_image(with_colours_of(self.photo(shape), painted) if keep_colours else painted)
        if self._mask is None:
            return picture
        return Image.composite(picture, resize_image(self.picture, shape), resize_image(self._mask, shape))

    def on_white(self, picture: Image.Image) -> Image.Image:
        """For previews, which have no transparency: hide what the result will not show."""
        if self._alpha is None:
            return picture
        white = Image.new("RGB", picture.size, "white")
        return Image.composite(picture, white, resize_image(self._alpha, shape_of_image(picture)))

    def cut_out(self, picture: Image.Image) -> Image.Image:
        return picture if self._alpha is None else Image.merge("RGBA", (*picture.split(), self._alpha))


def _read_mask(mask: Image.Image, shape: Shape) -> Image.Image:
    """Transparent counts as black."""
    grey, alpha = mask.convert("LA").split()
    return resize_image(ImageChops.multiply(grey, alpha), shape)
