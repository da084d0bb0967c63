import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from atelier_core.commands.stylize import Stylize
from atelier_core.errors import RefusalError
from atelier_core.queue import endings
from atelier_core.queue.job import find_jobs
from atelier_core.settings import Settings
from atelier_core.storage.opening import open_storage
from atelier_core.storage.transfer import back_up, restore
from tests.support.easel import Easel
from tests.support.installation import on_both_backends
from tests.support.jobs import submit


def contents(storage):
    found = storage.database.read(find_jobs)
    keys = {
        key for job in found for key in job.request.references() | (job.outcome.references() if job.outcome else set())
    }
    return found, {key: storage.files.get(key) for key in keys}


def local(tmp_path, name):
    return Settings(data_dir=tmp_path / name, database_url=None, s3_bucket=None)


@on_both_backends
def test_an_installation_moves_in_and_out_whole(settings, tmp_path):
    with open_storage(local(tmp_path, "first")) as first:
        for member in "ABC":
            submit(first, member, Stylize(photo=first.files.put(f"the photo of {member}".encode())))
        easel = Easel(first)
        easel.finish(easel.claim())
        original = contents(first)
    assert back_up(local(tmp_path, "first"), tmp_path / "one") == 3
    restore(settings, tmp_path / "one")
    back_up(settings, tmp_path / "two")
    restore(local(tmp_path, "last"), tmp_path / "two")
    for moved in (settings, local(tmp_path, "last")):
        with open_storage(moved) as storage:
            assert contents(storage) == original
            assert submit(storage, "D").id == 4
            assert [job.source.member for job in Easel(storage).finish_all()] == ["B", "C", "D"]


@on_both_backends
def test_a_backup_of_a_busy_installation_has_every_file_that_it_names(settings, storage, easel, tmp_path):
    stop = threading.Event()

    def churn():
        while not stop.wait(0.05):
            job = submit(storage, "A", Stylize(photo=storage.files.put(str(id(object())).encode())))
            easel.finish_all()
            if job.id % 3 == 0:
                storage.database.write(endings.erase, job.id - 1)
                storage.files.collect(grace_seconds=0)

    submit(storage, "B")
    with ThreadPoolExecutor(1) as pool:
        churning = pool.submit(churn)
        try:
            for name in "abc":
                back_up(settings, tmp_path / name)
                with open_storage(local(tmp_path, name)) as backup:
                    assert contents(backup)[0]
        finally:
            stop.set()
        churning.result()


def test_nothing_is_overwritten(settings, storage, tmp_path):
    submit(storage, "A")
    back_up(settings, tmp_path / "backup")
    with pytest.raises(RefusalError, match="not empty"):
        back_up(settings, tmp_path / "backup")
    with pytest.raises(RefusalError, match="already holds data"):
        restore(settings, tmp_path / "backup")


def test_a_backup_that_lacks_a_file_is_refused(settings, storage, tmp_path):
    submit(storage, "A", Stylize(photo=storage.files.put(b"a photo")))
    back_up(settings, tmp_path / "backup")
    next((tmp_path / "backup").glob("files/*/*")).unlink()
    with pytest.raises(RefusalError, match="missing"):
        restore(local(tmp_path, "new"), tmp_path / "backup")
