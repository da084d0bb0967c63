"""The memory that one job works in."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.style.replay import Recorder


class Workspace:
    """Named buffers that every step, size and tile shares, and the limit on a tile's size.

    On a CPU a fresh large tensor costs a page fault for each 4 kB, which adds up to a third of a step.
    """

    def __init__(self, device: Device, tile_pixels: int, recorder: Recorder | None = None) -> None:
        self.recorder = recorder
        self.device = device
        self.tile_pixels = tile_pixels
        self._buffers: dict[str, Tensor] = {}

    def take(self, name: str, shape: Sequence[int], dtype: torch.dtype | None = None) -> Tensor:
        """An uninitialised tensor, valid until the same name is taken again."""
        dtype = dtype or self.device.dtype
        if self.device.is_gpu:  # PyTorch already recycles a GPU's memory
            return torch.empty(shape, dtype=dtype, device=self.device.place)
        count = math.prod(shape)
        if name not in self._buffers or len(self._buffers[name]) < count:
            self._buffers[name] = torch.empty(count, dtype=dtype)
        return self._buffers[name][:count].view(tuple(shape))

    def shrink(self) -> None:
        """Let go of everything, and use tiles of half the area, and no graphs, from now on."""
        self._buffers.clear()
        self.tile_pixels //= 2
        if self.recorder:
            self.recorder.release()
            self.recorder = None
        if self.device.is_gpu:
            torch.get_device_module(self.device.place).empty_cache()


def default_tile_pixels(device: Device) -> int:
    """The largest tile whose activations fit in 0.65 GB, or in 1.6 GB on CUDA."""
    values_per_pixel = 400
    budget = 1.6e9 if device.place.type == "cuda" else 0.65e9
    return int(budget / (values_per_pixel * device.dtype.itemsize))


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA has an exception for it; the CPU's and Apple's allocators say it in words."""
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    return isinstance(error, RuntimeError) and any(
        words in str(error) for words in ("DefaultCPUAllocator", "MPS backend out of memory")
    )
