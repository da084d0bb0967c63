"""Make a built-in style: a 512 px square of a painting's texture, synthesised from noise.

python -m benchmarks.swatch PAINTING core/atelier_core/swatches/NAME.jpg
"""

import argparse
from pathlib import Path

import torch
from PIL import Image, ImageOps

from atelier_core.pictures import read_picture
from atelier_engine.device import Device
from atelier_engine.style.colour import Palette, recolour
from atelier_engine.style.options import StylizeOptions
from atelier_engine.style.pictures import to_image, to_tensor
from atelier_engine.style.stylizer import Style, Stylizer
from benchmarks.models import users_models

SIDE = 512
OPTIONS = StylizeOptions(size=SIDE, quality="best", steps=150, start_from="noise", content_weight=0, smoothness=0.3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("painting", type=Path)
    parser.add_argument("swatch", type=Path)
    parser.add_argument("--trim", type=int, default=0, help="pixels to cut from each edge, to lose a frame")
    arguments = parser.parse_args()
    painting = ImageOps.crop(read_picture(arguments.painting.read_bytes()), arguments.trim)
    stylizer = Stylizer(users_models(), Device.choose())
    swatch = stylizer.stylize(Image.new("RGB", (SIDE, SIDE)), [Style(painting)], OPTIONS).picture
    # Synthesis loses some contrast, and a result would lose as much again.
    texture, original = (to_tensor(picture, (SIDE, SIDE), torch.device("cpu")) for picture in (swatch, painting))
    swatch = to_image(recolour(texture, Palette.of(texture, None), Palette.of(original, None)))
    swatch.save(arguments.swatch, quality=92, subsampling=0)


if __name__ == "__main__":
    main()
