"""The share of a stylisation that its previews and GIF take: python -m benchmarks.previews [draft standard best]

The worker's side thread is replaced by plain calls, so that all of its work is timed, storing included.
"""

import sys
import tempfile
import time
from concurrent.futures import Executor, Future

from PIL import Image
from skimage import data

from atelier.encoding.animation import encode_gif
from atelier.worker.previews import Previews
from atelier.worker.stored import store_gif
from atelier_core.community.rules import Rules, found
from atelier_core.community.swatches import built_in_styles
from atelier_core.queue import endings, leases, submission
from atelier_core.queue.job import Source, State
from atelier_core.settings import Settings
from atelier_core.storage.opening import open_storage
from atelier_engine.device import Device
from atelier_engine.style.options import StylizeOptions
from atelier_engine.style.stylizer import Style, Stylizer
from benchmarks.models import users_models
from tests.support.jobs import AN_EDIT

SOURCE = Source("test", "test:1", "1", "art", None, False, 10**7)


class AtOnce(Executor):
    def submit(self, work, *arguments):
        done = Future()
        done.set_result(work(*arguments))
        return done


def claim_a_job(database, event):
    """Previews are published only under a lease. What the job asks for plays no part."""
    job, _ = database.write(submission.submit, event, SOURCE, AN_EDIT, rules=Rules(), longest_wait_seconds=3600)
    database.write(submission.accept, job.id, "receipt")
    return database.write(leases.claim, 3600)


def measure(stylizer, storage, quality):
    lease = claim_a_job(storage.database, quality)
    previews, spent = Previews(storage, lease, AtOnce()), []

    def timed(work, *arguments):
        started = time.perf_counter()
        work(*arguments)
        spent.append(time.perf_counter() - started)

    photo, style = Image.fromarray(data.coffee()), Style(Image.open(built_in_styles()["starry night"].path))
    started = time.perf_counter()
    result = stylizer.stylize(
        photo, [style], StylizeOptions(quality=quality), on_progress=lambda progress: timed(previews.watch, progress)
    )
    timed(lambda: store_gif(storage.files, encode_gif(previews.camera.finish(result.picture))))
    seconds = time.perf_counter() - started
    storage.database.write(endings.end, lease.job.id, State.DONE)
    print(f"{quality}: {sum(spent):.2f} s of {seconds:.2f} s, {sum(spent) / seconds:.1%}", flush=True)


def main():
    stylizer = Stylizer(users_models(), Device.choose())
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data_dir=folder, database_url=None, s3_bucket=None, _env_file=None)
        with open_storage(settings) as storage:
            storage.database.write(found, SOURCE.community, ["*"], Rules())
            for quality in sys.argv[1:] or ("draft", "standard", "best"):
                measure(stylizer, storage, quality)


if __name__ == "__main__":
    main()
