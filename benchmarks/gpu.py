"""Run the engine's tests on the GPU, then time it against the textbook loops on the same card.

python -m benchmarks.gpu
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import skimage
import torch

from atelier_engine.device import Device
from atelier_engine.faces.editor import FaceEditor
from atelier_engine.models.store import ModelStore
from atelier_engine.photos.editor import PhotoEditor
from atelier_engine.style.stylizer import Stylizer
from benchmarks import photos
from benchmarks.edit import time_methods
from benchmarks.models import users_models
from benchmarks.stylize import Pair, paint, time_textbook_step

ROOT = Path(__file__).parents[1]
TEXTBOOK_STEPS = 500
REPEATS = 5


def time_stylize(models: ModelStore, device: Device) -> None:
    photo, painting = Path(skimage.data_dir) / "rocket.jpg", ROOT / "core/atelier_core/swatches/starry-night.jpg"
    pair, stylizer = Pair(photo, painting, photo, 1), Stylizer(models, device)
    for size in (512, 1024):
        first, *later = (paint(stylizer, pair, "standard", size)[1] for _ in range(1 + REPEATS))
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder) / "result.png"
            _, step = (time_textbook_step(pair, count, device, scratch, size) for count in (1, TEXTBOOK_STEPS))
        textbook = TEXTBOOK_STEPS * step
        print(
            f"stylize, {size} px: {median(later):.2f} s ({first:.2f} s the first time);",
            f"the textbook loop takes {textbook:.1f} s, {textbook / median(later):.0f} times as long",
        )


def time_all(models: ModelStore, device: Device) -> None:
    time_stylize(models, device)
    faces = FaceEditor(models, device)
    time_methods(faces, models, device)
    photos.speed(PhotoEditor(faces, models, device), device, Path(skimage.data_dir) / "astronaut.png")


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no CUDA device.")
    command = [sys.executable, "-m", "pytest", "-n0", "tests/engine"]
    tests = subprocess.run(command, cwd=ROOT, env=os.environ | {"ATELIER_DEVICE": "cuda"}, check=False)
    time_all(users_models(), Device.choose("cuda"))
    sys.exit(tests.returncode)


if __name__ == "__main__":
    main()
