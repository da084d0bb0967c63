"""What runs in a worker process: Atelier's own code, with a stand-in for the engine alone."""

import os
import signal
import time
from contextlib import suppress

from PIL import Image

from atelier.painter import Made
from atelier.stopping import on_stop
from atelier.worker.presence import Presence
from atelier.worker.worker import Worker
from atelier_core.errors import RefusalError
from atelier_core.logs import configure_logs
from atelier_core.settings import Settings
from atelier_core.storage.opening import open_storage
from atelier_engine.run import Progress
from tests.chaos.children import DEADLY, QUICK, REFUSED, SLOW, colour_of

STEP_SECONDS = 0.03


def paint(request, sources, on_progress):
    for reference in request.references():
        sources.picture(reference, 512)
    prompt, picture = getattr(request, "prompt", QUICK), Image.new("RGB", (64, 64), colour_of(request.seed))
    if prompt == DEADLY:
        os.kill(os.getpid(), signal.SIGKILL)
    if prompt == REFUSED:
        raise RefusalError("The stand-in refuses that.")
    steps = 30 if prompt == SLOW else 2
    for step in range(steps):
        on_progress(Progress(step / steps, dict, lambda _: picture))
        time.sleep(STEP_SECONDS)
    return Made(picture, steps * STEP_SECONDS)


def run_worker():
    on_stop(lambda: signal.default_int_handler(signal.SIGINT, None))
    settings = Settings.load()
    configure_logs(settings, f"worker {os.getpid()}")
    with (
        suppress(KeyboardInterrupt),
        open_storage(settings) as storage,
        Presence(storage.database, "a stand-in", settings.lease_seconds) as presence,
    ):
        presence.be_ready()
        Worker(storage, settings, paint, "a stand-in").run()
