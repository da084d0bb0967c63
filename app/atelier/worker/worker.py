"""Claims jobs and runs them, for as long as the process lives."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import torch
from sqlalchemy.exc import SQLAlchemyError

from atelier.painter import Made, Sources
from atelier.worker.heartbeat import Heartbeat
from atelier.worker.memory import give_back_memory
from atelier.worker.previews import Previews
from atelier.worker.stored import StoredSources, keep_for_later, store_outcome
from atelier_core.commands.base import Request
from atelier_core.errors import LeaseLostError, RefusalError
from atelier_core.logs import about_job
from atelier_core.queue import leases
from atelier_core.queue.leases import Lease
from atelier_core.queue.lines import QUICK_SECONDS, STINT_SECONDS
from atelier_core.settings import Settings
from atelier_core.storage.opening import Storage
from atelier_engine.errors import DownloadError, EngineError, ModelError
from atelier_engine.run import OnProgress, Progress

log = logging.getLogger(__name__)

type Paint = Callable[[Request, Sources, OnProgress], Made]

OUTAGE_SECONDS = 1
STORAGE_TRIES = 40
"""About six minutes of them. A fault that lasts longer may be the job's own, and must not hold its member for ever."""


class Worker:
    def __init__(self, storage: Storage, settings: Settings, paint: Paint, device: str) -> None:
        self._storage, self._database = storage, storage.database
        self._settings, self._paint, self._device = settings, paint, device
        self._encoder = ThreadPoolExecutor(1, thread_name_prefix="encoder")
        self._finishing: Future[None] | None = None
        self._stranded: deque[Lease] = deque()

    def run(self) -> None:
        """Until an exception ends it, such as KeyboardInterrupt. The job in hand then goes back to the queue."""
        with self._encoder:
            while True:
                if lease := self._claim():
                    self._work(lease)
                    if lease.crashes:
                        self._await_encoding()
                else:
                    self._database.wait_for_work()

    def _await_encoding(self) -> None:
        if self._finishing:
            self._finishing.result()

    def _claim(self, within_seconds: float | None = None) -> Lease | None:
        try:
            while self._stranded:
                self._database.write(leases.hand_back_blameless, self._stranded[0])
                self._stranded.popleft()
            if self._database.read(leases.has_work, within_seconds):
                return self._database.write(leases.claim, self._settings.lease_seconds, within_seconds)
        except SQLAlchemyError as error:
            log.warning("The queue cannot be reached: %s", error)
            time.sleep(OUTAGE_SECONDS)
        return None

    def _work(self, lease: Lease, host: Heartbeat | None = None) -> None:
        """`host` is the heartbeat of a long job that this one interrupts."""
        with about_job(lease.job.id), ExitStack() as holding, self._ending_on_error(lease):
            heartbeat = holding.enter_context(Heartbeat(self._database, lease, self._settings))
            previews = Previews(self._storage, lease, self._encoder)
            started = time.monotonic()
            yields_at = started + STINT_SECONDS

            def on_progress(progress: Progress) -> None:
                nonlocal yields_at
                heartbeat.report(progress.fraction)
                previews.watch(progress)
                if host:
                    host.keep_alive()
                elif (moment := time.monotonic()) >= yields_at:
                    is_long = (moment - started) * (1 - progress.fraction) > QUICK_SECONDS * progress.fraction
                    has_yielded = is_long and self._let_one_pass(lease, heartbeat)
                    yields_at = time.monotonic() + (STINT_SECONDS if has_yielded else 0.5)

            if lease.crashes:  # a crash counts against every job in hand, so one that has met a crash runs alone
                self._await_encoding()
            log.info("Started %s", lease.job.request.name)
            made = self._paint(lease.job.request, StoredSources(self._storage.files), on_progress)
            self._await_encoding()  # or results would pile up in memory where painting outruns encoding
            self._finishing = self._encoder.submit(self._finish, lease, made, previews, holding.pop_all())

    def _let_one_pass(self, lease: Lease, heartbeat: Heartbeat) -> bool:
        quick = None if lease.crashes else self._claim(QUICK_SECONDS)
        if quick:
            with torch.inference_mode(False), torch.enable_grad():  # as a job finds them when it runs alone
                self._work(quick, heartbeat)
        return quick is not None

    def _finish(self, lease: Lease, made: Made, previews: Previews, holding: ExitStack) -> None:
        files, request = self._storage.files, lease.job.request
        with about_job(lease.job.id), holding, self._ending_on_error(lease):
            outcome = store_outcome(files, request, made, previews.camera.finish(made.picture), self._device)
            self._database.write(leases.finish, lease, outcome)
            log.info("Finished %s in %.1f s", request.name, made.seconds)
            keep_for_later(files, made)
            give_back_memory()

    @contextmanager
    def _ending_on_error(self, lease: Lease) -> Iterator[None]:
        try:
            yield
        except LeaseLostError:
            log.info("Stopped, because the job was cancelled or has passed to another worker")
        except KeyboardInterrupt:
            self._give_up(lease, None)
            raise
        except torch.AcceleratorError:
            raise  # the device is unusable until the process ends; the lease runs out, which counts as a crash
        except Exception as error:
            self._give_up(lease, _reason(error, lease.claim))

    def _give_up(self, lease: Lease, reason: str | None) -> None:
        """Fail the job for a reason, or hand it back. If even that cannot be written, it is handed back later."""
        try:
            with suppress(LeaseLostError):
                if reason:
                    self._database.write(leases.fail, lease, reason)
                else:
                    self._database.write(leases.hand_back_blameless, lease)
        except SQLAlchemyError:
            self._stranded.append(lease)


def _reason(error: Exception, tries: int) -> str | None:
    """What to tell the member, or None where the fault is not the job's and may pass."""
    match error:
        case DownloadError():
            log.error("%s", error)
            return "A model that this needs could not be downloaded; try again later."
        case ModelError():
            log.error("%s", error)
            return "A model that this needs is not available; the operator's log says which."
        case RefusalError() | EngineError():
            log.info("Refused: %s", error)
            return str(error)
        case MemoryError() | torch.OutOfMemoryError():
            log.error("Out of memory")
            return "There was not enough memory for that; try a smaller size."
        case FileNotFoundError():
            log.error("A file is missing from the store: %s", error)
            return "A picture for this job is no longer stored; please send it again."
        case OSError() | SQLAlchemyError() if tries < STORAGE_TRIES:
            log.warning("The job goes back to the queue, because storage failed: %s", error)
            time.sleep(OUTAGE_SECONDS * min(tries, 10))
            return None
    log.error("The job failed", exc_info=error)
    return "Something went wrong on Atelier's side."
