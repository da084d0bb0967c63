"""What was stored by each release opens whole in this one."""

import io
import shutil
import uuid
from pathlib import Path

import pytest
from PIL import Image

from atelier_bot.conversation.conversation import Conversation
from atelier_bot.platform import Origin, Pace, Profile
from atelier_bot.records import Records
from atelier_core.community.rules import rules_of
from atelier_core.community.styles import challenge_in, find_style
from atelier_core.queue import outbox
from atelier_core.queue.job import find_jobs
from atelier_core.storage.opening import open_storage
from atelier_core.storage.transfer import restore
from tests.support.easel import Easel
from tests.support.installation import on_both_databases
from tests.support.scenes import PAINTING

ARCHIVES = sorted(Path(__file__).parents[1].glob("stored/*.zip"))


class Presser:
    """Both the platform and the way back to a press."""

    profile = Profile("test", Pace(1, 1, 1))

    def __init__(self, storage, settings):
        self._conversation = Conversation(self, Records(storage), settings)

    async def press(self, button_id):
        await self._conversation.press(Origin(uuid.uuid4().hex, "home", "art", "ann", 10**7), button_id, self)
        return self.answer

    async def acknowledge(self, *, public):
        pass

    async def say(self, message):
        self.answer = message
        return uuid.uuid4().hex

    whisper = say


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.stem)
def storage(request, settings, tmp_path):
    """SQLite opens it in place, and PostgreSQL takes it as a backup."""
    shutil.unpack_archive(request.param, tmp_path / "old" if settings.database_url else settings.data_dir)
    if settings.database_url:
        restore(settings, tmp_path / "old")
    with open_storage(settings) as storage:
        yield storage


@on_both_databases
async def test_jobs_styles_rules_and_old_buttons_all_work(storage, settings):
    read = storage.database.read
    for job in read(find_jobs):
        assert all(
            map(storage.files.get, job.request.references() | (job.outcome.references() if job.outcome else set()))
        )
    rules, style = read(rules_of, "test:home"), read(find_style, "test:home", "sunflowers")
    assert (rules.jobs_per_day, rules.blocked_words, rules.reports_channel) == (20, {"zombie"}, "mods")
    assert style.credit == "Vincent"
    stored, uploaded = (Image.open(io.BytesIO(data)) for data in (storage.files.get(style.key), PAINTING.data))
    assert stored.tobytes() == uploaded.tobytes()  # the bytes of a PNG differ between releases of Pillow
    assert read(challenge_in, "test:home", "art").style == "sunflowers"
    assert [(parcel.job_id, parcel.step) for parcel in read(outbox.due, "test", [])] == [(4, "result")]

    presser = Presser(storage, settings)
    for button_id in ("stronger:2", "video:3"):
        assert (await presser.press(button_id)).job_id
    waiting, stronger, video = Easel(storage).finish_all()
    assert (waiting.id, waiting.request.seed) == (5, 10)
    assert (stronger.request.strength, stronger.request.seed) == (1.15, 7)
    assert storage.files.get(video.request.state) == b"state of 3"
