"""The numerical parts, each against a plain reference. None needs the model."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image

from atelier_engine.device import Device
from atelier_engine.errors import EngineError
from atelier_engine.style.convolution import PlainConvolution, WinogradConvolution, make_convolution
from atelier_engine.style.distances import SOFTENING, Wasserstein, matrix_roots, newton_schulz
from atelier_engine.style.layers import LAYER_NAMED, LAYERS, parse_layers
from atelier_engine.style.optimisers import Adam, Lbfgs
from atelier_engine.style.options import StylizeOptions
from atelier_engine.style.plan import plan_scales
from atelier_engine.style.resample import Resampler, blur, resize
from atelier_engine.style.statistics import VARIANCE_FLOOR, Gaussian, Moments
from atelier_engine.style.strokes import Strokes
from atelier_engine.style.tiles import cut
from atelier_engine.style.workspace import Workspace, is_out_of_memory

CPU = Device.choose("cpu", "float32")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("shape", [(2, 3), (24, 24), (37, 130), (131, 45), (3, 1100)])
@pytest.mark.parametrize("has_bias", [False, True])
def test_every_convolution_matches_pytorchs(shape, has_bias):
    x, weight, bias = torch.randn(*shape, 16), torch.randn(24, 16, 3, 3), torch.randn(24) if has_bias else None
    expected = F.conv2d(x.permute(2, 0, 1), weight, bias, padding=1).permute(1, 2, 0)
    plain = PlainConvolution(weight, bias)
    for convolution in (plain, make_convolution(weight, bias, CPU), WinogradConvolution(weight, bias, plain)):
        found = convolution(x, Workspace(CPU, 0), "result")
        torch.testing.assert_close(found, expected.relu() if has_bias else expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("target", [(37, 150), (301, 700)])
def test_resizing_matches_pillows_and_has_an_exact_transpose(target):
    picture, gradient = torch.rand(1, 150, 333), torch.randn(1, *target)
    resampler = Resampler((150, 333), target, CPU.place)
    expected = Image.fromarray(picture[0].numpy()).resize(target[::-1], Image.Resampling.LANCZOS)
    np.testing.assert_allclose(resampler(picture)[0], np.asarray(expected), atol=2e-4)
    back = torch.zeros_like(picture)
    resampler.add_transposed(gradient, back)
    assert (back * picture).sum().item() == pytest.approx((resampler(picture) * gradient).sum().item(), rel=1e-3)


def slanted_bars(shape):
    rows, columns = torch.meshgrid(*map(torch.arange, shape), indexing="ij")
    return ((rows + 2 * columns) % 23 < 9).float().expand(3, *shape)


def sample_strokes(painting, opacity=None):
    return Strokes.sample(painting, opacity, 2, 1, torch.Generator().manual_seed(0))


@pytest.mark.parametrize("shape", [(32, 32), (70, 301)])
def test_strokes_give_a_blurred_picture_the_paintings_edges_back(shape):
    sharp = slanted_bars(shape)
    blurred = resize(resize(sharp, (shape[0] // 2, shape[1] // 2)), shape)
    detail = sample_strokes(slanted_bars((100, 100))).detail_for(blurred)
    assert F.cosine_similarity(detail.flatten(), (sharp - blurred).flatten(), dim=0) > 0.7


def test_no_strokes_come_from_the_transparent_part_of_a_painting():
    painting, opacity = torch.rand(3, 64, 128), torch.zeros(1, 64, 128)
    painting[:, :, 48:], opacity[:, :, 64:] = 0.5, 1
    assert sample_strokes(painting, opacity).details.abs().max() < 1e-3
    assert sample_strokes(painting).details.abs().max() > 0.1


def random_covariance(channels):
    cells = torch.randn(channels, 400) * torch.logspace(0, -1, channels)[:, None]
    return torch.cov(torch.linalg.qr(torch.randn(channels, channels)).Q @ cells)


def distance_between(mean, covariance, style):
    second = covariance + mean.outer(mean) - VARIANCE_FLOOR * torch.eye(len(mean))
    loss, slopes = Wasserstein({LAYERS[0]: style}, {LAYERS[0]: 1})({LAYERS[0]: Moments(mean, second)})
    return loss.item(), slopes[LAYERS[0]]


def test_wasserstein_is_the_textbook_distance_between_gaussians():
    def root(matrix):
        values, vectors = torch.linalg.eigh(matrix.double())
        return vectors * values.sqrt() @ vectors.T

    ours, theirs, shift = random_covariance(64), random_covariance(64), 0.1 * torch.randn(64)
    spread = ours + theirs - 2 * root(root(theirs) @ ours.double() @ root(theirs))
    loss, _ = distance_between(shift, ours, Gaussian.fit(torch.zeros(64), theirs))
    assert loss == pytest.approx((shift.square().sum() + spread.trace()).item() / 64, rel=0.03)  # it is softened


def test_wasserstein_is_flat_and_zero_at_the_style_itself():
    style = Gaussian.fit(torch.rand(300), random_covariance(300))
    loss, slope = distance_between(style.mean, style.covariance(), style)
    assert abs(loss) < 1e-4
    assert (slope.matrix * 300).abs().max() < 0.01


def test_the_gpus_matrix_roots_agree_with_the_cpus():
    factors = torch.randn(3, 128, 40) * torch.tensor([1e-2, 1, 1e3])[:, None, None]  # far from full rank
    matrices = factors @ factors.mT
    matrices += SOFTENING**2 * torch.linalg.matrix_norm(matrices, 2, keepdim=True) * torch.eye(128)
    for found, expected in zip(newton_schulz(matrices), matrix_roots(matrices), strict=True):
        for one, other in zip(found, expected, strict=True):
            assert (one - other).norm() < 0.02 * other.norm()


def test_the_gpus_matrix_roots_survive_an_eigenvalue_rounded_below_zero():
    matrices = torch.diag_embed(torch.tensor([[4, 1, -4e-5], [4, 1, 0.25]]))
    traces, inverse_roots = newton_schulz(matrices)
    assert 0 < traces[0] <= 3
    assert inverse_roots[0].abs().max() < 1
    assert traces[1] == pytest.approx(3.5, rel=1e-3)


@pytest.mark.parametrize(("kind", "steps", "left"), [(Lbfgs, 40, 0.01), (Adam, 150, 0.05)])
def test_optimisers_find_the_bottom_of_a_bowl(kind, steps, left):
    target, picture = blur(torch.rand(3, 20, 20)), torch.zeros(3, 20, 20)
    steepness = torch.logspace(0, 1.5, 20)
    optimiser = kind(picture, 0.02, steps)
    for _ in range(steps):
        optimiser.step(picture, steepness * (picture - target))
    assert (picture - target).norm() < left * target.norm()


@pytest.mark.parametrize("kind", [Lbfgs, Adam])
def test_a_flat_loss_leaves_the_picture_alone(kind):
    picture = torch.full((3, 8, 8), 0.5)
    optimiser = kind(picture, 0.02, 4)
    for _ in range(4):
        optimiser.step(picture, torch.zeros_like(picture))
    assert (picture == 0.5).all()


@pytest.mark.parametrize("shape", [(4096, 4096), (33, 4001), (1531, 777)])
@pytest.mark.parametrize("name", ["relu1_1", "relu3_1", "relu5_3"])
def test_tiles_cover_each_pixel_once_within_the_limit(shape, name):
    covered = np.zeros(shape, np.uint8)
    for tile in cut(*shape, LAYER_NAMED[name], 200_000):
        covered[tile.own] += 1
        assert covered[tile.seen].size < 1.1 * 200_000
    assert (covered == 1).all()


@pytest.mark.parametrize("quality", ["draft", "standard", "best"])
def test_planned_work_grows_slower_than_the_pixel_count(quality):
    def work(side):
        scales = plan_scales((side, side), StylizeOptions(quality=quality))
        return sum(scale.steps * sum(below.cost for below in scales[: at + 1]) for at, scale in enumerate(scales))

    assert all(work(side) < work(512) * (side / 512) ** 2 for side in (768, 1024, 2048, 4096))


def test_layers_are_read_as_people_type_them():
    assert parse_layers(" ReLU1_1 : 3,relu2_1, ") == {LAYER_NAMED["relu1_1"]: 0.75, LAYER_NAMED["relu2_1"]: 0.25}


@pytest.mark.parametrize("weight", ["1e308", "5e-324"])
def test_only_the_proportions_of_layer_weights_count(weight):
    assert list(parse_layers(f"relu1_1:{weight},relu2_1:{weight}").values()) == [0.5, 0.5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pool3", "no layer called pool3"),
        ("16", "no layer called 16"),
        ("relu1_1:nan", "above 0"),
        (",", "at least"),
        ("relu1_1:4, relu1_1", "named twice"),
    ],
)
def test_wrong_layers_are_refused_by_name(text, cause):
    with pytest.raises(EngineError, match=cause):
        parse_layers(text)


def test_the_cpus_own_out_of_memory_error_is_recognised():
    with pytest.raises(RuntimeError) as caught:
        torch.empty(2**60, dtype=torch.uint8)
    assert is_out_of_memory(caught.value)
    assert not is_out_of_memory(RuntimeError("shapes cannot be multiplied"))
