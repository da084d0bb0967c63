"""Reads a StyleGAN2 checkpoint's weights, and runs nothing that is in the file.

The best-known checkpoints are older than PyTorch's zip format, and `weights_only` refuses those. They are five
pickles, of which the fourth is the content and the fifth lists its storages, and then each storage's length and bytes.
"""

import argparse
import os
import pickle
import zipfile
from collections.abc import Mapping
from io import BufferedReader
from typing import Any

import torch
from torch import Tensor

KINDS = {
    "Float": torch.float,
    "Half": torch.half,
    "Double": torch.double,
    "Long": torch.long,
    "Int": torch.int,
    "Byte": torch.uint8,
}
STORAGES = {f"{kind}Storage": dtype for kind, dtype in KINDS.items()}


def read_weights(file: BufferedReader) -> Mapping[str, Tensor]:
    """Its `g_ema`. Beside that it may hold only tensors, plain values and the trainer's arguments."""
    is_zip = zipfile.is_zipfile(file)
    file.seek(0)
    if not is_zip:
        return _read_old(file)
    with torch.serialization.safe_globals([argparse.Namespace]):
        return dict(torch.load(file, map_location="cpu", weights_only=True)["g_ema"])


def _read_old(file: BufferedReader) -> Mapping[str, Tensor]:
    dtypes: dict[str, torch.dtype] = {}

    class Record(dict[Any, Any]):
        """A dict that takes attributes."""

    class Inert(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            match module, name:
                case ("collections", "OrderedDict") | ("argparse", "Namespace"):
                    return Record
                case "torch._utils", "_rebuild_tensor_v2":
                    return lambda key, offset, size, stride, *_: (key, size, stride, offset)
                case "torch", _ if name in STORAGES:
                    return name
            raise pickle.UnpicklingError(f"{module}.{name} is not data")

        def persistent_load(self, storage: Any) -> Any:
            _, kind, key, *_ = storage
            dtypes[key] = STORAGES[kind]
            return key

    *_, content, keys = (Inert(file).load() for _ in range(5))
    wanted, storages = {key for key, *_ in content["g_ema"].values()}, {}
    for key in keys:
        length = int.from_bytes(file.read(8), "little") * dtypes[key].itemsize
        if key in wanted:
            storages[key] = torch.frombuffer(bytearray(file.read(length)), dtype=dtypes[key])
        else:
            file.seek(length, os.SEEK_CUR)
    return {name: storages[key].as_strided(*view) for name, (key, *view) in content["g_ema"].items()}
