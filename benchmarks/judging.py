"""The yardstick for face edits, as the benchmarks use it: its judges, its prompts and its textbook loop."""

import contextlib
import csv
import io
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from atelier_engine.device import Device
from atelier_engine.models.catalogue import MOBILE_STYLEGAN
from atelier_engine.models.store import ModelStore

YARDSTICK = Path(__file__).with_name("yardstick")
PROMPTS = YARDSTICK / "prompts.tsv"
sys.path.append(str(YARDSTICK))


def read_prompts(table: Path = PROMPTS) -> dict[str, str]:
    """Each prompt, with its opposite."""
    rows = csv.DictReader(table.read_text().splitlines(), delimiter="\t")
    return {row["prompt"]: row["opposite"] for row in rows}


def load_judge() -> Any:
    """The judge sees each unedited face, and reads each prompt, many times, so its answers are kept."""
    from edit import Judge

    judge = Judge()
    judge.detect, judge.siglip.encode_text = _remembering(judge.detect), _remembering(judge.siglip.encode_text)
    see = _remembering(judge.siglip.encode_image)
    judge.siglip.encode_image = lambda batch, **named: torch.cat([see(one, **named) for one in batch.split(1)])
    judge.describe = SimpleNamespace(compute_face_descriptor=_remembering(judge.describe.compute_face_descriptor))
    return judge


def time_textbook_step(models: ModelStore, device: Device) -> float:
    """In seconds. StyleCLIP's tutorial takes 150."""
    from edit import textbook

    steps, wheel = 150 if device.is_gpu else 6, models.published_path(MOBILE_STYLEGAN)
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as printed:
        for count in (1, steps):  # the first call pays for starting the libraries
            textbook(wheel, "A really sad face", f"{folder}/before.png", f"{folder}/after.png", 0, count, device.place)
    return float(json.loads(printed.getvalue().splitlines()[-1])["seconds"]) / steps


def _remembering(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function whose first argument is an array."""
    answers: dict[int, Any] = {}

    def remembered(array: Any, *arguments: Any, **named: Any) -> Any:
        key = hash(np.asarray(array).tobytes())
        if key not in answers:
            answers[key] = function(array, *arguments, **named)
        return answers[key]

    return remembered
