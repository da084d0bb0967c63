"""What happens while a request's pictures are on their way."""

import pytest

from atelier_bot.conversation import submitting
from atelier_core.community.rules import change_rules
from atelier_core.queue import endings
from tests.support.scenes import PHOTO
from tests.support.studio_chat import StudioChat


@pytest.mark.parametrize(("change", "answer"), [("pause", "paused"), ("forget", "forgotten")])
async def test_a_pause_or_a_forgetting_during_a_download_stops_the_request(
    storage, settings, easel, monkeypatch, change, answer
):
    store = submitting._store

    async def interrupted(turn, name, upload):
        if change == "pause":
            storage.database.write(change_rules, turn.community, lambda _: {"paused": True})
        else:
            storage.database.write(endings.forget, turn.community, turn.origin.member)
        return await store(turn, name, upload)

    monkeypatch.setattr(submitting, "_store", interrupted)
    async with StudioChat(storage, settings) as chat:
        assert answer in (await chat.send("stylize", photo=PHOTO)).text
    assert easel.claim() is None
