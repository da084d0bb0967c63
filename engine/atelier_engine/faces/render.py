"""Draws faces whose edits are confined to regions.

A face is a [len(Region) + 1, S] tensor: the styles of the whole picture, an offset for each other region, and a row
that starts with each region's paint, as logarithms of red, green and blue gains. Faces can therefore be added and
blended like latents. This departs from StyleCLIP, whose edits act on the whole picture.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from atelier_engine.errors import EngineError
from atelier_engine.faces.backdrop import keep_backdrop
from atelier_engine.faces.colours import filtered
from atelier_engine.faces.draft import DRAFT_BLOCKS, DraftHead
from atelier_engine.faces.generator import Generator, Spread, everywhere
from atelier_engine.faces.parser import Parser
from atelier_engine.faces.regions import COATS, PARENTS, PARSE_BLOCKS, Region


def plain_face(styles: Tensor) -> Tensor:
    """[S] -> the face with those styles everywhere."""
    return offset_of(styles, Region.PICTURE)


def offset_of(styles: Tensor, region: Region) -> Tensor:
    """[S] -> what to add to a face to change its styles by that much in one region."""
    return F.pad(styles[None], (0, 0, region, len(Region) - region))


def paint_of(gain: Tensor, region: Region, face: Tensor) -> Tensor:
    """[3] -> what to add to the face to paint one region."""
    offset = torch.zeros_like(face)
    _paints(offset)[region] = gain
    return offset


def stripped(face: Tensor, region: Region) -> Tensor:
    """The face without a region's paint, and for a coat without its whole edit."""
    face = face.clone()
    _paints(face)[region] = 0
    face[region] *= region not in COATS
    return face


def _paints(face: Tensor) -> Tensor:
    return face[-1, : 3 * len(Region)].view(-1, 3)


def styles_in(face: Tensor, region: Region) -> Tensor:
    """The [S] styles that hold in a region."""
    return face[region] + styles_in(face, PARENTS[region]) if region in PARENTS else face[region]


def edited_regions(*faces: Tensor) -> list[Region]:
    rows = [face[:-1].ne(0).any(1) | _paints(face).ne(0).any(1) for face in faces]
    is_edited = torch.stack(rows).any(0).tolist()
    return [region for region in PARENTS if is_edited[region]]


class Shapes(NamedTuple):
    """A face as far as the blocks that decide its shapes."""

    features: Tensor
    styles: Tensor
    """[1 + K, S]: the picture's, then those that hold in each of K regions."""
    spread: Spread = everywhere
    paint: Tensor | None = None
    """[1, 3, 128, 128] gains."""

    def painted(self, picture: Tensor) -> Tensor:
        if self.paint is None:
            return picture
        return filtered(picture.float(), F.interpolate(self.paint, picture.shape[2], mode="bilinear"))


class Look(NamedTuple):
    draft: Tensor
    colours: Tensor
    """[K, 3]: the mean colour of each of K regions."""
    is_seen: Tensor
    """[K]: irises are not, behind shut eyes."""


class Renderer:
    def __init__(self, generator: Generator, parser: Parser, head: DraftHead) -> None:
        self.generator = generator
        self.parser = parser
        self.head = head

    def picture(self, face: Tensor) -> Tensor:
        """[1, 3, H, W] in about -1..1, at the generator's full size."""
        shapes = self._shape(face, edited_regions(face))
        return shapes.painted(self._colour(shapes, None))

    def draft(self, face: Tensor, regions: Sequence[Region]) -> Tensor:
        """[1, 3, 256, 256], quick and differentiable. Offsets outside `regions` are left out."""
        return self._draft(self._shape(face, regions))

    def parts(self, face: Tensor) -> Tensor:
        """[1, len(Part), 64, 64]: what each pixel shows, edits included."""
        return self.parser.parts(self._shape(face, edited_regions(face)).features)

    def masks(self, face: Tensor, regions: Sequence[Region]) -> Tensor:
        """[1, len(regions), 128, 128]: where the regions lie, edits included."""
        return self.parser.masks(self._shape(face, edited_regions(face)).features, regions)

    def look(self, face: Tensor, regions: Sequence[Region]) -> Look:
        shapes = self._shape(face, edited_regions(face))
        draft, masks = self._draft(shapes), self.parser.masks(shapes.features, regions)
        weights = F.normalize(masks[0].flatten(1) ** 4, p=1, dim=1)  # the heart counts, and not the soft edge
        colours = weights @ F.interpolate(draft, masks.shape[2], mode="area")[0].flatten(1).T
        return Look(draft, colours, masks[0].amax((1, 2)) > 0.5)

    def _draft(self, shapes: Shapes) -> Tensor:
        return shapes.painted(self.head(self._colour(shapes, DRAFT_BLOCKS), shapes.styles, shapes.spread))

    def _colour(self, shapes: Shapes, block_count: int | None) -> Tensor:
        return self.generator.run_blocks(PARSE_BLOCKS, block_count, shapes.features, shapes.styles, shapes.spread)

    def _shape(self, face: Tensor, regions: Sequence[Region]) -> Shapes:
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
        shaped = [region for region in regions if region not in COATS]  # these come first
        shapes = self.generator.synthesise(styles[: 1 + len(shaped)], PARSE_BLOCKS).split(1)
        x = shapes[0]
        if not regions:
            return Shapes(x, styles)
        parts = [self.parser.parts(features) for features in shapes]
        for row, (region, parent) in enumerate(zip(shaped, parents, strict=False), start=1):
            mask = self.parser.wide_mask(parts[parent], parts[row], region)
            old, new = shapes[parent], shapes[row]
            if region in (Region.PERSON, Region.HAIR, Region.EYES, Region.JAW):  # these may grow past the outline
                new = keep_backdrop(old, new, parts[parent], parts[row])
            x = torch.addcmul(x, new - old, mask.to(x.dtype))
        masks, skin = self.parser.masks(x, [*regions, Region.SKIN]).split([len(regions), 1], dim=1)
        gains = torch.zeros_like(skin)
        for region, mask in zip(regions, masks.split(1, dim=1), strict=True):
            # A new hairline needs the mask's soft edge, but a dye would stain the skin there.
            painted = mask.square() * (1 - skin) if region is Region.HAIR else mask
            gains = gains + painted * _paints(face.detach())[region, :, None, None]
        return Shapes(x, styles, _spread_by(masks, parents), gains.exp())


def _spread_by(masks: Tensor, parents: Sequence[int]) -> Spread:
    """`masks` is [1, K, H, W]. Mask k leads from the row `parents[k]` to the row k + 1."""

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
