import gc
import math
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event

import atelier_migrations
from atelier_core.commands.faces import Edit
from atelier_core.commands.stylize import StyleSave, Stylize
from atelier_core.community.rules import Rules
from atelier_core.community.styles import save_style
from atelier_core.errors import LeaseLostError, RefusalError, UnavailableError
from atelier_core.queue import endings, expiry, outbox, submission
from atelier_core.queue.census import take_census
from atelier_core.queue.job import find_job
from atelier_core.settings import Settings
from atelier_core.storage import opening
from atelier_core.storage.opening import open_storage
from atelier_core.storage.tables import metadata, scrubs
from tests.support.installation import on_both_backends, on_both_databases
from tests.support.jobs import AN_EDIT, submit


def stored(storage, key):
    try:
        return storage.files.get(key)
    except FileNotFoundError:
        return None


@on_both_databases
def test_the_migrations_add_up_to_the_schema(storage):
    assert storage.database.read(lambda db: compare_metadata(MigrationContext.configure(db), metadata)) == []


@on_both_databases
def test_processes_that_start_together_all_open_a_new_database(settings):
    """Where they can be, they are forked after the imports, and so start at the same moment."""
    imports = "from atelier_core.settings import *; from atelier_core.storage.opening import *"
    code = f"""{imports}
from multiprocessing import get_all_start_methods, get_context
Process = get_context("fork" if "fork" in get_all_start_methods() else None).Process
opening = "{imports}; open_storage(Settings()).__enter__()"
processes = [Process(target=exec, args=(opening, {{}})) for _ in range(3)]
for process in processes:
    process.start()
print([process.join() or process.exitcode for process in processes])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[0, 0, 0]\n"


def test_a_database_from_a_newer_release_is_refused_untouched(settings, storage):
    storage.database.write(lambda db: db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(RefusalError, match="newer Atelier"), open_storage(settings):
        pass
    with closing(sqlite3.connect(settings.data_dir / "atelier.db")) as db:
        assert db.execute("SELECT * FROM alembic_version").fetchall() == [("9999",)]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits")
def test_data_is_private_to_its_owner(settings, storage):
    storage.files.put(b"a photo")
    assert [path for path in [settings.data_dir, *settings.data_dir.rglob("*")] if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("key", ["../atelier.db", "", "0" * 64])
@on_both_backends
def test_only_stored_keys_can_be_read(storage, key):
    assert stored(storage, key) is None


@on_both_backends
def test_a_file_stays_until_its_last_user_is_gone(storage):
    key = storage.files.put(b"one photo, sent by two members")
    storage.files.put_derived(key, "statistics", b"worked out from it")
    first, second = (submit(storage, member, Stylize(photo=key)) for member in "AB")
    storage.database.write(endings.erase, first.id)
    storage.files.collect(grace_seconds=0)
    assert stored(storage, key)
    assert storage.files.derived(key, "statistics") == b"worked out from it"
    storage.database.write(endings.erase, second.id)
    storage.files.collect(grace_seconds=0)
    assert stored(storage, key) is None
    assert storage.files.derived(key, "statistics") is None


@on_both_backends
def test_forgetting_in_the_middle_of_a_job_leaves_only_what_another_member_sent_too(storage, easel, blob_names):
    own, shared = storage.files.put(b"her own photo"), storage.files.put(b"a painting that both sent")
    submit(storage, "A", Stylize(photo=own, painting=shared))
    submit(storage, "B", Stylize(photo=shared))
    lease = easel.claim()
    easel.preview(lease)
    storage.files.put_derived(own, "inversion", b"worked out from her photo")
    storage.database.write(endings.forget, "test:home", "A")
    for late_write in (easel.preview, easel.finish):
        with pytest.raises(LeaseLostError):
            late_write(lease)
    storage.files.collect(grace_seconds=0)
    assert [shared in name for name in blob_names()] == [True]


@on_both_backends
def test_a_file_that_was_stored_short_is_written_again(storage, blob_names):
    key = storage.files.put(b"a picture")
    storage.files.blobs.write(Path(*blob_names()).name, b"")
    storage.files.put(b"a picture")
    assert storage.files.get(key) == b"a picture"


@on_both_backends
def test_an_upload_is_spared_while_it_waits_for_its_job(storage):
    key = storage.files.put(b"just uploaded")
    storage.files.collect()
    assert stored(storage, key)
    storage.files.collect(grace_seconds=0)
    assert stored(storage, key) is None


@on_both_backends
def test_collection_does_not_race_a_new_upload_of_the_same_bytes(storage):
    def age_everything(db):
        db.exec_driver_sql("UPDATE files SET written_at = 0")

    with ThreadPoolExecutor(2) as pool:
        for _ in range(20):
            key = storage.files.put(b"a popular painting")
            storage.database.write(age_everything)
            collecting, uploading = (
                pool.submit(storage.files.collect),
                pool.submit(storage.files.put, b"a popular painting"),
            )
            collecting.result(), uploading.result()
            assert stored(storage, key)


@on_both_backends
def test_previews_do_not_pile_up(blob_names, storage, easel):
    submit(storage, "A")
    lease = easel.claim()
    for progress in (0.2, 0.4, 0.6):
        easel.preview(lease, progress)
    storage.files.collect(grace_seconds=0)
    assert len(blob_names()) == 1


def test_a_database_is_copied_before_it_is_migrated(settings, storage, tmp_path, monkeypatch):
    job = submit(storage, "A")
    later = shutil.copytree(Path(atelier_migrations.__file__).parent, tmp_path / "later")
    current = storage.database.read(lambda db: MigrationContext.configure(db).get_current_revision())
    (later / "versions" / "next.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'next', '{current}'\n"
        "def upgrade(): op.execute('UPDATE jobs SET channel = 42')"
    )
    with monkeypatch.context() as patch:
        patch.setattr(opening, "MIGRATIONS", str(later))
        with open_storage(settings) as upgraded:
            assert upgraded.database.read(find_job, job.id).source.channel == "42"
    with open_storage(Settings(database_url=f"sqlite:///{settings.data_dir}/atelier.db.format-{current}")) as old:
        assert old.database.read(find_job, job.id).source.channel == "art"


def deliver_all(storage):
    while parcels := storage.database.write(outbox.take, "test", [], 60):
        storage.database.write(outbox.close, *parcels)


@on_both_backends
def test_old_results_expire_but_not_styles_or_what_is_undelivered(storage, easel):
    painting = storage.files.put(b"a painting")
    saver = submit(storage, "A", StyleSave(title="mine", painting=painting))
    storage.database.write(save_style, saver, "mine")
    old = submit(storage, "A", Stylize(photo=storage.files.put(b"a photo")))
    easel.finish_all()
    deliver_all(storage)
    undelivered = submit(storage, "A")
    easel.finish_all()
    waiting = submit(storage, "A")

    def expired():
        return [job.id for job in (saver, old, undelivered, waiting) if storage.database.read(find_job, job.id).expired]

    assert expiry.tidy(storage, keep_seconds=3600, ceiling_bytes=10**9)
    assert expired() == []
    expiry.tidy(storage, keep_seconds=0, ceiling_bytes=10**9)
    assert expired() == [old.id]
    storage.files.collect(grace_seconds=0)
    assert (stored(storage, old.request.photo), stored(storage, painting)) == (None, b"a painting")


@on_both_backends
def test_at_the_ceiling_the_oldest_go_first_and_then_uploads_wait(storage, easel, monkeypatch):
    monkeypatch.setattr(expiry, "EXPIRED_AT_ONCE", 1)
    made = [submit(storage, "A", Stylize(photo=storage.files.put(bytes([n]) * 100_000))) for n in range(4)]
    easel.finish_all()
    deliver_all(storage)
    assert not expiry.tidy(storage, keep_seconds=3600, ceiling_bytes=300_000)  # the files have their grace yet
    assert [storage.database.read(find_job, job.id).expired for job in made] == [True, True, False, False]
    storage.files.collect(grace_seconds=0)
    assert expiry.tidy(storage, keep_seconds=3600, ceiling_bytes=300_000)


@pytest.mark.parametrize("backend", ["postgresql and s3"], indirect=True)
class TestManyMachines:
    def test_a_worker_is_woken_by_a_new_job(self, storage, monkeypatch):
        monkeypatch.setattr("atelier_core.storage.postgres.LISTEN_SECONDS", 60)
        storage.database.wait_for_work()  # starts listening
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(storage.database.wait_for_work)
            time.sleep(0.2)
            assert not waiting.done()
            submit(storage, "A")
            waiting.result(timeout=20)

    def test_the_queue_outlives_a_restart_of_the_server(self, storage, easel, postgres):
        storage.database.wait_for_work()
        job = submit(storage, "A")
        postgres.stop()
        postgres.start()
        storage.database.wait_for_work()
        assert easel.claim().job.id == job.id

    def test_a_job_is_queued_and_claimed_in_few_round_trips(self, storage, easel):
        submit(storage, "A")
        sent = []
        event.listen(storage.database._engine, "before_cursor_execute", lambda *call: sent.append(call[2]))
        source = easel.claim().job.source
        claiming = len(sent)
        storage.database.write(submission.submit, "next", source, AN_EDIT, rules=Rules(), longest_wait_seconds=600)
        assert (claiming, len(sent) - claiming) == (4, 7)

    def test_a_write_that_is_cut_off_before_its_body_leaves_no_object(self, storage, blob_names):
        def send_only_headers(request, **_):
            url = urlsplit(request.url)
            with closing(HTTPConnection(url.netloc, timeout=20)) as connection:
                connection.request("PUT", url.path, headers=request.headers)
                connection.sock.shutdown(socket.SHUT_WR)
                connection.getresponse()
            raise ConnectionResetError

        storage.files.blobs._client.meta.events.register("before-send.s3.PutObject", send_only_headers)
        with pytest.raises(ConnectionResetError):
            storage.files.put(b"a picture")
        assert blob_names() == []

    def test_a_wrong_key_or_bucket_is_not_taken_for_a_missing_file(self, settings):
        for wrong in ({"s3_secret_key": "wrong"}, {"s3_bucket": "no-such-bucket"}):
            with open_storage(Settings(**wrong)) as storage, pytest.raises(OSError, match="s3://") as error:
                storage.files.blobs.read("anything")
            assert not isinstance(error.value, FileNotFoundError)

    def test_an_unreachable_database_is_named_without_its_password(self, settings, postgres):
        url = postgres.url("absent").replace("atelier@", "atelier:hunter2@")
        with pytest.raises(UnavailableError, match="absent") as error, open_storage(Settings(database_url=url)):
            pass
        assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("backend", ["postgresql"], indirect=True)
class TestForgettingOnPostgres:
    @pytest.fixture
    def secret(self, storage, easel, monkeypatch):
        monkeypatch.setattr("atelier_core.storage.postgres.PAUSED_SHARE", math.inf)
        secret = uuid.uuid4().hex
        # Each step of a job leaves another dead copy of its row, and a long one is kept outside the row.
        submit(storage, "A", Edit(prompt=secret))
        submit(storage, "A", Edit(prompt=secret + "".join(map(chr, range(0x4E00, 0x4E00 + 900)))))
        saver = submit(storage, "A", StyleSave(title=secret, painting=storage.files.put(b"a painting")))
        storage.database.write(save_style, saver, secret)
        storage.database.write(save_style, submit(storage, "B", saver.request.changed(title="other")), "other")
        easel.finish_all()
        submit(storage, "A", Edit(prompt=secret))
        easel.preview(easel.claim())
        submit(storage, "B", Edit(prompt=f"kept {secret[::-1]}"))
        return secret

    @pytest.fixture
    def is_on_disk(self, storage, postgres):
        def search(words):
            storage.database.write(lambda db: db.exec_driver_sql("CHECKPOINT"))
            files = [path for path in (postgres.folder / "data").rglob("*") if path.is_file()]
            return any(words.encode() in path.read_bytes() for path in files if "pg_wal" not in path.parts)

        return search

    def test_the_words_leave_every_file_but_the_log(self, storage, secret, is_on_disk):
        storage.database.write(lambda db: db.exec_driver_sql("ANALYZE jobs, styles"))
        storage.database.write(endings.forget, "test:home", "A")
        assert is_on_disk(secret)
        storage.database.scrub()
        assert not is_on_disk(secret)
        assert is_on_disk(f"kept {secret[::-1]}")
        assert not storage.database.read(lambda db: db.execute(scrubs.select()).all())

    @pytest.mark.parametrize("table", ["jobs", "workers"], ids=["which blocks it", "which keeps dead rows"])
    def test_it_is_done_again_after_a_long_reader(self, storage, secret, is_on_disk, table):
        def read_meanwhile(db):
            db.exec_driver_sql(f"SELECT * FROM {table}")
            storage.database.write(endings.forget, "test:home", "A")
            storage.database.scrub()

        storage.database.read(read_meanwhile)
        assert is_on_disk(secret)
        storage.database.scrub()
        assert not is_on_disk(secret)

    def test_tables_too_large_to_pause_for_are_left_to_the_operator(self, storage, secret, monkeypatch, caplog):
        monkeypatch.setattr("atelier_core.storage.postgres.LARGEST_REWRITE_BYTES", 1000)
        storage.database.write(endings.forget, "test:home", "A")
        storage.database.scrub()
        storage.database.scrub()
        assert caplog.text.count("VACUUM FULL jobs, styles, challenges") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it counts file descriptors")
@on_both_databases
def test_a_rush_of_threads_opens_no_more_files(storage):
    gc.collect()
    before = psutil.Process().num_fds()

    def look(db):
        take_census(db)
        time.sleep(0.02)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: storage.database.read(look), range(8)))
    assert psutil.Process().num_fds() <= before


def test_a_write_that_fills_the_disk_leaves_nothing_behind(storage, blob_names, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        storage.files.put(b"a picture")
    assert blob_names() == []
