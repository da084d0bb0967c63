"""Runs the script through the command line and the Python API, each in processes of its own."""

import json
import multiprocessing
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from pathlib import Path

from benchmarks.interfaces import inputs, script
from benchmarks.interfaces.timing import Timing, peak_bytes, reset_peak

POSITIONAL = {"stylize": ["photo", "painting"], "edit": ["prompt"], "face": ["prompt"], "morph": ["first", "second"]}
IMPORT_TORCH, HELP = '`python -c "import torch"`', "`atelier --help`"
OTHER_COMMANDS = ("--help", "doctor", "models pull", "jobs")


def measure_command_line(record):
    record(_run(IMPORT_TORCH, ["-c", "import sys, torch; print('100%', file=sys.stderr)"]))
    for step in script.LOCAL:
        _write_pictures(step)
        record(_run(step.label, ["-m", "atelier", *_words(step), "--json", "--verbose"]))
    for line in OTHER_COMMANDS:
        record(_run(f"`atelier {line}`", ["-m", "atelier", *line.split()]))


def measure_api(record):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        for step in script.LOCAL:
            _write_pictures(step)
            record(process.submit(_call, step).result())


def _write_pictures(step):
    for name in filter(inputs.is_picture, step.values.values()):
        Path(name).write_bytes(inputs.jpeg(name))


def _split(step):
    """The arguments that go by position, and those that go by name."""
    options = dict(step.values)
    return [options.pop(name) for name in POSITIONAL[step.action] if name in options], options


def _output(step):
    return "out.mp4" if step.action == "morph" else "out.jpg" if step.is_large else "out.png"


def _words(step):
    arguments, options = _split(step)
    return [step.action, *arguments, *(f"--{name}={value}" for name, value in options.items()), "-o", _output(step)]


def _run(label, words):
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with process, ThreadPoolExecutor(1) as watcher:
        peak = watcher.submit(_watch_memory, process.pid)
        said = [(time.perf_counter() - started, line) for line in process.stderr]
        printed, peak = process.stdout.read(), peak.result()
    seconds = time.perf_counter() - started
    assert process.returncode == 0, (label, said, printed)
    first_step = next((moment for moment, line in said if "%" in line), None)
    engine = json.loads(printed)["seconds"] if "--json" in words else None
    return Timing("cli", label, first_step, None, seconds, engine, peak)


def _watch_memory(pid):
    peak = 0
    while latest := peak_bytes(pid):
        peak = latest
        time.sleep(0.02)
    return peak


@cache
def _atelier():
    from atelier import Atelier

    art = Atelier()
    art.engines.load_all()
    return art


def _call(step):
    art, (arguments, options), steps = _atelier(), _split(step), []

    def note_first_step(progress):
        if not steps and progress.losses():
            steps.append(time.perf_counter() - started)

    arguments = map(int, arguments) if step.action == "morph" else arguments
    reset_peak()
    started = time.perf_counter()
    artwork = getattr(art, step.action)(*arguments, **options, on_progress=note_first_step)
    artwork.save(_output(step))
    return Timing(
        "api", step.label, next(iter(steps), None), None, time.perf_counter() - started, artwork.seconds, peak_bytes()
    )
