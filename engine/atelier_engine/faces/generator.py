"""What the face editor needs of a StyleGAN: its mapping, its style channels and its blocks, one at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

from torch import Tensor

from atelier_engine.device import Device

type Spread = Callable[[Tensor, int], Tensor]
"""Turns rows of per-channel gains, [N, C], into [B, C, 1, 1] or into a [B, C, side, side] map."""


def everywhere(rows: Tensor, side: int) -> Tensor:
    return rows[:, :, None, None]


class StyleLayer(NamedTuple):
    """One modulation: it scales each of `channels` feature maps, which are `side` pixels wide."""

    channels: int
    side: int


class Generator(ABC):
    """A generator of aligned faces. Its weights are frozen, its noise is fixed, and gradients pass through it."""

    name: str
    """Names the network and its weights, in characters fit for a folder. Latents mean nothing under another name."""
    device: Device
    blocks: Sequence[Sequence[StyleLayer]]
    """The modulations of each block. Block i gives maps 4 * 2**i pixels wide, and the last is 256 or wider."""
    latent_size: int = 512

    @abstractmethod
    def to_w(self, z: Tensor) -> Tensor:
        """[B, latent_size] standard normal -> [B, latent_size] latent, in float32."""

    @abstractmethod
    def to_styles(self, w: Tensor) -> Tensor:
        """[B, latent_size] -> [B, S] in float32: an affine map to every layer's style, in the order of `blocks`."""

    @abstractmethod
    def run_block(self, index: int, x: Tensor | None, styles: Sequence[Tensor]) -> Tensor:
        """Run one block on the output of the one before (None for the first), in `device.dtype`.

        Each style is [B, channels, 1, 1], or [B, channels, side, side] where it varies over the picture.
        Returns [B, C, H, W]. A network with an RGB skip path carries it as three more channels.
        The last block returns the picture alone: [B, 3, H, W] in about -1..1.
        """

    def synthesise(self, styles: Tensor, block_count: int | None = None) -> Tensor:
        """[B, S] -> the output of the first `block_count` blocks, which by default is the picture."""
        return self.run_blocks(0, block_count, None, styles, everywhere)

    def run_blocks(self, first: int, end: int | None, x: Tensor | None, styles: Tensor, spread: Spread) -> Tensor:
        """Run the blocks from `first` up to `end`, with [N, S] styles that `spread` lays over the picture."""
        styles = styles[:, self.channels_before(first) :].to(self.device.dtype)
        remaining = iter(styles.split([layer.channels for block in self.blocks[first:] for layer in block], dim=1))
        for index, layers in enumerate(self.blocks[first:end], start=first):
            x = self.run_block(index, x, [spread(next(remaining), layer.side) for layer in layers])
        assert x is not None
        return x

    def channels_before(self, block: int | None) -> int:
        return sum(layer.channels for layers in self.blocks[:block] for layer in layers)
