"""The worker's loop, with stand-ins for the engine that misbehave on purpose."""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from PIL import Image
from sqlalchemy import select, update
from sqlalchemy.exc import OperationalError

from atelier.painter import Made
from atelier.worker import previews
from atelier.worker import worker as worker_module
from atelier.worker.worker import Worker
from atelier_core.commands.faces import Edit
from atelier_core.commands.stylize import Stylize
from atelier_core.queue import endings, leases
from atelier_core.queue.job import UNFINISHED, Role, State, find_job, find_jobs
from atelier_core.storage.tables import jobs
from atelier_engine.errors import DownloadError, EngineError, ModelError
from atelier_engine.run import Progress
from tests.support.jobs import submit

PICTURE = Image.effect_noise((64, 48), 40).convert("RGB")
MADE = Made(PICTURE, 0.1, before=PICTURE, state={"latent": torch.ones(3)})


def progress(fraction):
    return Progress(fraction, dict, lambda side: PICTURE.rotate(90 * fraction))


@pytest.fixture
def work(storage, settings, monkeypatch):
    """Runs a worker until no job is left."""

    def leave_when_idle():
        if not storage.database.read(find_jobs, jobs.c.state.in_(UNFINISHED)):
            raise KeyboardInterrupt
        time.sleep(0.01)

    def run(paint):
        with suppress(KeyboardInterrupt):
            Worker(storage, settings, paint, "a stand-in").run()

    monkeypatch.setattr(storage.database, "wait_for_work", leave_when_idle)
    monkeypatch.setattr(worker_module, "OUTAGE_SECONDS", 0)
    return run


def current(storage, job):
    return storage.database.read(find_job, job.id)


def test_a_job_shows_previews_and_ends_with_all_its_files(storage, work, monkeypatch):
    monkeypatch.setattr(previews, "FIRST_SECONDS", 0)
    job = submit(storage, "A")

    def paint(request, sources, on_progress):
        on_progress(progress(0.5))
        while current(storage, job).preview is None:
            time.sleep(0.01)
        assert storage.files.get(current(storage, job).preview.key).startswith(b"GIF8")
        return MADE

    work(paint)
    outcome = current(storage, job).outcome
    assert set(outcome.files) == {Role.PICTURE, Role.BEFORE, Role.COMPARISON, Role.PROGRESS, Role.THUMBNAIL}
    assert all(storage.files.get(key) for key in outcome.references())


def test_what_one_job_worked_out_from_a_photo_reaches_the_next(storage, work):
    photo, recalled = storage.files.put(b"a photo"), []
    submit(storage, "A", Edit(prompt="sad", photo=photo))

    def paint(request, sources, on_progress):
        recalled.append(sources.recall(photo, "inversion"))
        return replace(MADE, worth_keeping={(photo, "inversion"): MADE.state})

    work(paint)
    submit(storage, "A", Edit(prompt="old", photo=photo))
    work(paint)
    assert recalled[0] is None
    assert torch.equal(recalled[1]["latent"], MADE.state["latent"])


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (EngineError("No face is visible."), "No face is visible."),
        (ModelError("/srv/secret/path is damaged."), "A model that this needs is not available"),
        (DownloadError("No route to /srv/secret."), "A model that this needs could not be downloaded"),
        (torch.OutOfMemoryError("CUDA out of memory"), "There was not enough memory"),
        (ZeroDivisionError("an inner detail"), "Something went wrong on Atelier's side."),
    ],
)
def test_a_failure_ends_its_job_with_a_sentence_and_spares_the_next(storage, work, error, told):
    bad, good = submit(storage, "A", Edit(prompt="bad")), submit(storage, "B")

    def paint(request, sources, on_progress):
        if request.prompt == "bad":
            raise error
        return MADE

    work(paint)
    assert current(storage, bad).failure.startswith(told)
    assert current(storage, good).state is State.DONE


def test_a_damaged_picture_fails_its_job_with_the_cause(storage, work):
    job = submit(storage, "A", Stylize(photo=storage.files.put(b"%PDF-1.4")))
    work(lambda request, sources, on_progress: sources.picture(request.photo, 64))
    assert "PDF" in current(storage, job).failure


def test_a_full_disk_delays_a_job_and_does_not_fail_it(storage, work, monkeypatch):
    job, write, failures = submit(storage, "A"), storage.files.blobs.write, [OSError(28, "No space left")] * 5

    def sometimes_full(name, data):
        if failures:
            raise failures.pop()
        write(name, data)

    monkeypatch.setattr(storage.files.blobs, "write", sometimes_full)
    work(lambda *_: MADE)
    assert current(storage, job).state is State.DONE
    assert all(storage.files.get(key) for key in current(storage, job).outcome.references())


