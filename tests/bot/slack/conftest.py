import pytest

from tests.support.slack_chat import SlackChat


@pytest.fixture
async def chat(storage, settings):
    async with SlackChat(storage, settings, organisation=False) as chat:
        yield chat
