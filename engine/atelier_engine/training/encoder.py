"""Trains the photo encoder on generated pairs of latent and picture. No real face is used."""

import math
import time
from collections.abc import Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.atlas import LEVEL_BLOCKS, level_styles
from atelier_engine.faces.draft import DRAFT_BLOCKS
from atelier_engine.faces.generator import Generator, everywhere
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.library import as_section
from atelier_engine.faces.regions import PARSE_BLOCKS
from atelier_engine.faces.render import to_image
from atelier_engine.photos.encoder import ENCODER
from atelier_engine.photos.network import COORDINATES, DESCRIPTOR_SIDE, DESCRIPTORS, INPUT_SIDE, Network
from atelier_engine.photos.space import FitSpace, focus_on
from atelier_engine.run import OnProgress, Progress, ignore_progress
from atelier_engine.training.degrade import Degrader, displace

GPU_MINUTES, CPU_MINUTES = 4.0, 120.0
GPU_BATCH, CPU_BATCH = 32, 2
"""New faces in each step."""
VIEWS = 8
"""How often a face is shown, each time degraded afresh. That costs far less than drawing a new one."""
REMEMBERED = 2048
SURVEY_SHARE = 0.03
SHARED = 0.7
"""The share of their variance that the three levels have in common. Real faces need the rest."""
LEARNING_RATE = 3e-3


def train_encoder(kit: Kit, *, minutes: float | None = None, on_progress: OnProgress = ignore_progress) -> Path:
    """Train for so long, by default as suits the device, and save the encoder where photo edits will find it."""
    device = kit.generator.device
    seconds = 60 * (minutes or (GPU_MINUTES if device.is_gpu else CPU_MINUTES))
    began = time.monotonic()

    def spent() -> float:
        return (time.monotonic() - began) / seconds

    def report(pictures: Tensor, losses: dict[str, Tensor]) -> None:
        def read() -> dict[str, float]:
            return {name: loss.item() for name, loss in losses.items()}

        on_progress(Progress(min(spent(), 1), read, lambda side: to_image(pictures, side)))

    faces = Faces(kit, GPU_BATCH if device.is_gpu else CPU_BATCH)
    survey = Survey(faces)
    report(survey.probe(), {})
    surveyed = spent() + SURVEY_SHARE  # the first batch may take long to start a GPU
    while spent() < surveyed:
        report(survey.probe(), {})
    tensors, to_coordinates = survey.finish()
    lesson = Lesson(faces, FitSpace.of(tensors, kit.generator), to_coordinates)
    while True:
        report(*lesson.step(min(1, 1.6 * (1 - spent()))))
        if spent() >= 1:
            break
    tensors = as_section("space", tensors) | as_section("network", lesson.network.state_dict())
    halved = {name: t.half() if t.ndim > 1 and "projection" not in name else t for name, t in tensors.items()}
    return kit.library.save(ENCODER, halved)


