"""Time and score each quality at 512 px, against the textbook loop and style-transfer-pytorch.

    python -m benchmarks.stylize PAIRS.tsv PICTURES [--precision float32 bfloat16] [--sheet SHEET.png]

PAIRS.tsv has the columns content, style, peer_picture (relative to it) and peer_score.
PICTURES holds the folders content/ and style/.
"""

import argparse
import contextlib
import csv
import io
import json
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from PIL import Image

from atelier_engine.device import Device
from atelier_engine.style.options import Quality, StylizeOptions
from atelier_engine.style.stylizer import Style, Stylizer
from benchmarks.models import users_models
from benchmarks.sheets import contact_sheet
from benchmarks.yardstick import stylize as yardstick

SIZE = 512
TARGETS: dict[Quality, tuple[float, float]] = {"draft": (5, 1.05), "standard": (14, 0.82), "best": (55, 0.72)}
"""The most textbook steps in float32 (half as many in bfloat16), and the highest score relative to the peer's."""


@dataclass(frozen=True)
class Pair:
    content: Path
    style: Path
    peer_picture: Path
    peer_score: float


@dataclass(frozen=True)
class Measurement:
    seconds: float
    steps: float
    score: float


def read_pairs(table: Path, pictures: Path) -> list[Pair]:
    rows = csv.DictReader(table.read_text().splitlines(), delimiter="\t")
    return [
        Pair(
            pictures / "content" / row["content"],
            pictures / "style" / row["style"],
            table.parent / row["peer_picture"],
            float(row["peer_score"]),
        )
        for row in rows
    ]


def time_textbook_step(pair: Pair, steps: int, device: Device, scratch: Path, size: int = SIZE) -> float:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        yardstick.textbook(pair.content, pair.style, scratch, size, steps, str(device.place))
    return float(json.loads(printed.getvalue())["seconds"]) / steps


def paint(stylizer: Stylizer, pair: Pair, quality: Quality, size: int = SIZE) -> tuple[Image.Image, float]:
    """Timed from decoded pictures to the result, with the style's statistics not yet known."""
    photo, painting = (Image.open(path).convert("RGB") for path in (pair.content, pair.style))
    started = time.perf_counter()
    result = stylizer.stylize(photo, [Style(painting)], StylizeOptions(size=size, quality=quality))
    return result.picture, time.perf_counter() - started


def print_table(measured: dict[tuple[str, Quality], list[Measurement]]) -> None:
    print(
        "\n| Precision | Quality | Seconds | Textbook steps | Target | Score / peer's | Target |\n" + "|---" * 7 + "|"
    )
    for (precision, quality), runs in measured.items():
        most_steps, highest_score = TARGETS[quality]
        most_steps /= 2 if precision == "bfloat16" else 1
        seconds, steps, score = (mean(getattr(run, name) for run in runs) for name in ("seconds", "steps", "score"))
        cells = (precision, quality, f"{seconds:.2f}", f"{steps:.1f}", f"{most_steps:g}", f"{score:.3f}", highest_score)
        print("|", " | ".join(map(str, cells)), "|")


def print_sizes(stylizer: Stylizer, pair: Pair, sizes: list[int]) -> None:
    print("\n| Long side | Seconds | Seconds per megapixel |\n|---|---|---|")
    for size in sizes:
        picture, seconds = paint(stylizer, pair, "standard", size)
        print(f"| {size} | {seconds:.2f} | {seconds * 1e6 / (picture.width * picture.height):.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", nargs="+", help="by default float32, and bfloat16 where the device has it")
    parser.add_argument("--quality", nargs="+", choices=list(TARGETS), default=list(TARGETS))
    parser.add_argument("--textbook-steps", type=int, default=10)
    parser.add_argument("--sheet", type=Path, help="write the results here, each row after the peer's picture")
    parser.add_argument("--sizes", type=int, nargs="+", help="also time standard quality at these long sides")
    arguments = parser.parse_args()

    device = Device.choose(arguments.device)
    models = users_models()
    precisions = arguments.precision or dict.fromkeys(["float32", str(device.dtype).removeprefix("torch.")])
    stylizers = {name: Stylizer(models, Device.choose(arguments.device, name)) for name in precisions}
    pairs = read_pairs(arguments.pairs, arguments.pictures)
    measured: dict[tuple[str, Quality], list[Measurement]] = {}
    cells = []
    print(device)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder) / "result.png"
        time_textbook_step(pairs[0], 1, device, scratch)  # the first call pays for starting the libraries
        for pair in pairs:
            step_seconds = time_textbook_step(pair, arguments.textbook_steps, device, scratch)
            print(f"{pair.content.name} with {pair.style.name}: a textbook step takes {step_seconds:.3f} s")
            cells.append(("peer", Image.open(pair.peer_picture)))
            for precision, stylizer in stylizers.items():
                for quality in arguments.quality:
                    picture, seconds = paint(stylizer, pair, quality)
                    picture.save(scratch)
                    score = yardstick.score(pair.content, pair.style, scratch) / pair.peer_score
                    run = Measurement(seconds, seconds / step_seconds, score)
                    measured.setdefault((precision, quality), []).append(run)
                    cells.append((f"{quality}, {precision}", picture))
                    print(f"  {precision} {quality}: {seconds:.2f} s, {run.steps:.1f} steps, {score:.3f}", flush=True)
    print_table(measured)
    if arguments.sizes:
        print_sizes(stylizers[list(precisions)[-1]], pairs[0], arguments.sizes)
    if arguments.sheet:
        contact_sheet(cells, columns=len(cells) // len(pairs), side=SIZE).save(arguments.sheet)


if __name__ == "__main__":
    main()
