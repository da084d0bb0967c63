"""Every test here runs against each adapter: discord.py on simcord, slack-bolt on a loopback server, and the studio."""

import pytest

from tests.support.discord_chat import DiscordChat
from tests.support.slack_chat import SlackChat
from tests.support.studio_chat import StudioChat


@pytest.fixture(params=[DiscordChat, SlackChat, StudioChat], ids=["discord", "slack", "studio"])
async def chat(request, storage, settings):
    async with request.param(storage, settings) as chat:
        yield chat


@pytest.fixture(params=[DiscordChat, SlackChat], ids=["discord", "slack"])
async def community(request, storage, settings):
    """For what takes several members, which the studio does not have."""
    async with request.param(storage, settings) as chat:
        yield chat
