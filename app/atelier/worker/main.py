"""The worker process, from its settings to its loop."""

import gc
import logging

from atelier.engines import Engines, refusing
from atelier.painter import paint
from atelier.worker.presence import presence
from atelier.worker.worker import Worker
from atelier_core.logs import configure_logs
from atelier_core.settings import Settings
from atelier_core.storage.opening import open_storage

log = logging.getLogger(__name__)


def work() -> None:
    settings = Settings.load()
    configure_logs(settings, "worker")
    with refusing():
        engines = Engines(settings)
    device = str(engines.device)
    with open_storage(settings) as storage, presence(storage.database, device, settings.lease_seconds) as be_ready:
        with refusing():
            engines.load_all()
        gc.collect()
        gc.freeze()  # or a full collection would walk all of torch, in the middle of some job
        be_ready()
        log.info("The worker is ready, on %s", device)
        Worker(storage, settings, lambda request, *rest: paint(request, engines, *rest), device).run()
