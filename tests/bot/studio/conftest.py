import pytest

from tests.support.studio_chat import StudioChat


@pytest.fixture
async def studio(storage, settings):
    async with StudioChat(storage, settings) as chat:
        yield chat
