"""Resizing and blurring of [C, H, W] tensors, in time that grows with the pixel count."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

type Shape = tuple[int, int]
"""Height and width."""

LOBES = 3
BAND = 128
"""Output pixels for each dense piece of a resizing matrix, which is zero far from its diagonal."""


def fit(shape: Shape, long_side: int) -> Shape:
    height, width = (max(1, round(side * long_side / max(shape))) for side in shape)
    return height, width


def shape_of(picture: Tensor) -> Shape:
    return picture.shape[-2], picture.shape[-1]


class Resampler:
    """Lanczos resizing as Pillow does it, with its exact transpose for gradients."""

    def __init__(self, source: Shape, target: Shape, place: torch.device) -> None:
        self._source, self._same = source, source == target
        self._rows, self._columns = (
            [] if self._same else _bands(old, new, place) for old, new in zip(source, target, strict=True)
        )

    def __call__(self, picture: Tensor) -> Tensor:
        if self._same:
            return picture
        picture = torch.cat([band @ picture[:, span] for span, band in self._rows], dim=1)
        return torch.cat([picture[:, :, span] @ band.T for span, band in self._columns], dim=2)

    def add_transposed(self, gradient: Tensor, total: Tensor) -> None:
        """Add a gradient at the target's size to `total`, at the source's."""
        if self._same:
            total += gradient
            return
        wide = gradient.new_zeros(*gradient.shape[:2], self._source[1])
        for (span, band), part in zip(self._columns, gradient.split(BAND, dim=2), strict=True):
            wide[:, :, span].add_(part @ band)
        for (span, band), part in zip(self._rows, wide.split(BAND, dim=1), strict=True):
            total[:, span].add_(band.T @ part)


def _bands(old: int, new: int, place: torch.device) -> list[tuple[slice, Tensor]]:
    step = old / new
    stretch = max(step, 1)
    bands = []
    for first in range(0, new, BAND):
        last = min(first + BAND, new)
        start = max(0, math.floor(first * step - LOBES * stretch))
        stop = min(old, math.ceil(last * step + LOBES * stretch))
        centres = (torch.arange(first, last, device=place) + 0.5) * step
        distance = (torch.arange(start, stop, device=place) + 0.5 - centres[:, None]) / stretch
        band = torch.sinc(distance) * torch.sinc(distance / LOBES) * (distance.abs() < LOBES)
        bands.append((slice(start, stop), band / band.sum(1, keepdim=True)))
    return bands


def resize(picture: Tensor, shape: Shape) -> Tensor:
    return Resampler(shape_of(picture), shape, picture.device)(picture)


def blur(picture: Tensor) -> Tensor:
    """A binomial blur five pixels wide."""
    picture = F.pad(picture, (2, 2, 2, 2), mode="replicate")
    for _ in range(4):
        picture = picture[:, 1:] + picture[:, :-1]
        picture = picture[:, :, 1:] + picture[:, :, :-1]
    return picture.div_(256)
