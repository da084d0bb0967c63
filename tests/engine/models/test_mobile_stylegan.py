import pytest
import torch
from safetensors.torch import load_file

from atelier_engine.models.catalogue import MOBILE_STYLEGAN
from atelier_engine.models.store import ModelStore
from benchmarks.yardstick.mobilestylegan import Generator

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def wheel(model_store):
    return model_store.published_path(MOBILE_STYLEGAN)


def test_the_converted_tensors_are_those_that_the_yardstick_reads(wheel, tmp_path):
    (tmp_path / wheel.name).write_bytes(wheel.read_bytes())
    tensors = load_file(ModelStore(tmp_path).path(MOBILE_STYLEGAN))
    reference = Generator(wheel)

    def take(name, expected):
        assert torch.equal(tensors.pop(name), expected), name

    def take_modulation(ours, theirs):
        take(f"{ours}.modulation.weight", reference.named[f"{theirs}.modulation.weight"])
        take(f"{ours}.modulation.bias", reference.named[f"{theirs}.modulation.bias"][0])

    for index, (weight, bias) in enumerate(reference.mapping):
        take(f"mapping.{index}.weight", weight)
        take(f"mapping.{index}.bias", bias)
    take("constant", reference.named["input.input"])
    for theirs in reference.mix:
        ours = "stem" if theirs == "conv1" else theirs.replace("layers", "blocks")
        take_modulation(ours, f"{theirs}.conv")
        take(f"{ours}.weight", reference.mix[theirs])
        take(f"{ours}.noise", reference.noise[theirs])
        take(f"{ours}.bias", reference.named[f"{theirs}.bias"].flatten())
        if ours != "stem":
            take(f"{ours}.depthwise", reference.named[f"{theirs}.conv.weight_dw"][:, 0])
    for block in range(7):
        take_modulation(f"blocks.{block}.up", f"layers.{block}.up")
    take_modulation("to_bands", "layers.6.to_img.conv")
    take("to_bands.weight", reference.named["layers.6.to_img.conv.weight"])
    take("to_bands.bias", reference.named["layers.6.to_img.bias"].flatten())
    assert not tensors
