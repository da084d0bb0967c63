"""The worker process, from its settings to its loop."""

import gc
import logging
from collections.abc import Callable
from time import sleep

from atelier.engines import Engines, refusing
from atelier.painter import paint
from atelier.worker.presence import Presence
from atelier.worker.worker import Worker
from atelier_core.logs import configure_logs
from atelier_core.settings import Settings
from atelier_core.storage.opening import open_storage
from atelier_engine.errors import DownloadError

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 5, 300


def work() -> None:
    settings = Settings.load()
    configure_logs(settings, "worker")
    with refusing():
        engines = Engines(settings)
    device = str(engines.device)
    with open_storage(settings) as storage, Presence(storage.database, device, settings.lease_seconds) as presence:
        with refusing():
            load_patiently(engines.load_all, presence)
        gc.collect()
        gc.freeze()  # or a full collection would walk all of torch, in the middle of some job
        presence.be_ready()
        log.info("The worker is ready, on %s", device)
        Worker(storage, settings, lambda request, *rest: paint(request, engines, *rest), device).run()


def load_patiently(load: Callable[[], None], presence: Presence) -> None:
    """A network that is down ends nothing: jobs wait in the queue, and their members are told why."""
    pause_seconds = FIRST_PAUSE_SECONDS
    while True:
        try:
            return load()
        except DownloadError as error:
            log.error("%s Trying again in %g s", error, pause_seconds)
            presence.report(str(error))
        sleep(pause_seconds)
        pause_seconds = min(LONGEST_PAUSE_SECONDS, 2 * pause_seconds)
