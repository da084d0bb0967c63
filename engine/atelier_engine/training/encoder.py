"""Trains the photo encoder on generated pairs of latent and picture. No real face is used."""

import time
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor

from atelier_engine.faces.kit import Kit
from atelier_engine.faces.library import as_section, section
from atelier_engine.faces.render import to_image
from atelier_engine.models.catalogue import VGG16
from atelier_engine.models.store import ModelStore
from atelier_engine.photos.encoder import ENCODER
from atelier_engine.photos.network import Network
from atelier_engine.photos.perception import Perception
from atelier_engine.photos.space import FitSpace
from atelier_engine.run import OnProgress, Progress, ignore_progress
from atelier_engine.training.encoder_correction import Families
from atelier_engine.training.encoder_faces import Faces
from atelier_engine.training.encoder_lesson import LOSSES, Lesson
from atelier_engine.training.encoder_space import Survey

GPU_MINUTES, CPU_MINUTES = 5.0, 120.0
GPU_BATCH, CPU_BATCH = 32, 2
"""New faces in each step."""
SURVEY_SHARE, CORRECTION_SHARE = 0.02, 0.05
SAVE_SECONDS = 30.0
UNFINISHED = f"{ENCODER}-unfinished"


@torch.no_grad()
def train_encoder(
    kit: Kit, models: ModelStore, *, minutes: float | None = None, on_progress: OnProgress = ignore_progress
) -> Path:
    """Train for so long in all, by default as suits the device, and save the encoder where photo edits will find it.

    A stopped run goes on where it was.
    """
    device = kit.generator.device
    seconds = 60 * (minutes or (GPU_MINUTES if device.is_gpu else CPU_MINUTES))
    perception = Perception(models.path(VGG16), device)
    faces = Faces(kit.renderer, GPU_BATCH if device.is_gpu else CPU_BATCH)
    network = Network().to(device.place)
    kept = kit.library.load(UNFINISHED) or {}
    began = time.monotonic() - float(kept.get("seconds", 0))

    def spent() -> float:
        return min((time.monotonic() - began) / seconds, 1)

    def until(share: float) -> Iterator[float]:
        """The share that is spent, at least once."""
        yield spent()
        while (done := spent()) < share:
            yield done

    def report(pictures: Tensor, losses: Tensor | None = None) -> None:
        def read() -> dict[str, float]:
            return {} if losses is None else dict(zip(LOSSES, losses.tolist(), strict=True))

        on_progress(Progress(spent(), read, lambda side: to_image(pictures, side)))

    if kept:
        network.load_state_dict(section(kept, "network"))
    else:
        survey = Survey(faces)
        report(survey.probe())  # the first batch may take long to start a GPU
        for _ in until(min(spent() + SURVEY_SHARE, 1)):
            report(survey.probe())
        found, to_coordinates = survey.finish()
        kept = as_section("space", found) | {"to_coordinates": to_coordinates}

    space = section(kept, "space", device.place)
    to_coordinates = kept["to_coordinates"].to(device.place)
    fit_space = FitSpace.of(space, kit.generator)
    lesson, saved = Lesson(network, faces, fit_space, to_coordinates, perception), -SAVE_SECONDS
    for done in until(1 - CORRECTION_SHARE):
        losses = lesson.step(done / (1 - CORRECTION_SHARE))
        if (now := time.monotonic() - began) >= saved + SAVE_SECONDS:
            progress = as_section("network", network.state_dict()) | {"seconds": torch.tensor(saved := now)}
            kit.library.save(UNFINISHED, kept | progress)
        report(lesson.example, losses)

    families = Families(kit, fit_space)
    for _ in until(1):
        report(pictures := families.observe())

    tensors = as_section("space", space) | as_section("network", network.state_dict())
    tensors |= as_section("correction", families.finish()._asdict())
    halved = {name: t.half() if t.ndim > 1 and "projection" not in name else t for name, t in tensors.items()}
    path = kit.library.save(ENCODER, halved)
    kit.library.discard(UNFINISHED)
    report(pictures)
    return path
