"""The built-in styles: textures that Atelier synthesised from public-domain paintings."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SWATCHES = Path(__file__).parent.parent / "swatches"
SWATCH_SIDE = 512


@dataclass(frozen=True)
class BuiltInStyle:
    name: str
    credit: str
    path: Path


@cache
def built_in_styles() -> dict[str, BuiltInStyle]:
    listed = json.loads((SWATCHES / "swatches.json").read_bytes())
    return {item["name"]: BuiltInStyle(item["name"], item["credit"], SWATCHES / item["file"]) for item in listed}


def surprise(seed: int) -> BuiltInStyle:
    """The style of a request that names none."""
    choices = list(built_in_styles().values())
    return choices[seed % len(choices)]
