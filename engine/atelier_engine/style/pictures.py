"""Between Pillow's pictures and [C, H, W] tensors in 0..1."""

import numpy as np
import torch
from PIL import Image, ImageStat
from torch import Tensor

from atelier_engine.style.resample import Shape, resize

MOST_UPLOADED_PIXELS = 5e6


def shape_of_image(image: Image.Image) -> Shape:
    return image.height, image.width


def resize_image(image: Image.Image, shape: Shape) -> Image.Image:
    return image.resize(shape[::-1], Image.Resampling.LANCZOS, reducing_gap=3)


def to_tensor(image: Image.Image, shape: Shape, place: torch.device) -> Tensor:
    # A GPU resizes in less time than Pillow, unless the upload is large.
    if place.type == "cpu" or image.width * image.height > MOST_UPLOADED_PIXELS:
        image = resize_image(image, shape)
    pixels = torch.from_numpy(np.atleast_3d(np.array(image))).to(place)
    picture = pixels.permute(2, 0, 1).to(torch.float32, memory_format=torch.contiguous_format).div_(255)
    return resize(picture, shape).clamp_(0, 1)


def to_image(picture: Tensor) -> Image.Image:
    pixels = picture.clamp(0, 1).mul_(255).round_().to(torch.uint8)
    return Image.fromarray(pixels.permute(1, 2, 0).contiguous().cpu().numpy())


def split_alpha(image: Image.Image) -> tuple[Image.Image, Image.Image | None]:
    """The picture laid on its own average colour, and its opacity if any of it is transparent.

    Black or white behind a cut-out would draw an outline that the network takes for a stroke.
    """
    if image.mode == "RGB":
        return image, None
    image = image.convert("RGBA")
    alpha = image.getchannel("A")
    if alpha.getextrema() == (255, 255):
        return image.convert("RGB"), None
    # With colours multiplied by their opacity, hidden ones count for nothing.
    *colour, opacity = ImageStat.Stat(image.convert("RGBa")).sum
    flat = Image.new("RGB", image.size, tuple(round(255 * channel / max(opacity, 1)) for channel in colour))
    flat.paste(image, mask=alpha)
    return flat, alpha
