import pytest

from tests.support.chat import Picture
from tests.support.discord_chat import DiscordChat
from tests.support.easel import picture_bytes


@pytest.fixture
async def chat(storage, settings):
    async with DiscordChat(storage, settings) as chat:
        yield chat


@pytest.fixture
def photo():
    return Picture(picture_bytes("teal"), "photo.png")


@pytest.fixture
def painting():
    return Picture(picture_bytes("gold"), "painting.png")


@pytest.fixture
def finish(chat, easel):
    """Finish the next job, and return its result once its status has gone."""

    async def finish(lease=None, **where):
        number = f"#{easel.finish(lease or easel.claim()).id}"

        def only_result(seen):
            about = [each for each in seen if number in each.text.split()]
            return len(about) == 1 and about[0].pinged and about[0]

        return await chat.eventually(only_result, **where)

    return finish
