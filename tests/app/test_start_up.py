"""A worker whose models cannot be had."""

import pytest

from atelier.worker import main
from atelier.worker.presence import Presence
from atelier_core.queue.workers import living_workers
from atelier_engine.errors import DownloadError, ModelError


def test_a_failed_download_is_reported_and_tried_again_ever_less_often(storage, monkeypatch):
    pauses, failures = [], [DownloadError(f"Failure {number}.") for number in range(8)]

    def load():
        if failures:
            raise failures.pop(0)

    def pause(seconds):
        (worker,) = storage.database.read(living_workers)
        assert (worker.is_ready, worker.fault) == (False, f"Failure {len(pauses)}.")
        pauses.append(seconds)

    monkeypatch.setattr(main, "sleep", pause)
    with Presence(storage.database, "cpu", 60) as presence:
        main.load_patiently(load, presence)
        presence.be_ready()
        assert [(worker.is_ready, worker.fault) for worker in storage.database.read(living_workers)] == [(True, None)]
    assert pauses == [5, 10, 20, 40, 80, 160, 300, 300]


def test_a_fault_that_will_not_pass_is_not_waited_out(storage):
    def load():
        raise ModelError("That checkpoint is not a file.")

    with pytest.raises(ModelError):
        main.load_patiently(load, Presence(storage.database, "cpu", 60))
