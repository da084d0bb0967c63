"""Teaches a linear probe to find the lips, the irises and the skin, which the parser's clusters do not tell apart.

The lips are where the atlas's lipstick lands, an iris is a dark disc between two bright patches, and skin has the
colour of the cheeks. The labels are rough, and the probe, which cannot learn their mistakes, is better.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.atlas import Atlas
from atelier_engine.faces.clip import Clip
from atelier_engine.faces.colours import tints
from atelier_engine.faces.draft import DRAFT_BLOCKS, DRAFT_SIDE
from atelier_engine.faces.policy import Policy
from atelier_engine.faces.regions import FINE_SIDE, PARSE_BLOCKS, Part, coordinates, near_eyes, near_mouth
from atelier_engine.faces.render import Renderer
from atelier_engine.training.atlas import phrase_contrast

LIPSTICK = Policy({"meaning": 100, "pixels": 300, "outline": 100}, blocks=(3, None))
IRIS_RADIUS = 0.021
SURE_SHARE = 0.6
"""Of the faces. In the rest, glasses or a squint may have misled the search for irises."""
DECAY = 3e-5


def train_fine_parser(renderer: Renderer, atlas: Atlas, clip: Clip, styles: Tensor) -> dict[str, Tensor]:
    """`styles` is [N, S]; 400 faces are enough."""
    generator = renderer.generator

    def drafts(offset: Tensor) -> Tensor:
        batches = (styles + offset).split(2)
        return torch.cat([renderer.head(generator.synthesise(few, DRAFT_BLOCKS), few) for few in batches]).clamp(-1, 1)

    lipstick = phrase_contrast(clip, ("a face with red lipstick",), ("a face with pale lips",))
    move = atlas.space(LIPSTICK, frozenset()).steepest(atlas.gradient_of(lipstick))
    offset = atlas.styles_of(move, LIPSTICK).to(styles.device)
    painted, plain = drafts(8 * offset), drafts(-4 * offset)
    irises, sureness = _irises(plain)
    is_sure = sureness >= sureness.quantile(1 - SURE_SHARE)
    features = torch.cat([generator.synthesise(few, PARSE_BLOCKS) for few in styles.split(4)])
    some = slice(max(len(styles) // 4, 1))  # skin fills much of each picture
    faces = F.interpolate(renderer.parser.parts(features[some])[:, Part.FACE, None], DRAFT_SIDE, mode="bilinear")[:, 0]
    places = coordinates(styles.device, features.shape[2])
    probes = torch.cat(
        [
            _fit(features, _lips(painted - plain), near_mouth(*places)),
            _fit(features[is_sure], irises[is_sure], near_eyes(*places)),
            _fit(features[some], _skin(plain[some], faces), places[0] < 1),
        ]
    )
    return {"fine.weight": probes[:, :-1], "fine.bias": probes[:, -1]}


def _skin(drafts: Tensor, faces: Tensor) -> Tensor:
    """[N, 3, 256, 256] and [N, 256, 256] masks of the face -> that, with ears, neck and whatever has its colour."""
    cheeks = drafts[:, :, 128:176, 80:176].flatten(2).median(2).values[:, :, None, None]
    has_hue = F.cosine_similarity(tints(drafts), tints(cheeks), dim=1) > 0.96
    is_light = (drafts + 1).mean(1) > 0.55 * (cheeks + 1).mean(1)
    grain = F.avg_pool2d((drafts - F.avg_pool2d(drafts, 5, 1, 2)).abs().mean(1), 5, 1, 2)  # blond hair has the hue too
    across, down = coordinates(drafts.device, DRAFT_SIDE)
    is_likely = (down > 0.35) | (torch.hypot(across / 0.27, (down - 0.4) / 0.32) < 1)
    return torch.maximum(faces, (has_hue & is_light & (grain < 0.04) & is_likely).float())


def _lips(change: Tensor) -> Tensor:
    """[N, 3, 256, 256] -> [N, 256, 256]"""
    is_near = near_mouth(*coordinates(change.device, DRAFT_SIDE))
    redness = change[:, 0] - change[:, 1]
    skin, lips = redness[:, is_near].quantile(change.new_tensor([0.5, 0.98]), dim=1)[:, :, None, None]
    return torch.clamp(((redness - skin) / (lips - skin).clamp_min(1e-6) - 0.15) / 0.4, 0, 1) * is_near


def _irises(drafts: Tensor) -> tuple[Tensor, Tensor]:
    """[N, 3, 256, 256] -> [N, 256, 256] discs, and for each face the contrast of its less distinct one."""
    y, x = torch.meshgrid(*[torch.arange(-12.0, 13, device=drafts.device)] * 2, indexing="ij")
    disc = (torch.hypot(x, y) < 5) & (y.abs() < 3.5)
    whites = (x.abs() > 6) & (x.abs() < 10) & ((y - 0.5).abs() < 2)
    template = whites / whites.sum() - disc / disc.sum()
    contrast = F.conv2d(drafts.mean(1, keepdim=True), template[None, None], padding=12)[:, 0]

    _, down = coordinates(drafts.device, DRAFT_SIDE)
    right = down.T
    discs, contrasts = torch.zeros_like(contrast), []
    for centre in (0.37, 0.63):
        near_eye = torch.hypot((right - centre) / 0.04, (down - 0.47) / 0.015) < 1
        best, index = contrast[:, near_eye].max(1)
        dx, dy = (axis - axis[near_eye][index, None, None] for axis in (right, down))
        discs += torch.sigmoid((IRIS_RADIUS - torch.hypot(dx, 1.25 * dy)) / 0.002)
        contrasts.append(best)
    return discs, torch.minimum(*contrasts)


def _fit(features: Tensor, labels: Tensor, within: Tensor) -> Tensor:
    """Logistic regression from [N, C, 32, 32] to the 4 x 4 pixels that each feature stands for: [16, C + 1]."""
    cells = F.pixel_unshuffle(F.interpolate(labels[:, None], FINE_SIDE, mode="area"), 4)
    rows, targets = (maps[:, :, within].mT.flatten(0, 1).float() for maps in (features, cells))
    rows = F.pad(rows, (0, 1), value=1.0)
    gram = rows.T @ rows / len(rows)
    whiten: Tensor = torch.linalg.inv(torch.linalg.cholesky(gram + 1e-3 * gram.diag().diag())).T
    rows = rows @ whiten
    weights = rows.new_zeros(rows.shape[1], targets.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        error = F.binary_cross_entropy_with_logits(rows @ weights, targets) * targets.shape[1]
        total = 100 * (error + DECAY * weights.square().sum())  # L-BFGS stops at absolute thresholds
        (weights.grad,) = torch.autograd.grad(total, weights)
        return total

    optimiser.step(loss)
    return (whiten @ weights.detach()).T
