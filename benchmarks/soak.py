"""A real worker's memory and open files over many small jobs of mixed kinds and shapes.

python -m benchmarks.soak [--jobs 300]
"""

import argparse
import io
import os
import random
import statistics
import subprocess
import tempfile
import time

from PIL import Image
from skimage import data

from atelier_core.commands.faces import Edit
from atelier_core.commands.stylize import Stylize
from atelier_core.queue.job import UNFINISHED, State, find_job
from atelier_core.settings import Settings
from atelier_core.storage.opening import open_storage
from tests.support.jobs import submit
from tests.support.processes import running, wait_until

SETTLED, WINDOW = 50, 10


def cropped(pixels, chance):
    saved = io.BytesIO()
    Image.fromarray(pixels[: chance.randrange(150, 300), : chance.randrange(150, 400)]).save(saved, "JPEG")
    return saved.getvalue()


def request(storage, number, chance):
    if number % 5 == 0:
        return Edit(
            prompt=chance.choice(["A sad face", "glasses", "blond hair"]), method="optimise", steps=1, seed=number
        )
    photo, painting = (storage.files.put(cropped(each(), chance)) for each in (data.coffee, data.chelsea))
    return Stylize(photo=photo, painting=painting, size=chance.randrange(64, 97), steps=2, seed=number)


def soak(storage, worker, count):
    chance = random.Random(0)
    for number in range(count):
        job = submit(storage, "A", request(storage, number, chance))
        wait_until(lambda job=job: storage.database.read(find_job, job.id).state not in UNFINISHED)
        assert storage.database.read(find_job, job.id).state is State.DONE
        time.sleep(0.1)  # the worker tidies up after the job has ended
        yield worker.memory_info().rss / 10**6, worker.num_fds()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--jobs", type=int, default=300)
    count = parser.parse_args().jobs
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"ATELIER_DATA_DIR": folder, "ATELIER_DATABASE_URL": "", "ATELIER_S3_BUCKET": ""}
        with open_storage(Settings()) as storage, running("worker", stderr=subprocess.DEVNULL) as worker:
            readings = list(soak(storage, worker, count))
    for name, series in zip(("Resident MB", "Open files"), zip(*readings, strict=True), strict=True):
        early, late = statistics.median(series[SETTLED - WINDOW : SETTLED]), statistics.median(series[-WINDOW:])
        print(f"{name}: {early:.0f} at job {SETTLED}, {late:.0f} at job {count} ({late / early - 1:+.1%})")