@pytest.mark.parametrize("recovered_by_another", [False, True])
def test_outages_are_not_held_against_a_job(storage, work, easel, monkeypatch, recovered_by_another):
    job, write, failing, crashes = submit(storage, "A"), storage.database.write, [], []

    def sometimes_down(change, *arguments):
        if failing and change is leases.hand_back_blameless:
            write(lambda db: db.execute(update(jobs).values(lease_until=0)))
            if recovered_by_another:
                write(leases.claim, 60, 0)
            raise failing.pop()
        return write(change, *arguments)

    def paint(*_):
        crashes.append(storage.database.read(lambda db: db.scalar(select(jobs.c.crashes))))
        if len(crashes) > leases.MAX_CRASHES:
            return MADE
        failing.append(OperationalError(None, None, OSError("database or disk is full")))
        raise failing[0]

    monkeypatch.setattr(storage.database, "write", sometimes_down)
    work(paint)
    assert (current(storage, job).state, set(crashes)) == (State.DONE, {0})


def test_a_cancelled_job_is_dropped_at_its_next_step(storage, work):
    job, reached_the_end = submit(storage, "A"), []

    def paint(request, sources, on_progress):
        storage.database.write(endings.cancel, job.id)
        for _ in range(1000):
            on_progress(progress(0.1))
            time.sleep(0.01)
        reached_the_end.append(True)

    work(paint)
    assert not reached_the_end


def test_a_stopping_worker_hands_its_job_back(storage, work, easel):
    submit(storage, "A")

    def paint(*_):
        raise KeyboardInterrupt

    work(paint)
    assert easel.claim().crashes == 0


def test_a_broken_device_ends_the_worker(storage, work):
    submit(storage, "A")

    def paint(*_):
        raise torch.AcceleratorError("an illegal memory access")

    with pytest.raises(torch.AcceleratorError):
        work(paint)


def test_the_next_job_starts_while_the_last_is_encoded(storage, work, monkeypatch):
    first, _ = submit(storage, "A", Edit(prompt="first")), submit(storage, "B")
    second_has_started, store_outcome = threading.Event(), worker_module.store_outcome

    def slow_store(*arguments):
        assert second_has_started.wait(10)
        return store_outcome(*arguments)

    def paint(request, *_):
        if request.prompt != "first":
            second_has_started.set()
        return MADE

    monkeypatch.setattr(worker_module, "store_outcome", slow_store)
    work(paint)
    assert current(storage, first).state is State.DONE


@pytest.mark.parametrize("suspect", ["first", "second"])
def test_a_job_that_has_met_a_crash_shares_its_worker_with_no_other(storage, work, monkeypatch, suspect):
    submitted = {name: submit(storage, name, Edit(prompt=name)) for name in ("first", "second")}
    storage.database.write(lambda db: db.execute(update(jobs).where(jobs.c.member == suspect).values(crashes=1)))
    store_outcome, states = worker_module.store_outcome, []

    def slow_store(*arguments):
        time.sleep(0.2)
        return store_outcome(*arguments)

    def paint(*_):
        states.append(current(storage, submitted["first"]).state)
        return MADE

    monkeypatch.setattr(worker_module, "store_outcome", slow_store)
    work(paint)
    assert states == [State.RUNNING, State.DONE]


def test_a_quick_job_passes_a_long_one_and_a_long_one_does_not(storage, work, monkeypatch):
    monkeypatch.setattr(worker_module, "STINT_SECONDS", 0.05)
    photo, events = storage.files.put(b"a photo"), []
    submit(storage, "A", Stylize(photo=photo, size=4096, seed=1))

    def paint(request, sources, on_progress):
        events.append(f"start {request.seed}")
        if request.seed == 1:
            submit(storage, "B", Stylize(photo=photo, size=4096, seed=2))
            submit(storage, "C", Edit(prompt="quick", seed=3))
            with torch.inference_mode():
                for _ in range(20):
                    time.sleep(0.01)
                    on_progress(progress(0.0001))
        assert not torch.is_inference_mode_enabled()
        events.append(f"end {request.seed}")
        return MADE

    work(paint)
    assert events == ["start 1", "start 3", "end 3", "end 1", "start 2", "end 2"]


def test_a_stalled_job_ends_its_process(storage, monkeypatch):
    submit(storage, "A")
    monkeypatch.setenv("ATELIER_STALL_SECONDS", "1")
    code = Path("stall.py")
    code.write_text("""
import time
from atelier.worker.heartbeat import Heartbeat
from atelier_core.queue import leases
from atelier_core.settings import Settings
from atelier_core.storage.opening import open_storage

with open_storage(Settings()) as storage:
    with Heartbeat(storage.database, storage.database.write(leases.claim, 2), Settings()):
        time.sleep(60)
""")
    assert subprocess.run([sys.executable, code], check=False).returncode == 3


def test_a_storage_fault_that_never_passes_ends_the_job(storage, work, monkeypatch):
    monkeypatch.setattr(worker_module, "STORAGE_TRIES", 3)
    job = submit(storage, "A")

    def paint(*_):
        raise PermissionError(13, "Permission denied")

    work(paint)
    assert current(storage, job).state is State.FAILED
