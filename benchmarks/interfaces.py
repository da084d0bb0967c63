"""Every feature through every interface, with the real worker and models. Prints Markdown tables.

    python -m benchmarks.interfaces [discord] [slack] [studio] [cli] [api]

Discord and Slack are the tests' local stand-ins at their real pace, so no network delay is included.
The pictures are scikit-image's, which nothing was tuned to; the large one is enlarged to 12 megapixels, with grain.
"""

import asyncio
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from skimage import data

from atelier_core.queue.job import find_job
from atelier_core.queue.turns import lineup
from atelier_core.settings import BotSettings
from atelier_core.storage.opening import open_storage
from atelier_core.storage.tables import jobs
from tests.support.chat import Picture
from tests.support.discord_chat import DiscordChat
from tests.support.processes import running, wait_until
from tests.support.slack_chat import SlackChat
from tests.support.studio_chat import StudioChat

DRIVERS = {
    "discord": lambda *parts: DiscordChat(*parts, quick=False),
    "slack": lambda *parts: SlackChat(*parts, minute_seconds=60),
    "studio": StudioChat,
}
REST_SECONDS = 2
"""Between requests, so that each finds the system idle and the platform's budgets refilled."""


def jpeg(pixels, size=None):
    picture, saved = Image.fromarray(pixels), io.BytesIO()
    if size:
        grain = np.random.default_rng(0).integers(-4, 5, (size[1], size[0], 1), np.int16)
        picture = Image.fromarray((np.asarray(picture.resize(size, Image.BICUBIC)) + grain).clip(0, 255).astype("u1"))
    picture.save(saved, "JPEG", quality=92)
    return Picture(saved.getvalue(), "picture.jpg")


SMALL, LARGE = jpeg(data.stereo_motorcycle()[0]), jpeg(data.stereo_motorcycle()[0], (4000, 3000))
PAINTING = jpeg(data.immunohistochemistry())
PORTRAIT, LARGE_PORTRAIT = jpeg(data.astronaut()), jpeg(data.astronaut()[:384], (4000, 3000))
# A step is a command with its values, or a button on the last command's result.
STEPS = [
    ("stylize", "stylize", {"photo": SMALL, "painting": PAINTING}),
    ("Stronger", None, {}),
    ("stylize, 12 MP", "stylize", {"photo": LARGE, "painting": PAINTING}),
    ("edit", "edit", {"prompt": "A really sad face"}),
    ("Edit further", None, {"prompt": "with glasses"}),
    ("Video", None, {}),
    ("edit, slider", "edit", {"age": 1.0}),
    ("edit, photo", "edit", {"prompt": "A really sad face", "photo": PORTRAIT}),
    ("edit, 12 MP", "edit", {"prompt": "A really sad face", "photo": LARGE_PORTRAIT}),
    ("face", "face", {"prompt": "an old sailor with a white beard"}),
    ("morph", "morph", {"first": "1", "second": "2"}),
]


