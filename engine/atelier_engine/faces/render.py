"""Draws faces whose edits are confined to regions.

A face is a [len(Region), S] tensor: the styles of the whole picture, then an offset for each region. Faces can
therefore be added and blended like latents. This departs from StyleCLIP, whose edits act on the whole picture.
"""

from collections.abc import Sequence
from functools import cache

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from atelier_engine.errors import EngineError
from atelier_engine.faces.draft import DRAFT_BLOCKS, DraftHead
from atelier_engine.faces.generator import Generator, Spread, everywhere
from atelier_engine.faces.regions import PARENTS, PARSE_BLOCKS, Parser, Region, keep_backdrop


def plain_face(styles: Tensor) -> Tensor:
    """[S] -> the face with those styles everywhere."""
    return offset_of(styles, Region.PICTURE)


def offset_of(styles: Tensor, region: Region) -> Tensor:
    """[S] -> what to add to a face to change its styles by that much in one region."""
    return F.pad(styles[None], (0, 0, region, len(Region) - 1 - region))


def styles_in(face: Tensor, region: Region) -> Tensor:
    """The [S] styles that hold in a region."""
    return face[region] + styles_in(face, PARENTS[region]) if region in PARENTS else face[region]


def edited_regions(*faces: Tensor) -> list[Region]:
    is_edited = torch.stack(faces).ne(0).any(2).any(0).tolist()
    return [region for region in PARENTS if is_edited[region]]


class Renderer:
    def __init__(self, generator: Generator, parser: Parser, head: DraftHead) -> None:
        self.generator = generator
        self.parser = parser
        self.head = head

    def picture(self, face: Tensor) -> Tensor:
        """[1, 3, H, W] in about -1..1, at the generator's full size."""
        x, _, _ = self._run(face, edited_regions(face), len(self.generator.blocks))
        return x

    def draft(self, face: Tensor, regions: Sequence[Region]) -> Tensor:
        """[1, 3, 256, 256], quick and differentiable. Offsets outside `regions` are left out."""
        features, styles, spread = self._run(face, regions, DRAFT_BLOCKS)
        return self.head(features, styles, spread)

    def parts(self, face: Tensor) -> Tensor:
        """[1, len(Part), 64, 64]: what each pixel shows, edits included."""
        features, _, _ = self._run(face, edited_regions(face), PARSE_BLOCKS)
        return self.parser.parts(features)

    def _run(self, face: Tensor, regions: Sequence[Region], block_count: int) -> tuple[Tensor, Tensor, Spread]:
        rows = {Region.PICTURE: 0}
        codes, parents = [face[Region.PICTURE]], []
        for region in regions:
            outer = PARENTS[region]
            while outer not in rows:
                outer = PARENTS[outer]
            rows[region] = len(codes)
            parents.append(rows[outer])
            codes.append(codes[rows[outer]] + face[region])
        styles = torch.stack(codes)

        # A coarse channel acts far beyond its own pixel, so each region's shapes are drawn whole and then blended.
        shapes = self.generator.synthesise(styles, PARSE_BLOCKS).split(1)
        x = shapes[0]
        spread: Spread = everywhere
        if regions:
            parts = [self.parser.parts(features) for features in shapes]
            for row, (region, parent) in enumerate(zip(regions, parents, strict=True), start=1):
                mask = self.parser.wide_mask(parts[parent], parts[row], region)
                old, new = shapes[parent], shapes[row]
                if region in (Region.PERSON, Region.HAIR, Region.EYES, Region.JAW):  # these may grow past the outline
                    new = keep_backdrop(old, new, parts[parent], parts[row])
                x = torch.addcmul(x, new - old, mask.to(x.dtype))
            blended = self.parser.parts(x)
            spread = _spread_by(torch.cat([self.parser.mask(blended, region) for region in regions], dim=1), parents)

        return self.generator.run_blocks(PARSE_BLOCKS, block_count, x, styles, spread), styles, spread


def _spread_by(masks: Tensor, parents: Sequence[int]) -> Spread:
    """`masks` is [1, K, 64, 64]. Mask k leads from the row `parents[k]` to the row k + 1."""

    @cache
    def pixels(side: int, dtype: torch.dtype) -> Tensor:
        return F.interpolate(masks, side, mode="bilinear")[0].flatten(1).T.to(dtype)

    def spread(rows: Tensor, side: int) -> Tensor:
        offsets = torch.stack([rows[row] - rows[parent] for row, parent in enumerate(parents, start=1)])
        return torch.addmm(rows[0], pixels(side, rows.dtype), offsets).view(1, side, side, -1).permute(0, 3, 1, 2)

    return spread


def to_image(pictures: Tensor, side: int | None = None) -> Image.Image:
    """[1, 3, H, W] in about -1..1 -> RGB."""
    pixels = pictures.detach()[0].permute(1, 2, 0).float() * 127.5 + 128
    if not pixels.sum().isfinite():
        raise EngineError("That edit broke the picture; try a lower strength or learning rate.")
    image = Image.fromarray(pixels.clamp_(0, 255).byte().contiguous().cpu().numpy())
    return image if side in (None, image.width) else image.resize((side, side), Image.Resampling.LANCZOS)
