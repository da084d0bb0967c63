"""Stores an installation in the current format: python -m tests.stored.make NNNN. Never remake a released one."""

import shutil
import sys
import tempfile
from pathlib import Path

from atelier_core.commands.faces import Edit
from atelier_core.commands.stylize import StyleSave, Stylize
from atelier_core.community import rules, styles
from atelier_core.queue import outbox
from atelier_core.settings import Settings
from atelier_core.storage.opening import open_storage
from tests.support.easel import Easel
from tests.support.jobs import submit
from tests.support.scenes import PAINTING, PHOTO


def fill(storage):
    write, easel = storage.database.write, Easel(storage)
    photo, painting = storage.files.put(PHOTO.data), storage.files.put(PAINTING.data)
    saver = submit(storage, "ann", StyleSave(title="Sunflowers", painting=painting, artist="Vincent"), posters=["ann"])
    write(styles.save_style, saver, "Sunflowers")
    write(styles.start_challenge, "test:home", "art", "sunflowers")
    painted = Stylize(photo=photo, painting=painting, style="sunflowers", strength=0.8, seed=7)
    submit(storage, "bob", painted, posters=["bob"], parents=[saver.id])
    submit(storage, "ann", Edit(prompt="A really sad face", seed=8))
    easel.finish_all()
    while parcels := write(outbox.take, "test", [], 60):
        write(outbox.close, parcels[0], f"{parcels[0].step} of {parcels[0].job_id}")
    submit(storage, "bob", Edit(prompt="finished, and not yet delivered", seed=9))
    easel.finish_all()
    submit(storage, "ann", painted.changed(seed=10), posters=["ann"])
    changes = {"jobs_at_once": 9, "jobs_per_day": 20, "blocked_words": frozenset(["zombie"]), "reports_channel": "mods"}
    write(rules.change_rules, "test:home", lambda _: changes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with open_storage(Settings(data_dir=folder, database_url=None, s3_bucket=None, _env_file=None)) as storage:
            fill(storage)
        Path(folder, "atelier.db.lock").unlink(missing_ok=True)
        shutil.make_archive(Path(__file__).with_name(sys.argv[1]), "zip", folder)
