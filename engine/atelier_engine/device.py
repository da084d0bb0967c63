"""Where the engine runs, and at what precision."""

import shutil
from dataclasses import dataclass

import torch

from atelier_engine.errors import EngineError


@dataclass(frozen=True)
class Device:
    place: torch.device
    dtype: torch.dtype
    """The precision of convolutions and large products. Losses and optimisers stay in float32."""

    @classmethod
    def choose(cls, name: str = "auto", precision: str = "auto") -> Device:
        """`name` is auto, cpu, mps, cuda or cuda:N, and `precision` is auto, float32 or bfloat16."""
        if name == "auto":
            name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        place = torch.device(name)
        if place.type != "cpu" and (place.index or 0) >= torch.get_device_module(place).device_count():
            raise EngineError(f"PyTorch finds no device called {name}; set ATELIER_DEVICE to auto or cpu.")
        if precision == "auto":
            precision = "bfloat16" if has_bfloat16_units(place) else "float32"
        return cls(place, getattr(torch, precision))

    @property
    def is_gpu(self) -> bool:
        return self.place.type != "cpu"

    def __str__(self) -> str:
        if self.place.type == "cuda":
            hardware = torch.cuda.get_device_name(self.place)
        else:
            hardware = "Apple GPU" if self.is_gpu else f"threads: {torch.get_num_threads()}"
        return f"{self.place} ({hardware}, {str(self.dtype).removeprefix('torch.')})"

    def unused_gpu_warning(self) -> str | None:
        if self.is_gpu:
            return None
        if torch.cuda.is_available() or torch.backends.mps.is_available():
            return "A GPU is present but unused: set ATELIER_DEVICE to auto."
        if shutil.which("nvidia-smi"):
            return "An NVIDIA driver is present, but this PyTorch cannot use it: install a CUDA build that matches it."
        return None


def has_bfloat16_units(place: torch.device) -> bool:
    """Elsewhere bfloat16 is emulated, and slower than float32."""
    if place.type == "cuda":
        return torch.cuda.get_device_capability(place) >= (8, 0)
    return place.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
