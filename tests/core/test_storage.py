import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from atelier_core.commands.stylize import Stylize
from atelier_core.errors import RefusalError
from atelier_core.queue import endings
from atelier_core.storage.opening import open_storage
from atelier_core.storage.tables import metadata
from tests.support.jobs import submit


def stored(storage, key):
    try:
        return storage.files.get(key)
    except FileNotFoundError:
        return None


def test_the_migrations_add_up_to_the_schema(storage):
    assert storage.database.read(lambda db: compare_metadata(MigrationContext.configure(db), metadata)) == []


def test_processes_that_start_together_all_open_a_new_database(settings):
    code = "from atelier_core.settings import *; from atelier_core.storage.opening import *\n"
    code += "with open_storage(Settings()): pass"
    processes = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]


def test_a_database_from_a_newer_release_is_refused_untouched(settings, storage):
    storage.database.write(lambda db: db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(RefusalError, match="newer Atelier"), open_storage(settings):
        pass
    with closing(sqlite3.connect(settings.data_dir / "atelier.db")) as db:
        assert db.execute("SELECT * FROM alembic_version").fetchall() == [("9999",)]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits")
def test_data_is_private_to_its_owner(settings, storage):
    storage.files.put(b"a photo")
    data = [path for path in settings.data_dir.rglob("*") if path.suffix != ".lock"]
    assert [path for path in [settings.data_dir, *data] if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("key", ["../atelier.db", "", "0" * 64])
def test_only_stored_keys_can_be_read(storage, key):
    assert stored(storage, key) is None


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


def test_an_upload_is_spared_while_it_waits_for_its_job(storage):
    key = storage.files.put(b"just uploaded")
    storage.files.collect()
    assert stored(storage, key)
    storage.files.collect(grace_seconds=0)
    assert stored(storage, key) is None


def test_collection_does_not_race_a_new_upload_of_the_same_bytes(storage):
    def age_everything(db):
        db.exec_driver_sql("UPDATE files SET written_at = 0")

    with ThreadPoolExecutor(2) as pool:
        for _ in range(50):
            key = storage.files.put(b"a popular painting")
            storage.database.write(age_everything)
            collecting, uploading = (
                pool.submit(storage.files.collect),
                pool.submit(storage.files.put, b"a popular painting"),
            )
            collecting.result(), uploading.result()
            assert stored(storage, key)


def test_previews_do_not_pile_up(settings, storage, easel):
    submit(storage, "A")
    lease = easel.claim()
    for progress in (0.2, 0.4, 0.6):
        easel.preview(lease, progress)
    storage.files.collect(grace_seconds=0)
    assert len(list(settings.data_dir.glob("files/*/*"))) == 1
