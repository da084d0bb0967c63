"""Judge and time face edits with the yardstick.

    python -m benchmarks.edit prompts FOLDER [--table benchmarks/other_prompts.tsv] [--method direction]
    python -m benchmarks.edit sliders FOLDER
    python -m benchmarks.edit speed

Each case is kept in FOLDER, beside the contact sheets. A stopped run goes on where it was, and runs with
different --seeds or --only can share a folder.
"""

import argparse
import json
import tempfile
import time
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
from PIL import Image

from atelier_engine.device import Device
from atelier_engine.faces.editor import FaceEditor
from atelier_engine.faces.options import EditOptions
from atelier_engine.models.store import ModelStore
from benchmarks.judging import PROMPTS, load_judge, read_prompts, time_textbook_step
from benchmarks.models import users_models
from benchmarks.sheets import contact_sheet

SEEDS = range(9401, 9409)
"""Nothing was tuned on these."""
SETTINGS = (-2, -1, 0, 1, 2)
JITTER = 0.5
"""The margin moves by about this much between pictures that look alike."""
SLIDER_PHRASES = {
    "age": ("An old person's face", "A young person's face"),
    "smile": ("A face with a big smile", "A face with a serious expression"),
    "gender": ("A man's face", "A woman's face"),
    "glasses": ("A face with glasses", "A face"),
    "beard": ("A face with a beard", "A clean-shaven face"),
    "turn": ("A face", "A face"),  # judged by landmarks
}

type Verdict = dict[str, Any]


class Bench:
    def __init__(self, editor: FaceEditor, folder: Path) -> None:
        self.editor = editor
        self.folder = folder
        self._faces: dict[int, Image.Image] = {}
        folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def judge(self) -> Any:
        return load_judge()

    def case(self, name: str, options: EditOptions, texts: tuple[str, str]) -> tuple[Verdict, Image.Image]:
        record, picture = (self.folder / f"{name}-{options.seed}.{suffix}" for suffix in ("json", "jpg"))
        if not record.exists():
            if options.seed not in self._faces:
                self._faces[options.seed] = next(self.editor.morph(self.editor.face(options.seed), frames=1, size=1024))
            before = after = self._faces[options.seed]
            if not options.prompt or self.judge(before, before, *texts)["success"] is not None:
                after = self.editor.edit(options).picture if options.strength else before
            verdict = self.judge(before, after, *texts)
            if name.startswith("turn"):
                verdict["margin"] = [self._turn_of(before), self._turn_of(after)]
            after.reduce(2).save(picture, quality=92)
            record.write_text(json.dumps(verdict))
        return json.loads(record.read_text()), Image.open(picture)

    def _turn_of(self, picture: Image.Image) -> float:
        """How far the nose is to the right of the eyes' middle, in hundredths of their span."""
        pixels = np.array(picture.reduce(4))
        box = max(self.judge.detect(pixels, 1), key=lambda box: box.area())
        *eyes, nose = (point.x for point in self.judge.landmarks(pixels, box).parts())
        return float(100 * (nose - mean(eyes)) / (max(eyes) - min(eyes)))


def judge_prompts(bench: Bench, arguments: argparse.Namespace) -> None:
    prompts = read_prompts(arguments.table)
    cells, everything = [], []
    for prompt in arguments.only or prompts:
        counted = []
        for seed in arguments.seeds:
            options = EditOptions(prompt=prompt, seed=seed, method=arguments.method)
            name = f"{arguments.method}-{prompt.replace(' ', '_')}"
            verdict, picture = bench.case(name, options, (prompt, prompts[prompt]))
            outcome = {None: "not counted", True: "yes", False: "NO"}[verdict["success"]]
            if verdict["success"] is not None:
                counted.append(verdict["success"])
                outcome += f" {verdict['margin'][1]:.1f}, id {verdict['identity_distance']:.2f}"
            cells.append((f"{prompt.split(' with ')[-1][-14:]}: {outcome}", picture))
        print(f"{prompt:32} {sum(counted)} of {len(counted)}", flush=True)
        everything += counted
    print(f"{'All':32} {sum(everything)} of {len(everything)}, {mean(everything):.0%}")
    contact_sheet(cells, columns=8, side=200).save(bench.folder / f"{arguments.table.stem}-{arguments.method}.png")


def judge_sliders(bench: Bench, arguments: argparse.Namespace) -> None:
    for slider in arguments.only or SLIDER_PHRASES:
        cells, margins, distances = [], [], []
        for setting in SETTINGS:
            amount: dict[str, Any] = {slider: setting, "strength": float(setting != 0)}  # 0 is the unedited face
            options = [EditOptions(seed=seed, **amount) for seed in arguments.seeds]
            cases = [bench.case(f"{slider}{setting:+}", one, SLIDER_PHRASES[slider]) for one in options]
            cells += [(f"{slider} {setting:+}", picture) for _, picture in cases]
            margins.append([verdict["margin"][1] for verdict, _ in cases if "margin" in verdict])
            distances += [
                verdict["identity_distance"] for verdict, _ in cases if abs(setting) == 1 and "margin" in verdict
            ]
        least_steps = [min(b - a for a, b in pairwise(face)) for face in zip(*margins, strict=True)]
        print(
            f"{slider:8} mean {' '.join(f'{mean(row):+6.2f}' for row in margins)}",
            f"rises at every step on {sum(step > 0 for step in least_steps)} of {len(least_steps)}",
            f"never falls by {JITTER} on {sum(step > -JITTER for step in least_steps)}",
            f"same person at ±1 in {sum(distance < 0.6 for distance in distances)} of {len(distances)}",
            sep="; ",
            flush=True,
        )
        contact_sheet(cells, columns=len(arguments.seeds), side=200).save(bench.folder / f"slider-{slider}.png")


def time_methods(editor: FaceEditor, models: ModelStore, device: Device) -> None:
    def seconds(options: EditOptions) -> float:
        start = time.perf_counter()
        editor.edit(options)
        return time.perf_counter() - start

    editor.warm_up()
    prompts = ("A really sad face", "A face with glasses", "A person with curly hair", "An old person's face")
    requests = {
        "optimise": [EditOptions(prompt=prompt, method="optimise") for prompt in prompts],
        "direction": [EditOptions(prompt=prompt, method="direction") for prompt in ("a beard", "pale", "red lips")],
        "mapper": [EditOptions(prompt="An angry face", method="mapper", seed=seed) for seed in range(3)],
        "slider": [EditOptions(age=1), EditOptions(smile=1), EditOptions(turn=1)],
    }
    times = {name: median(map(seconds, options)) for name, options in requests.items()}
    step = time_textbook_step(models, device)
    print(f"{device}: a textbook step takes {step:.3f} s")
    for name, taken in times.items():
        print(f"{name:10} {taken:5.2f} s  {taken / step:5.2f} textbook steps")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["prompts", "sliders", "speed"])
    parser.add_argument("folder", type=Path, nargs="?", default=Path(tempfile.gettempdir()) / "atelier-edits")
    parser.add_argument("--table", type=Path, default=PROMPTS)
    parser.add_argument("--only", nargs="+", help="these prompts or sliders")
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--precision", default="auto")
    arguments = parser.parse_args()

    models = users_models()
    device = Device.choose("auto", arguments.precision)
    editor = FaceEditor(models, device)
    if arguments.task == "speed":
        time_methods(editor, models, device)
    else:
        (judge_prompts if arguments.task == "prompts" else judge_sliders)(Bench(editor, arguments.folder), arguments)


if __name__ == "__main__":
    main()