class Faces:
    """An endless supply, whose levels differ a little from each other."""

    def __init__(self, kit: Kit, batch: int) -> None:
        self.generator: Generator = kit.generator
        self.batch = batch
        self.random = torch.Generator(kit.generator.device.place).manual_seed(0)
        self._renderer = kit.renderer
        latents = self.generator.to_w(self.normal(8192, self.generator.latent_size))
        self.mean = latents.mean(0)
        levels = SHARED + (1 - SHARED) * torch.eye(len(LEVEL_BLOCKS), dtype=torch.float64)
        covariance = latents.T.cpu().double().cov()
        covariance += 1e-5 * covariance.diag().mean() * torch.eye(len(covariance))
        self.root = torch.linalg.cholesky(torch.kron(levels, covariance)).T
        """Turns standard normal rows into the three levels' latents, less the mean."""

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.random, device=self.random.device)

    def latents(self) -> Tensor:
        """[B, 3, latent_size], less the mean."""
        z = self.normal(self.batch * (1 + len(LEVEL_BLOCKS)), self.generator.latent_size)
        w = (self.generator.to_w(z) - self.mean).unflatten(0, (self.batch, -1))
        levels = math.sqrt(SHARED) * w[:, :1] + math.sqrt(1 - SHARED) * w[:, 1:]
        return torch.mul(levels, 0.92 + 0.12 * self.normal(self.batch, 1, 1))

    def draw(self, latents: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The 32 px features, the parts and the 256 px picture."""
        styles = level_styles(self.generator, self.mean + latents)
        features = self.generator.synthesise(styles, PARSE_BLOCKS)
        late = self.generator.run_blocks(PARSE_BLOCKS, DRAFT_BLOCKS, features, styles, everywhere)
        return features, self._renderer.parser.parts(features), self._renderer.head(late, styles)


class Survey:
    """Finds the directions that show most. The gradients of random sums have the Gauss-Newton matrix as covariance."""

    def __init__(self, faces: Faces) -> None:
        self._faces = faces
        with torch.no_grad():
            features = torch.cat([faces.draw(faces.latents())[0] for _ in range(8)]).float()
        self._typical = features.mean(0)
        self._deviation = features.std((0, 2, 3), keepdim=True).clamp_min(1e-6)
        self._curvature = self._covariance = features.new_zeros(())
        self._count = 0

    @torch.enable_grad()
    def probe(self) -> Tensor:
        latents = self._faces.latents().requires_grad_()
        features, parts, pictures = self._faces.draw(latents)
        features = (features - self._typical) / self._deviation * focus_on(parts, DESCRIPTOR_SIDE).sqrt()
        colours = 8 * F.interpolate(pictures, 64, mode="area") * focus_on(parts, 64).sqrt()
        total = [(x * self._faces.normal(*x.shape)).sum() / x[0].numel() ** 0.5 for x in (features, colours)]
        gradients = F.normalize(torch.autograd.grad(total, latents)[0].flatten(1))  # or a few odd faces would rule
        rows = features.detach().permute(0, 2, 3, 1).flatten(0, 2)
        self._curvature = self._curvature + gradients.T @ gradients
        self._covariance = self._covariance + rows.T @ rows / len(rows)
        self._count += 1
        return pictures

    def finish(self) -> tuple[dict[str, Tensor], Tensor]:
        """The tensors of a `FitSpace`, and the matrix from latents to its coordinates."""
        root, place = self._faces.root, self._typical.device
        sensitivity, directions = _main_components(root @ self._curvature.cpu().double() @ root.T, COORDINATES)
        variance, components = _main_components(self._covariance.cpu().double() / self._count, DESCRIPTORS)
        # Halfway to white: the first components are mostly outline, and the later ones tell eyes from brows.
        components = components / (variance * variance.sqrt().mean() ** 2) ** 0.25
        projection = components.T.float().to(place) / self._deviation.flatten()
        tensors = {
            "mean": self._faces.mean,
            "latents": (directions.T @ root).float().unflatten(1, (len(LEVEL_BLOCKS), -1)).to(place),
            "log_sensitivity": sensitivity.log().float().to(place),
            "projection": projection,
            "offset": -projection @ self._typical.mean((1, 2)),
        }
        return tensors, torch.linalg.solve(root, directions).float().to(place)


def _main_components(covariance: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`count` variances and columns. A narrow generator has fewer, and gets empty ones."""
    values, vectors = torch.linalg.eigh(covariance)
    fit = (0, count - len(values))
    return F.pad(values.flip(0), fit).clamp_min(1e-6 * values[-1]), F.pad(vectors.flip(1), fit)


class Lesson:
    def __init__(self, faces: Faces, space: FitSpace, to_coordinates: Tensor) -> None:
        self._faces, self._space, self._to_coordinates = faces, space, to_coordinates
        self._weights = space.sensitivity.sqrt() / space.sensitivity.sqrt().sum()
        self._degrade = Degrader(faces.random, VIEWS * faces.batch)
        self._steps = 0
        self._memory: list[Tensor] = []
        self.network = Network().to(faces.random.device)
        named = dict(self.network.named_parameters())
        matrices = [named.pop(name) for name in list(named) if name.endswith("matrix")]
        self._optimisers = (
            torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(named.values(), betas=(0.9, 0.98)),
        )

    @torch.enable_grad()
    def step(self, rate: float) -> tuple[Tensor, dict[str, Tensor]]:
        faces, space, device = self._faces, self._space, self._faces.generator.device
        with torch.no_grad():
            latents = faces.latents()
            features, parts, pictures = faces.draw(latents)
            pictures = F.interpolate(pictures, INPUT_SIDE, mode="area")
            truths = latents.flatten(1) @ self._to_coordinates, space.describe(features), parts, pictures
            coordinates, descriptors, parts, pictures = self._recall(truths)
            pictures, drift = self._degrade(pictures, parts)
            focus = focus_on(parts, DESCRIPTOR_SIDE)
        with torch.autocast(device.place.type, device.dtype, enabled=device.dtype != torch.float32):
            reading = self.network(pictures)
        few = slice(2 * faces.batch)
        redrawn = space.describe(faces.generator.synthesise(space.styles(reading.coordinates[few]), PARSE_BLOCKS))
        losses = {
            "latent": 2 * ((reading.coordinates - coordinates).square() @ self._weights).mean(),
            "redrawn": 0.5 * ((redrawn - descriptors[few]).square() * focus[few]).mean(),
            "descriptors": (
                (reading.descriptors - displace(descriptors, drift)).square() * displace(focus, drift)
            ).mean(),
            "parts": F.cross_entropy(reading.parts, displace(parts, drift)),
            "drift": 0.3 * F.mse_loss(reading.drift, drift),
        }
        self.network.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
        self._steps += 1
        for optimiser, scale in zip(self._optimisers, (1, 1 / 3), strict=True):
            optimiser.param_groups[0]["lr"] = scale * LEARNING_RATE * max(0, min(rate, self._steps / 60))
            optimiser.step()
        return pictures, losses

    def _recall(self, truths: Sequence[Tensor]) -> list[Tensor]:
        """Put new faces in place of the oldest, and pick a batch from them all."""
        count, random = self._faces.batch, self._faces.random
        self._memory = self._memory or [t.new_empty(REMEMBERED, *t.shape[1:], dtype=torch.float16) for t in truths]
        for kept, truth in zip(self._memory, truths, strict=True):
            kept.narrow(0, self._steps * count % REMEMBERED, count).copy_(truth)
        filled = min((self._steps + 1) * count, REMEMBERED)
        picked = torch.randint(filled, (VIEWS * count,), generator=random, device=random.device)
        return [kept[picked].float() for kept in self._memory]
