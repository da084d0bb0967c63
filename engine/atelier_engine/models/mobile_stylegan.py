"""Converts the wheel that MobileStyleGAN's author publishes to safetensors.

The wheel holds each network as OpenVINO IR: an XML graph whose constants point into a file of raw float32.
The converted tensors, for N in 0..7 and blocks B in 0..6 (8 to 512 px), are:

    mapping.N.weight, .bias          [512, 512], [512], with the learning-rate scale folded in
    constant                         [1, 512, 4, 4]
    LAYER.modulation.weight, .bias   [in, 512], [in], for each layer below and for blocks.B.up
    stem.weight                      [512, 512, 3, 3]
    blocks.B.conv1.depthwise         [in, 1, 3, 3], and the same for conv2
    blocks.B.conv1.weight            [out, in, 1, 1], and the same for conv2
    LAYER.noise                      [1, 1, H, W], for the stem, conv1 and conv2
    LAYER.bias                       [out], for those and to_bands
    to_bands.weight                  [12, 64, 1, 1], the picture's Haar bands

Demodulation is folded into the weights. The modulation's scale, 1 / sqrt(in × kernel area), is not.
"""

import math
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save

type Array = NDArray[np.float32]

BLOCKS = 7
CONVOLUTIONS = ["stem", *(f"blocks.{block}.conv{number}" for block in range(BLOCKS) for number in (1, 2))]
RENAMES = {
    "m.input.input": "constant",
    "m.conv1": "stem",
    f"m.layers.{BLOCKS - 1}.to_img": "to_bands",
    "m.layers": "blocks",
    ".conv.": ".",
    "weight_dw": "depthwise",
}


class Constant(NamedTuple):
    name: str
    operation: str
    """The type of the layer that reads it."""
    values: Array


def convert(wheel_path: Path, destination: Path) -> None:
    with zipfile.ZipFile(wheel_path) as wheel:
        tensors = dict(_mapping_tensors(wheel)) | dict(_synthesis_tensors(wheel))
    # save_file would make the file private to this user, unlike the others in a shared models folder.
    destination.write_bytes(save(tensors))


def _mapping_tensors(wheel: zipfile.ZipFile) -> Iterator[tuple[str, Array]]:
    constants = list(_constants(wheel, "MappingNetwork"))
    for operation, part in (("MatMul", "weight"), ("Reshape", "bias")):
        for index, values in enumerate(c.values for c in constants if c.operation == operation):
            yield f"mapping.{index}.{part}", values


def _synthesis_tensors(wheel: zipfile.ZipFile) -> Iterator[tuple[str, Array]]:
    folded = []
    for constant in _constants(wheel, "SynthesisNetwork"):
        name, _, values = constant
        if not name.startswith("m."):
            folded.append(constant)
            continue
        for old, new in RENAMES.items():
            name = name.replace(old, new)
        yield name, values.ravel() if name.endswith("bias") else values[:, 0] if name.endswith("depthwise") else values
    # What the exporter folded has lost its name, but comes in the order of the layers.
    for operation, part in (("Convolution", "weight"), ("Add", "noise")):
        for layer, values in zip(CONVOLUTIONS, (c.values for c in folded if c.operation == operation), strict=True):
            yield f"{layer}.{part}", values


def _constants(wheel: zipfile.ZipFile, network: str) -> Iterator[Constant]:
    graph = ElementTree.fromstring(wheel.read(f"random_face/data/{network}.xml"))
    numbers = wheel.read(f"random_face/data/{network}.bin")
    operations = {layer.attrib["id"]: layer.attrib["type"] for layer in graph.iterfind("layers/layer")}
    readers = {edge.attrib["from-layer"]: edge.attrib["to-layer"] for edge in graph.iterfind("edges/edge")}
    for layer in graph.iterfind("layers/layer[@type='Const']"):
        for data in layer.iterfind("data[@element_type='f32']"):
            shape = [int(side) for side in data.attrib["shape"].split(",") if side]
            values = np.frombuffer(numbers, np.float32, math.prod(shape), int(data.attrib["offset"]))
            yield Constant(layer.attrib["name"], operations[readers[layer.attrib["id"]]], values.reshape(shape))
