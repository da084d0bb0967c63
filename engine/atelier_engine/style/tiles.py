"""Cutting a picture into tiles whose features are exactly those of the whole."""

import itertools
import math
from dataclasses import dataclass

from torch import Tensor

from atelier_engine.style.layers import Layer

type Window = tuple[slice, slice]


@dataclass(frozen=True)
class Tile:
    own: Window
    """The pixels that this tile answers for. Tiles do not overlap here."""
    seen: Window
    """Those, and the margin that the deepest layer needs around them."""

    def crop(self, picture: Tensor) -> Tensor:
        """The seen part of a [C, H, W] picture."""
        return picture[:, self.seen[0], self.seen[1]]

    def cells(self, layer: Layer) -> Window:
        """Where the tile's feature map lies in the whole picture's."""
        rows, columns = (slice(span.start // layer.stride, span.stop // layer.stride) for span in self.seen)
        return rows, columns

    def own_cells(self, layer: Layer) -> Window:
        """Where the tile's own part lies in its feature map."""
        rows, columns = (
            slice((own.start - seen.start) // layer.stride, (own.stop - seen.start) // layer.stride)
            for own, seen in zip(self.own, self.seen, strict=True)
        )
        return rows, columns


def cut(height: int, width: int, deepest: Layer, most_pixels: int) -> list[Tile]:
    """Nearly square tiles of at most about `most_pixels`, margins included, aligned with every pooling."""
    margin = math.ceil(deepest.reach / deepest.stride) * deepest.stride
    down = across = 1

    def seen_length(length: int, parts: int) -> float:
        return length / parts + margin * min(parts - 1, 2)

    while seen_length(height, down) * seen_length(width, across) > most_pixels:
        if max(height / down, width / across) <= 2 * margin:  # smaller tiles would be mostly margin
            break
        if height / down > width / across:
            down += 1
        else:
            across += 1

    def spans(length: int, parts: int) -> list[tuple[slice, slice]]:
        edges = [length * part // parts // deepest.stride * deepest.stride for part in range(parts)] + [length]
        return [
            (slice(start, stop), slice(max(start - margin, 0), min(stop + margin, length)))
            for start, stop in itertools.pairwise(edges)
        ]

    return [
        Tile((own_rows, own_columns), (seen_rows, seen_columns))
        for own_rows, seen_rows in spans(height, down)
        for own_columns, seen_columns in spans(width, across)
    ]