def row(*cells):
    print(
        "|",
        " | ".join("–" if cell is None else f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def heading(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def peak_megabytes(process):
    """Since the last call. Linux only."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    Path(f"/proc/{process.pid}/clear_refs").write_text("5")
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 // 10**6


async def timed(chat, storage, ask, number):
    """Seconds to the first answer, from the job's start to its first preview, and to the result; and the result."""
    started = time.time()
    await ask
    answered, previewed = time.time() - started, None
    while True:
        seen = [each for each in await chat.channel() if f"#{number}" in each.text.split()]
        if result := next((each for each in seen if "Details" in each.buttons and each.files), None):
            break
        previewed = previewed or (time.time() if any(each.files for each in seen) else None)
        assert not storage.database.read(find_job, number).failure
        await asyncio.sleep(0.05)
    finished = time.time() - started
    began = storage.database.read(lambda db: db.execute(jobs.select().where(jobs.c.id == number)).one().started_at)
    return answered, previewed and previewed - began, finished, result


async def through_chat(names):
    heading("Interface", "Request", "Answer", "First preview", "Result", "Engine", "Added", "Worker's peak MB")
    settings, number = BotSettings(), 0
    with open_storage(settings) as storage, running("worker", stderr=subprocess.PIPE, text=True) as worker:
        wait_until(lambda: "ready" in worker.stderr.readline())
        for name in names:
            async with DRIVERS[name](storage, settings) as chat:
                last = None
                for label, command, values in STEPS:
                    number += 1
                    ask = chat.send(command, **values) if command else chat.press(last, label, **values)
                    *seconds, result = await timed(chat, storage, ask, number)
                    last = result if command else last
                    engine = storage.database.read(find_job, number).outcome.seconds
                    row(name, label, *seconds, engine, seconds[-1] - engine, peak_megabytes(worker))
                    await asyncio.sleep(REST_SECONDS)
                if name == names[-1]:
                    await behind_a_print(chat, storage, name, number)


async def behind_a_print(chat, storage, name, number):
    await chat.send("stylize", photo=LARGE, painting=PAINTING, size=2048, quality="best")
    wait_until(lambda: storage.database.read(lineup)[0].progress)
    if name != "studio":  # it has one member, whose jobs run in order
        *seconds, _ = await timed(chat, storage, chat.send("edit", prompt="A really sad face", by="bob"), number + 2)
        engine = storage.database.read(find_job, number + 2).outcome.seconds
        row(name, "edit, behind a 2048 px job", *seconds, engine, seconds[-1] - engine, None)
    await chat.send("cancel")


def through_command_line():
    heading("Command line", "First step", "Exit", "Engine", "Peak MB")
    for name, picture in (("small", SMALL), ("large", LARGE), ("painting", PAINTING), ("portrait", PORTRAIT)):
        Path(f"{name}.jpg").write_bytes(picture.data)
    commands = {'python -c "import torch"': ["-c", "import torch"], "atelier --help": ["-m", "atelier", "--help"]}
    for line in (
        "stylize small.jpg painting.jpg",
        "stylize large.jpg painting.jpg",
        "edit sad",
        "edit sad --photo portrait.jpg",
    ):
        commands[f"atelier {line}"] = ["-m", "atelier", *line.split(), "-o", "out.png", "--json", "--verbose"]
    for label, words in commands.items():
        started = time.perf_counter()
        process = psutil.Popen([sys.executable, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        first_step = time.perf_counter() - started if process.stderr.readline() and "--json" in words else None
        process.stderr.read()
        printed, peak = process.stdout.read(), os.wait4(process.pid, 0)[2].ru_maxrss * 1024 // 10**6
        engine = json.loads(printed)["seconds"] if "--json" in words else None
        row(f"`{label}`", first_step, time.perf_counter() - started, engine, peak)


def through_api():
    from atelier import Atelier

    heading("Python API", "First step", "Return", "Engine")
    art = Atelier()
    art.engines.load_all()
    calls = {
        "stylize": lambda **on: art.stylize(SMALL.data, PAINTING.data, **on),
        "stylize, 12 MP": lambda **on: art.stylize(LARGE.data, PAINTING.data, **on),
        **{
            f"edit, {way}": lambda way=way, **on: art.edit("sad", method=way, **on)
            for way in ("auto", "optimise", "direction")
        },
        "edit, 12 MP": lambda **on: art.edit("sad", photo=LARGE_PORTRAIT.data, **on),
    }
    for label, call in calls.items():
        reports, started = [], time.perf_counter()
        artwork = call(on_progress=lambda _, reports=reports: reports.append(time.perf_counter()))
        row(label, reports[0] - started, time.perf_counter() - started, artwork.seconds)


if __name__ == "__main__":
    wanted = sys.argv[1:] or [*DRIVERS, "cli", "api"]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        own = {"DATA_DIR": folder, "DATABASE_URL": "", "S3_BUCKET": "", "MONITOR_PORT": "0", "STUDIO_PORT": "0"}
        os.environ |= {f"ATELIER_{name}": value for name, value in own.items()} | {"ATELIER_OPEN_BROWSER": "false"}
        if chats := [name for name in ("studio", "slack", "discord") if name in wanted]:
            asyncio.run(through_chat(chats))
        if "cli" in wanted:
            through_command_line()
        if "api" in wanted:
            through_api()
