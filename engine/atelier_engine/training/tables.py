"""Builds everything that a generator needs before its first edit."""

import math
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from atelier_engine.device import Device
from atelier_engine.errors import EngineError
from atelier_engine.faces.atlas import Atlas
from atelier_engine.faces.clip import Clip
from atelier_engine.faces.draft import DRAFT_BLOCKS, DraftHead
from atelier_engine.faces.kit import load_generator
from atelier_engine.faces.library import TABLES, Library, as_section
from atelier_engine.faces.parser import Parser
from atelier_engine.faces.render import Renderer
from atelier_engine.models.catalogue import CLIP
from atelier_engine.models.store import ModelStore
from atelier_engine.run import OnProgress, ignore_progress
from atelier_engine.training.atlas import CHILD, find_axes, fit_atlas, phrase_contrast
from atelier_engine.training.draft_head import train_draft_head
from atelier_engine.training.fine_parser import train_fine_parser
from atelier_engine.training.parser import train_parser
from atelier_engine.training.progress import counted
from atelier_engine.training.survey import probe_features, sample_latents, survey, without_children

FACES, FEWEST_FACES = 6500, 32
CHUNK = 250
UNFILTERED_CHUNKS = 3
HEAD_DONE, SURVEY_DONE = 0.2, 0.9

type Tensors = dict[str, Tensor]


@torch.no_grad()
def train_tables(
    models: ModelStore,
    device: Device,
    checkpoint: str | None = None,
    *,
    faces: int = FACES,
    on_progress: OnProgress = ignore_progress,
) -> Path:
    """Learn the draft head, the parser and the atlas, which holds the sliders. A stopped run goes on where it was."""
    generator = load_generator(models, device, checkpoint)
    if len(generator.blocks) <= DRAFT_BLOCKS:
        raise EngineError("That generator is too small: face edits need one of 256 px or more.")
    if faces < FEWEST_FACES:
        raise EngineError(f"Tables need at least {FEWEST_FACES} faces, and good ones some thousands.")
    clip, library = Clip(models.path(CLIP), device), Library(models.folder, generator.name)
    unfinished = f"unfinished-{faces}"

    def stage(name: str, make: Callable[[], Tensors], place: torch.device | str = "cpu") -> Tensors:
        tensors = library.load(f"{unfinished}/{name}")
        if tensors is None:
            library.save(f"{unfinished}/{name}", tensors := make())
        return {key: tensor.to(place, torch.float32) for key, tensor in tensors.items()}

    def report(start: float, end: float, done: float, **losses: float) -> None:
        on_progress(counted(start + (end - start) * done, **losses))

    z = torch.randn(8192, generator.latent_size, generator=torch.Generator().manual_seed(0))
    latents = generator.to_w(z.to(device.place))
    axes = stage("axes", partial(find_axes, latents.cpu()))
    mean, few = axes["mean_latent"], faces // FEWEST_FACES
    styles = generator.to_styles(latents)
    head = stage("head", partial(train_draft_head, generator, styles, few, partial(report, 0, HEAD_DONE)), device.place)

    def typical(count: int) -> Tensor:
        return torch.lerp(styles.mean(0), styles[:count], 0.85)

    parser = stage("parser", partial(train_parser, generator, typical(min(few, 200))), device.place)
    renderer = Renderer(generator, Parser(parser), DraftHead(head))

    chunks: list[Tensors] = []
    child = phrase_contrast(clip, *CHILD)
    share = (SURVEY_DONE - HEAD_DONE) / math.ceil(faces / CHUNK)

    def survey_chunk(number: int) -> Tensors:
        candidates = sample_latents(renderer, mean, 2 * CHUNK, seed=1000 + number)
        if number >= UNFILTERED_CHUNKS:
            candidates = without_children(candidates, _join(chunks[:UNFILTERED_CHUNKS]), child)
        start = HEAD_DONE + number * share
        count = min(CHUNK, faces - number * CHUNK)
        return survey(renderer, clip, mean, candidates[:count], partial(report, start, start + share))

    for number in range(math.ceil(faces / CHUNK)):
        chunks.append(stage(f"survey-{number}", partial(survey_chunk, number)))
    seen = _join(chunks)
    probed = seen["latents"][-(faces // 4) :]
    probe = partial(probe_features, renderer, mean, axes["basis"], probed, partial(report, SURVEY_DONE, 1))
    atlas = fit_atlas(clip, axes, seen, stage("disturbances", probe))
    learned = Atlas({name: tensor.float() for name, tensor in atlas.items()}, generator)
    parser |= train_fine_parser(renderer, learned, clip, typical(min(2 * few, 400)))

    path = library.save(TABLES, as_section("atlas", atlas) | as_section("head", head) | as_section("parser", parser))
    shutil.rmtree(library.folder / unfinished)
    on_progress(counted(1.0))
    return path


def _join(chunks: list[Tensors]) -> Tensors:
    return {name: torch.cat([chunk[name] for chunk in chunks]) for name in chunks[0]}
