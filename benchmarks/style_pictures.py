"""Draw the pictures of docs/style-transfer.md, from scikit-image's photos, a generated face and the built-in styles.

python -m benchmarks.style_pictures docs/pictures [strength brush-size ...]
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from skimage import data

from atelier_core.community.swatches import built_in_styles
from atelier_engine.device import Device
from atelier_engine.models.catalogue import MOBILE_STYLEGAN
from atelier_engine.models.store import ModelStore
from atelier_engine.style.options import StylizeOptions
from atelier_engine.style.pictures import to_image
from atelier_engine.style.stylizer import Style, Stylizer
from benchmarks.models import users_models
from benchmarks.sheets import contact_sheet
from benchmarks.yardstick.mobilestylegan import Generator

STRIP_SIDE = 300
FACE_SEED = 5

type Cells = list[tuple[str, Image.Image]]


def swatch(name: str) -> Image.Image:
    return Image.open(built_in_styles()[name].path)


def generated_face(models: ModelStore) -> Image.Image:
    generator = Generator(models.published_path(MOBILE_STYLEGAN))
    latents = generator.to_w(torch.randn(1000, 512, generator=torch.Generator().manual_seed(0)))
    return to_image(generator(latents.mean(0, keepdim=True).lerp(latents[FACE_SEED], 0.6))[0] / 2 + 0.5)


def strips(models: ModelStore) -> dict[str, Callable[[], Cells]]:
    stylizer = Stylizer(models, Device.choose())
    cat, cup, rocket = (Image.fromarray(load()) for load in (data.chelsea, data.coffee, data.rocket))

    def paint(photo: Image.Image, styles: dict[str, float], mask: Image.Image | None = None, **options: Any) -> Any:
        chosen = [Style(swatch(name), weight) for name, weight in styles.items()]
        return stylizer.stylize(photo, chosen, StylizeOptions(**{"size": 512, **options}), mask=mask).picture

    def vary(photo: Image.Image, style: str, option: str, *values: object, **fixed: Any) -> Cells:
        return [(f"{option}={value}", paint(photo, {style: 1}, **{option: value}, **fixed)) for value in values]

    def blend() -> Cells:
        weights = ((1, 0), (2, 1), (1, 2), (0, 1))
        return [(f"weights={a},{b}", paint(cat, {"starry night": a, "the scream": b})) for a, b in weights]

    def faces() -> Cells:
        face = generated_face(models)
        return [("a generated face", face), *vary(face, "starry night", "protect_faces", False, True, strength=1.7)]

    def regions() -> Cells:
        oval = Image.new("L", cup.size)
        ImageDraw.Draw(oval).ellipse((75, 10, 485, 392), fill="white")
        around = ImageOps.invert(oval.filter(ImageFilter.GaussianBlur(4)))
        cut_out = Image.merge("RGBA", (*cup.split(), oval))
        masked, cut = paint(cup, {"starry night": 1}, around), paint(cut_out, {"fauve": 1})
        return [("a mask", around), ("with that mask", masked), ("a cut-out", cut_out), ("painted", cut)]

    def advanced() -> Cells:
        recipes: dict[str, dict[str, Any]] = {
            "loss=gram": {"loss": "gram"},
            "classic: gram, one scale": {"loss": "gram", "scales": 1, "start_from": "photo", "steps": 40},
            "style_layers=relu1_1,relu2_1": {"style_layers": "relu1_1,relu2_1"},
            "optimiser=adam": {"optimiser": "adam"},
        }
        return [(caption, paint(cup, {"starry night": 1}, **recipe)) for caption, recipe in recipes.items()]

    def gallery() -> Cells:
        pairs = {"starry night": rocket, "fauve": cup, "the scream": cat}
        painted = [(name, paint(photo, {name: 1}, size=512, quality="best")) for name, photo in pairs.items()]
        for (_, picture), photo in zip(painted, pairs.values(), strict=True):
            picture.paste(ImageOps.expand(ImageOps.contain(photo, (108, 108)), 2, "white"), (6, picture.height - 82))
        return painted

    return {
        "strength": lambda: vary(cat, "starry night", "strength", 0.25, 0.6, 1, 2),
        "brush-size": lambda: vary(rocket, "starry night", "brush_size", 0.5, 1, 2, 3),
        "keep-colours": lambda: [("photo", cup), *vary(cup, "starry night", "keep_colours", False, True)],
        "smoothness": lambda: vary(cup, "fauve", "smoothness", 0, 1, 4, 10),
        "seed": lambda: vary(rocket, "the scream", "seed", 0, 1, 2),
        "blend": blend,
        "faces": faces,
        "regions": regions,
        "advanced": advanced,
        "swatches": lambda: [(name, swatch(name)) for name in built_in_styles()],
        "gallery": gallery,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="by default all")
    arguments = parser.parse_args()
    known = strips(users_models())
    for name in arguments.names or known:
        cells = known[name]()
        sheet = contact_sheet(cells, columns=len(cells), side=512 if name == "gallery" else STRIP_SIDE)
        sheet.save(arguments.folder / f"style-{name}.jpg", quality=85)


if __name__ == "__main__":
    main()
