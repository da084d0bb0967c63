"""The bot process: every configured platform, each with its conversation and its delivery."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack

from atelier_bot.adapter import Adapter
from atelier_bot.conversation.conversation import Conversation
from atelier_bot.delivery.rounds import deliver, repeat
from atelier_bot.records import Records
from atelier_core.errors import RefusalError
from atelier_core.settings import BotSettings
from atelier_core.storage.opening import Storage

log = logging.getLogger(__name__)

PURGE_SECONDS = 30


def configured_adapters(settings: BotSettings) -> list[Adapter]:
    """Each library is imported only if it is used, which keeps the process small."""
    adapters: list[Adapter] = []
    if settings.discord_token:
        from atelier_bot.discord.adapter import DiscordAdapter

        adapters.append(DiscordAdapter(settings))
    if settings.slack_bot_token or settings.slack_app_token:
        from atelier_bot.slack.adapter import SlackAdapter

        adapters.append(SlackAdapter(settings))
    if settings.studio or (settings.studio is None and not adapters):
        from atelier_bot.studio.adapter import StudioAdapter

        adapters.append(StudioAdapter(settings))
    if not adapters:
        raise RefusalError("There is nothing to serve: set a Discord or Slack token, or turn ATELIER_STUDIO on.")
    return adapters


async def serve(
    adapters: Sequence[Adapter], storage: Storage, settings: BotSettings, announce: Callable[[str], None]
) -> None:
    """Runs until cancelled. A bad token stops start-up; a platform that fails later leaves the others running."""
    records = Records(storage)
    async with AsyncExitStack() as stack:
        for adapter in adapters:
            stack.push_async_callback(adapter.close)
            announce(await adapter.open(Conversation(adapter, records, settings)))
        async with asyncio.TaskGroup() as tasks:
            purging = tasks.create_task(repeat(records.purge, PURGE_SECONDS))
            await asyncio.wait([tasks.create_task(_run(adapter, records, settings)) for adapter in adapters])
            purging.cancel()
    raise ConnectionError("Every platform has failed.")


async def _run(adapter: Adapter, records: Records, settings: BotSettings) -> None:
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(adapter.listen())
            tasks.create_task(deliver(adapter, records, settings.lease_seconds))
    except Exception:
        log.exception("%s has failed; its results are kept until the bot starts again", adapter.profile.name)
