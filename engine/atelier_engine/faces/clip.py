"""CLIP ViT-B/32, run straight from its published tensors.

open_clip takes seconds to import and to initialise, and always reads 77 tokens where a prompt has about ten.
"""

import importlib.util
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import torch
import torch.nn.functional as F
from safetensors import safe_open
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from atelier_engine.device import Device
from atelier_engine.errors import ModelError

SIDE = 224
PATCH = 32
MAX_TOKENS = 77
LAYERS = 12
HEAD_WIDTH = 64
QUICK_GELU = 1.702
PIXEL_MEAN = (0.48145466, 0.4578275, 0.40821073)
PIXEL_STD = (0.26862954, 0.26130258, 0.27577711)


class Tower:
    """One of CLIP's two transformers. Products run at the device's precision, and the residual stream in float32."""

    def __init__(self, path: Path, device: Device, prefix: str, others: Sequence[str]) -> None:
        self._dtype = device.dtype
        self.weights: dict[str, Tensor] = {}
        with safe_open(path, "pt") as file:
            for name in file.keys():  # noqa: SIM118
                short = name.removeprefix(prefix)
                if name.startswith(prefix) and short.startswith(("transformer.", *others)):
                    is_product = ".attn." in name or ".mlp." in name or ".conv1." in name
                    tensor = file.get_tensor(name).to(device.place, device.dtype if is_product else torch.float32)
                    self.weights[short.removeprefix("transformer.resblocks.")] = tensor

    def __call__(self, x: Tensor, *, causal: bool) -> Tensor:
        """[B, tokens, width] -> the same shape."""
        for layer in range(LAYERS):
            mixed = self._linear(self.normalise(x, f"{layer}.ln_1"), f"{layer}.attn.in_proj_")
            query, key, value = mixed.unflatten(2, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
            attended = F.scaled_dot_product_attention(query, key, value, is_causal=causal)
            x = x + self._linear(attended.transpose(1, 2).flatten(2), f"{layer}.attn.out_proj.")
            hidden = self._linear(self.normalise(x, f"{layer}.ln_2"), f"{layer}.mlp.c_fc.")
            x = x + self._linear(F.silu(QUICK_GELU * hidden) / QUICK_GELU, f"{layer}.mlp.c_proj.")
        return x

    def normalise(self, x: Tensor, name: str) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _linear(self, x: Tensor, prefix: str) -> Tensor:
        return F.linear(x.to(self._dtype), self.weights[f"{prefix}weight"], self.weights[f"{prefix}bias"])


class Clip:
    """Each half loads when it is first used: a slider needs neither, and a global direction only the text's."""

    def __init__(self, path: Path, device: Device) -> None:
        self._path = path
        self._device = device
        self._mean, self._std = torch.tensor([PIXEL_MEAN, PIXEL_STD], device=device.place)[:, :, None, None]

    def load(self) -> None:
        """Load both halves now."""
        _ = self._tokenizer, self._text, self._vision

    def see(self, pictures: Tensor) -> Tensor:
        """[B, 3, H, W] in -1..1 -> [B, 512] unit vectors."""
        tower = self._vision
        if pictures.shape[-1] != SIDE:
            pictures = F.interpolate(pictures, SIDE, mode="bilinear")
        pixels = ((pictures / 2 + 0.5 - self._mean) / self._std).to(self._device.dtype)
        patches = pixels.unflatten(3, (-1, PATCH)).unflatten(2, (-1, PATCH)).permute(0, 2, 4, 1, 3, 5)
        x = F.linear(patches.flatten(3).flatten(1, 2), tower.weights["conv1.weight"].flatten(1)).float()
        x = torch.cat([tower.weights["class_embedding"].expand(len(x), 1, -1), x], dim=1)
        x = tower(tower.normalise(x + tower.weights["positional_embedding"], "ln_pre"), causal=False)
        return F.normalize(tower.normalise(x[:, 0], "ln_post") @ tower.weights["proj"], dim=1)

    def see_one(self, picture: Tensor) -> Tensor:
        """`see` for a [1, 3, H, W] picture whose gradient is taken, if at all, before the next call. Returns [512].

        One picture leaves a GPU waiting for Python, so there the kernels are recorded once and replayed.
        """
        if not picture.is_cuda:
            return self.see(picture)[0]
        return self._recording(F.interpolate(picture, SIDE, mode="bilinear").contiguous())[0].clone()

    def read(self, texts: Sequence[str]) -> Tensor:
        """[len(texts), 512] unit vectors. What does not fit in CLIP's 77 tokens is left out."""
        tower, tokenizer = self._text, self._tokenizer
        rows = [
            torch.tensor([tokenizer.sot_token_id, *tokenizer.encode(text)[: MAX_TOKENS - 2], tokenizer.eot_token_id])
            for text in texts
        ]
        tokens = pad_sequence(rows, batch_first=True).to(self._device.place)
        x = tower.weights["token_embedding.weight"][tokens] + tower.weights["positional_embedding"][: tokens.shape[1]]
        ends = tower(x, causal=True)[range(len(rows)), [len(row) - 1 for row in rows]]
        return F.normalize(tower.normalise(ends, "ln_final") @ tower.weights["text_projection"], dim=1)

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text)) + 2

    def shorten(self, text: str) -> str:
        """The part of a text that fits."""
        return str(self._tokenizer.decode(self._tokenizer.encode(text)[: MAX_TOKENS - 2]))

    @cached_property
    def _recording(self) -> Callable[[Tensor], Tensor]:
        sample = torch.zeros(1, 3, SIDE, SIDE, device=self._device.place, requires_grad=True)
        with torch.enable_grad(), torch.cuda.device(self._device.place):
            return cast("Callable[[Tensor], Tensor]", torch.cuda.make_graphed_callables(self.see, (sample,)))

    @cached_property
    def _vision(self) -> Tower:
        others = ("conv1", "class_embedding", "positional_embedding", "ln_", "proj")
        return Tower(self._path, self._device, "visual.", others)

    @cached_property
    def _text(self) -> Tower:
        others = ("token_embedding", "positional_embedding", "ln_final", "text_projection")
        return Tower(self._path, self._device, "", others)

    @cached_property
    def _tokenizer(self) -> Any:
        """open_clip's tokenizer module stands alone, so it can be loaded without the rest of that package."""
        package = importlib.util.find_spec("open_clip")
        if package is None or package.origin is None:
            raise ModelError("Face edits need the open-clip-torch package: install atelier-bot[worker].")
        spec = importlib.util.spec_from_file_location("clip_tokenizer", Path(package.origin).with_name("tokenizer.py"))
        assert spec is not None
        assert spec.loader is not None
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module.SimpleTokenizer()
