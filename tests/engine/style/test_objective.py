"""The hand-written loss and gradient against torchvision's VGG16 under autograd."""

from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from safetensors import safe_open

from atelier_engine.device import Device, has_bfloat16_units
from atelier_engine.models.catalogue import VGG16
from atelier_engine.style.distances import BLOCK, SOFTENING, Gram, Wasserstein
from atelier_engine.style.layers import LAYER_NAMED, LAYERS, parse_layers
from atelier_engine.style.objective import OVERFLOW_WEIGHT, Goal, Objective
from atelier_engine.style.pictures import to_tensor
from atelier_engine.style.plan import STYLE_LAYERS
from atelier_engine.style.resample import resize
from atelier_engine.style.scan import Network, survey
from atelier_engine.style.statistics import VARIANCE_FLOOR, Gaussian
from atelier_engine.style.vgg import Vgg
from atelier_engine.style.workspace import Workspace
from tests.support.paintings import photo, stripes

pytestmark = pytest.mark.models

WEIGHTS = parse_layers(STYLE_LAYERS)
CONTENT = LAYER_NAMED["relu4_2"]
SHAPES = [(75, 110), (38, 55)]


@pytest.fixture(scope="module")
def plain_vgg(model_store, device):
    from torchvision.models import vgg16  # seconds that a run without models need not spend

    with torch.device("meta"):
        layers = vgg16().features
    with safe_open(model_store.path(VGG16), "pt") as weights:
        layers.load_state_dict({key: weights.get_tensor(f"features.{key}") for key in layers.state_dict()}, assign=True)
    return layers.requires_grad_(False).to(device.place)


def make_network(model_store, device):
    return Network(Vgg(model_store.path(VGG16), device), Workspace(device, 10**6), lambda: None)


@pytest.fixture(scope="module")
def network(model_store, device):
    return make_network(model_store, Device(device.place, torch.float32))


def plain_features(plain_vgg, picture):
    """The output of every ReLU, in order, as [C, H, W]."""
    mean, deviation = picture.new_tensor([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)])[..., None, None]
    x, found = (picture - mean) / deviation, []
    for module in plain_vgg[:-1]:
        x = module(x)
        if isinstance(module, torch.nn.ReLU):
            found.append(x)
    return dict(zip(LAYERS, found, strict=True))


def plain_wasserstein(mean, second, style):
    covariance = second - mean.outer(mean) + VARIANCE_FLOOR * torch.eye(len(mean), device=mean.device)
    loss = (mean - style.mean).square().sum() + covariance.trace()
    for root in style.root.double().split(BLOCK, dim=1):
        variances, product = root.square().sum(0), root.T @ covariance @ root
        softening = (SOFTENING * variances.max()) ** 2
        softened = (variances**2 + softening).sqrt()
        loss = loss - 2 * (torch.linalg.eigvalsh(product) + softening).sqrt().sum()
        loss = loss + (product.diagonal() * (1 / softened - 1 / variances)).sum()
        loss = loss + (2 * softened - variances**2 / softened).sum()
    return loss / len(mean)


def plain_gram(mean, second, style):
    target = style.covariance() + style.mean.outer(style.mean)
    return 2 * target.diagonal().mean() * (second - target).square().sum() / target.square().sum()


def plain_loss(plain_vgg, picture, goals, styles, distance):
    loss = 0
    for goal, style in zip(goals, styles, strict=True):
        seen = resize(picture.clamp(0, 1), goal.shape)
        features = plain_features(plain_vgg, seen)
        ones = torch.ones_like(seen[:1])
        for layer, weight in WEIGHTS.items():
            shares = F.avg_pool2d(ones if goal.style_region is None else goal.style_region, layer.stride).flatten()
            cells, shares = features[layer].flatten(1).double(), shares.double() / shares.sum()
            loss = loss + weight * distance(cells @ shares, cells * shares @ cells.T, style[layer])
        emphasis = F.avg_pool2d(ones if goal.content_emphasis is None else goal.content_emphasis, CONTENT.stride)
        error = features[CONTENT] - goal.content[CONTENT].permute(2, 0, 1)
        loss = loss + 0.015 * (emphasis * error.square()).mean()
        if goal.anchor:
            loss = loss + (goal.anchor[1] * (seen - goal.anchor[0]).square()).mean()
        loss = loss + 2 * (seen.diff(dim=1).square().mean() + seen.diff(dim=2).square().mean())
    return loss


