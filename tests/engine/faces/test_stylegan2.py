import argparse
import re

import numpy as np
import pytest
import torch

from atelier_engine.device import Device
from atelier_engine.errors import ModelError
from atelier_engine.faces.generator import everywhere
from atelier_engine.faces.stylegan2 import StyleGan2, load_stylegan2
from tests.support.stylegan2 import random_checkpoint, random_weights

CPU = Device(torch.device("cpu"), torch.float32)
Z = torch.from_numpy(np.random.RandomState(1).normal(size=(2, 512))).float()

# What rosinality/stylegan2-pytorch (commit bef283a, on a CPU, with its stored noise) gives for Z and
# random_weights(). Only its table of channel counts was changed, to match these weights.
LATENTS = [[-0.09807, 2.12763, 1.51268, 0.94892], [-0.12207, 2.97834, 0.01762, -0.06299]]
PIXELS = {
    (0, 0): [[0.09518, 0.20453, -0.02557], [0.10298, 0.21881, -0.02752]],
    (0, 63): [[0.07069, 0.19605, -0.01901], [0.10741, 0.20486, -0.01435]],
    (63, 0): [[0.0405, 0.11755, -0.0708], [0.04483, 0.12754, -0.07993]],
    (63, 63): [[0.01948, 0.166, -0.02345], [0.04931, 0.16071, -0.0209]],
    (17, 40): [[0.04769, 0.01154, -0.08057], [0.16845, 0.15936, -0.08657]],
    (32, 31): [[0.04047, 0.23798, 0.00848], [0.20232, 0.20365, -0.04506]],
}
MEAN_SQUARES = [[0.01797, 0.05632, 0.0067], [0.03619, 0.04924, 0.01602]]
GRADIENTS = [
    [-0.01962, 0.07263, -0.62269, 0.13703],
    [0.22477, 0.28061, -0.41954, -0.32039],
]  # of the mean square by the latent, in thousandths


@pytest.fixture(scope="module")
def weights():
    return random_weights()


@pytest.fixture(scope="module")
def generator(weights):
    return StyleGan2(weights, CPU)


def draw(generator):
    return generator.synthesise(generator.to_styles(generator.to_w(Z)))


def assert_close(actual, expected):
    torch.testing.assert_close(actual, torch.as_tensor(expected), atol=1e-4, rtol=1e-3)


def test_latents_pictures_and_gradients_match_the_public_implementation(generator):
    w = generator.to_w(Z).requires_grad_()
    pictures = generator.synthesise(generator.to_styles(w))
    pictures.square().mean().backward()

    assert_close(w[:, :4], LATENTS)
    for (row, column), expected in PIXELS.items():
        assert_close(pictures[:, :, row, column], expected)
    assert_close(pictures.square().mean((2, 3)), MEAN_SQUARES)
    assert_close(w.grad[:, :4] * 1000, GRADIENTS)


def test_bfloat16_stays_close(weights, generator):
    pictures = draw(StyleGan2(weights, Device(CPU.place, torch.bfloat16)))
    assert pictures.dtype == torch.bfloat16
    assert (pictures - draw(generator)).abs().mean() < 0.01


def test_a_style_map_acts_only_where_it_differs(generator):
    styles = generator.to_styles(generator.to_w(Z))
    start = generator.synthesise(styles[:1], 3)

    def second_on_the_right(rows, side):
        is_right = torch.arange(side).expand(side, side) >= side // 2
        return torch.where(is_right, rows[1, :, None, None], rows[0, :, None, None])[None]

    mixed = generator.run_blocks(3, None, start, styles, second_on_the_right)
    first, second = (generator.run_blocks(3, None, start, row, everywhere) for row in styles.split(1))
    assert (first - second).abs().mean() > 0.01
    assert_close(mixed[..., :16], first[..., :16])
    assert_close(mixed[..., 48:], second[..., 48:])


def test_a_checkpoint_of_any_size_loads_and_is_named_by_its_content(tmp_path):
    small, large = (load_stylegan2(random_checkpoint(tmp_path / "g.pt", size), CPU) for size in (64, 128))
    assert draw(large).shape == (2, 3, 128, 128)
    assert re.fullmatch(r"stylegan2-[0-9a-f]{12}", small.name)
    assert small.name != large.name


@pytest.mark.parametrize("is_zip", [True, False])
def test_a_checkpoint_from_the_trainer_loads(tmp_path, weights, generator, is_zip):
    checkpoint = {"g_ema": weights, "args": argparse.Namespace(size=64), "ada_aug_p": 0.0}
    checkpoint["d"] = {"empty": torch.zeros(0), "random": torch.get_rng_state()}
    torch.save(checkpoint, tmp_path / "g.pt", _use_new_zipfile_serialization=is_zip)
    assert torch.equal(draw(load_stylegan2(tmp_path / "g.pt", CPU)), draw(generator))


def test_an_old_checkpoint_that_is_cut_short_is_refused(tmp_path, weights):
    path = tmp_path / "g.pt"
    torch.save({"g_ema": weights}, path, _use_new_zipfile_serialization=False)
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(ModelError, match="file of weights"):
        load_stylegan2(path, CPU)


def test_a_checkpoint_without_noise_always_draws_the_same(weights):
    quiet = {name: value for name, value in weights.items() if not name.startswith("noises.")}
    assert torch.equal(draw(StyleGan2(quiet, CPU)), draw(StyleGan2(quiet, CPU)))


@pytest.mark.parametrize("is_zip", [True, False])
def test_code_in_a_checkpoint_is_not_run(tmp_path, weights, capsys, is_zip):
    class Talkative:
        def __reduce__(self):
            return print, ("ran",)

    torch.save({"g_ema": weights, "extra": Talkative()}, tmp_path / "g.pt", _use_new_zipfile_serialization=is_zip)
    with pytest.raises(ModelError, match="file of weights"):
        load_stylegan2(tmp_path / "g.pt", CPU)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: {"g": {}}, "with g_ema"),
        (lambda: {"g_ema": {"mapping.fc0.weight": torch.zeros(1)}}, r"lacks 'input\.input'"),
        (lambda: {"g_ema": random_weights(32)}, "64 px or more"),
    ],
)
def test_a_foreign_checkpoint_is_refused(tmp_path, content, cause):
    torch.save(content(), tmp_path / "g.pt")
    with pytest.raises(ModelError, match=cause):
        load_stylegan2(tmp_path / "g.pt", CPU)
