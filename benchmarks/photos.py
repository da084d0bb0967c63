"""Measure edits of real photos: how often they succeed, what the encoder saves, and how long they take.

python -m benchmarks.photos quality PHOTO... --out FOLDER    one contact sheet a photo; a rerun resumes
python -m benchmarks.photos encoder PHOTO...
python -m benchmarks.photos speed PHOTO [--precision float32]
"""

import argparse
import json
import resource
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np
import torch
from PIL import Image, ImageOps

from atelier_engine.device import Device
from atelier_engine.faces.detect import FaceDetector
from atelier_engine.faces.editor import FaceEditor
from atelier_engine.faces.options import EditOptions
from atelier_engine.models.catalogue import VGG16
from atelier_engine.photos.editor import PhotoEditor
from atelier_engine.photos.encoder import Encoder
from atelier_engine.photos.find import find_frames
from atelier_engine.photos.fit import FROM_GUESS, Fit, Pace, align
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.perception import Perception
from atelier_engine.photos.sitters import CPU_STEPS
from atelier_engine.photos.view import View
from benchmarks.judging import load_judge, read_prompts, time_textbook_step
from benchmarks.models import users_models
from benchmarks.sheets import contact_sheet

MODELS = users_models()
PACES = {
    0: (FROM_GUESS, FROM_GUESS),
    5: (Pace(0.09, 0.45, 1e-5), Pace(0.22, 0.5, 1e-4), Pace(0.28, 0.3, 3e-4)),
    10: (Pace(0.08, 0.6, 2e-5), Pace(0.22, 0.5, 1e-3), Pace(0.2, 0.55, 3e-4), Pace(0.16, 0.65, 1e-4)),
    CPU_STEPS: (FROM_GUESS, Pace(0.13, 0.75, 1e-4)),
}
"""For so many steps from the guess, its pace, and then those for twice as many from the mean face."""
TURNS = {"first": "A bald person", "second": "A person with long hair", "third": "A really sad face"}
"""The first two are the dearest kind: they optimise, and redraw the hair."""


def read(path: Path) -> Image.Image:
    return ImageOps.exif_transpose(Image.open(path)).convert("RGB")


def largest_frame(photo: Image.Image) -> Frame:
    return max(find_frames(FaceDetector(MODELS), photo), key=lambda frame: frame.side)


def quality(editor: PhotoEditor, paths: list[Path], out: Path) -> None:
    judge, prompts = load_judge(), read_prompts()
    out.mkdir(parents=True, exist_ok=True)
    for path in (path for path in paths if not (out / f"{path.stem}.json").exists()):
        photo, inversion, verdicts = read(path), None, {}
        # In a group of like-sized faces, the judge's largest may not be Atelier's. The judged one is edited.
        frames, seen = find_frames(FaceDetector(MODELS), photo), ImageOps.contain(photo, (1024, 1024))
        middle = max(judge.detect(np.array(seen), 1), key=lambda box: box.area()).center()
        head = [min(frames, key=lambda f: abs(f.centre * seen.width / photo.width - complex(middle.x, middle.y)))]
        cells = [(path.stem, View.around(photo, head, 320).picture)]
        for prompt, opposite in prompts.items():
            if judge(photo, photo, prompt, opposite)["success"] is None:
                continue
            result = editor.edit(photo, EditOptions(prompt=prompt), face=frames.index(head[0]) + 1, inversion=inversion)
            inversion = result.inversion
            verdict = verdicts[prompt] = judge(photo, result.picture, prompt, opposite)
            mark = "yes" if verdict["success"] else "NO"
            cells.append((f"{mark}: {prompt}", View.around(result.picture, head, 320).picture))
        contact_sheet(cells, columns=5).save(out / f"{path.stem}.png")
        (out / f"{path.stem}.json").write_text(json.dumps(verdicts))

    by_photo, by_prompt = defaultdict(list), defaultdict(list)
    for path in paths:
        for prompt, verdict in json.loads((out / f"{path.stem}.json").read_text()).items():
            for outcomes in (by_photo[path.stem], by_prompt[prompt], by_prompt["All"]):
                outcomes.append(verdict["success"])
    for name, outcomes in (by_photo | by_prompt).items():
        print(f"{name:32} {sum(outcomes):3} of {len(outcomes):3}  {sum(outcomes) / len(outcomes):4.0%}")


def encoder_saving(faces: FaceEditor, paths: list[Path]) -> None:
    """Descent from the mean face gets twice the steps, and the best of its paces for each photo."""
    encoder, perception = Encoder(faces.kit), Perception(MODELS.path(VGG16), faces.kit.generator.device)
    losses = defaultdict(list)
    for path in paths:
        photo = read(path)
        fit = Fit(faces.kit, encoder, perception, photo, align(encoder, photo, largest_frame(photo)))
        for steps, (from_guess, *from_mean) in PACES.items():
            helped = final_loss(fit, fit.guess, steps, from_guess)
            alone = min(final_loss(fit, 0 * fit.guess, 2 * steps, pace) for pace in from_mean)
            print(f"{path.stem:24} guess + {steps:2} steps: {helped:.3f}   mean face + {2 * steps:2}: {alone:.3f}")
            losses[steps].append((helped, alone))
    for steps, pairs in losses.items():
        (helped, alone), ahead = np.mean(pairs, axis=0), sum(first <= second for first, second in pairs)
        print(f"guess + {steps:2} steps: {helped:.3f} against {alone:.3f}, and ahead on {ahead} of {len(pairs)} photos")


def final_loss(fit: Fit, start: torch.Tensor, steps: int, pace: Pace) -> float:
    path = [start, *(step.coordinates for step in fit.descend(start, steps, pace))]
    return float(fit.loss(path[-1]))


def speed(editor: PhotoEditor, device: Device, path: Path) -> None:
    """The photo as it is, and at 12 megapixels with the head filling the frame, which is the dearest case."""
    photo = read(path)
    selfie = View.around(photo, [largest_frame(photo)], 4032).picture.crop((504, 0, 3528, 4032))
    editor.edit(photo, EditOptions(prompt="red lipstick", steps=1))
    seconds = defaultdict(list)
    for _ in range(2):
        for picture in (photo, selfie):
            inversion = None
            for turn, prompt in TURNS.items():
                began = time.perf_counter()
                inversion = editor.edit(picture, EditOptions(prompt=prompt), inversion=inversion).inversion
                seconds[f"{picture.width}x{picture.height}, {turn} edit"].append(time.perf_counter() - began)
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")
    step = time_textbook_step(MODELS, device)
    print(f"a textbook step takes {step:.2f} s")
    for name, times in seconds.items():
        print(f"{name:28} {median(times):5.2f} s  {median(times) / step:4.1f} textbook steps")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["quality", "encoder", "speed"])
    parser.add_argument("photos", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path(tempfile.gettempdir()) / "photo-sheets")
    parser.add_argument("--precision", default="auto")
    arguments = parser.parse_args()
    device = Device.choose(precision=arguments.precision)
    print(device)
    faces = FaceEditor(MODELS, device)
    if arguments.measure == "encoder":
        encoder_saving(faces, arguments.photos)
    elif arguments.measure == "speed":
        speed(PhotoEditor(faces, MODELS, device), device, arguments.photos[0])
    else:
        quality(PhotoEditor(faces, MODELS, device), arguments.photos, arguments.out)


if __name__ == "__main__":
    main()