def make_problem(network, distance, shapes=SHAPES, weighted=False):
    """A noisy picture that leaves 0..1 here and there, its goals, and their styles."""
    place = network.workspace.device.place
    goals, styles = [], []
    for shape in shapes:
        moments, _ = survey(network, to_tensor(stripes(), (shape[1], shape[1]), place), None, WEIGHTS)
        styles.append({layer: Gaussian.fit(found.mean, found.covariance()) for layer, found in moments.items()})
        _, content = survey(network, to_tensor(photo(), shape, place), None, (), [CONTENT])
        ramp = torch.linspace(0, 1, shape[1], device=place).expand(1, *shape)
        region, emphasis, anchor = (ramp, 4 - 3 * ramp, (ramp.expand(3, -1, -1), 9 * ramp)) if weighted else [None] * 3
        goals.append(
            Goal(
                shape,
                list(WEIGHTS),
                distance(styles[-1], WEIGHTS),
                region,
                content,
                {CONTENT: 0.015},
                emphasis,
                anchor,
                2,
            )
        )
    noise = torch.randn(3, *shapes[0], generator=torch.Generator().manual_seed(0)).to(place)
    return to_tensor(photo(), shapes[0], place) + 0.1 * noise, goals, styles


def plain_loss_and_gradient(plain_vgg, picture, *problem):
    picture = picture.clone().requires_grad_()
    loss = plain_loss(plain_vgg, picture, *problem)
    (loss + OVERFLOW_WEIGHT * (picture - picture.clamp(0, 1)).square().mean()).backward()
    return loss.item(), picture.grad * picture.numel()


def relative_error(found, expected):
    return ((found - expected).norm() / expected.norm()).item()


@pytest.fixture(autouse=True)
def full_float32():
    """cuDNN rounds float32 convolutions to 10 bits unless told not to."""
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("distance", "plain_distance"), [(Wasserstein, plain_wasserstein), (Gram, plain_gram)])
def test_loss_and_gradient_match_autograd(network, plain_vgg, distance, plain_distance, weighted):
    picture, goals, styles = make_problem(network, distance, weighted=weighted)
    expected_loss, expected = plain_loss_and_gradient(plain_vgg, picture, goals, styles, plain_distance)
    losses, gradient = Objective(network, goals)(picture)
    assert losses.sum().item() == pytest.approx(expected_loss, rel=2e-3)
    assert relative_error(gradient, expected) < 0.02


def test_bfloat16_agrees_with_autograd(model_store, device, plain_vgg):
    if not has_bfloat16_units(device.place):
        pytest.skip("this device has no bfloat16 units")
    network = make_network(model_store, Device(device.place, torch.bfloat16))
    picture, goals, styles = make_problem(network, Wasserstein)
    expected_loss, expected = plain_loss_and_gradient(plain_vgg, picture, goals, styles, plain_wasserstein)
    losses, gradient = Objective(network, goals)(picture)
    assert losses.sum().item() == pytest.approx(expected_loss, rel=0.02)
    assert F.cosine_similarity(gradient.flatten(), expected.flatten(), dim=0) > 0.98


@pytest.mark.parametrize("weighted", [False, True])
def test_tiles_give_the_whole_pictures_loss_and_gradient(network, weighted):
    picture, goals, _ = make_problem(network, Wasserstein, shapes=[(150, 283)], weighted=weighted)
    whole_losses, whole = Objective(network, goals)(picture)
    tiles = []
    small = Network(network.vgg, Workspace(network.workspace.device, 20_000), lambda: tiles.append(1))
    losses, gradient = Objective(small, goals)(picture)
    assert len(tiles) >= 2 * 6
    assert losses.tolist() == pytest.approx(whole_losses.tolist(), rel=1e-3)
    assert relative_error(gradient, whole) < 0.01


# The tutorial that this method comes from has three faults, and together they leave it with no style at all.


def test_the_gram_matrices_alone_move_the_picture(network):
    """The tutorial computes them under no_grad."""
    picture, goals, _ = make_problem(network, Gram)
    objective = Objective(network, [replace(goal, content={}, roughness_weight=0) for goal in goals])
    picture = picture.clamp(0, 1)
    before, gradient = objective(picture)
    after, _ = objective(picture - 0.01 * gradient / gradient.std())
    assert after[0] < 0.99 * before[0]


def test_the_network_tells_dark_colours_apart(network, plain_vgg):
    """The tutorial clamps the normalised picture to 0..1, which makes everything under mid-grey the same."""
    place, first = network.workspace.device.place, LAYERS[0]
    found = []
    for grey in (0.05, 0.3):
        picture = torch.full((3, 32, 32), grey, device=place)
        found.append(survey(network, picture, None, (), [first])[1][first].permute(2, 0, 1))
        assert relative_error(found[-1], plain_features(plain_vgg, picture)[first]) < 1e-4
    assert relative_error(*found) > 0.1


def test_every_named_layer_is_the_relu_of_that_name(network, plain_vgg):
    """The tutorial picks layers by index, and its 16 is a pooling."""
    picture = to_tensor(photo(), (48, 64), network.workspace.device.place)
    _, found = survey(network, picture, None, (), LAYERS)
    for layer, expected in plain_features(plain_vgg, picture).items():
        assert expected.shape[1] == 48 // 2 ** (int(layer.name[4]) - 1)
        assert relative_error(found[layer].permute(2, 0, 1), expected) < 1e-3
