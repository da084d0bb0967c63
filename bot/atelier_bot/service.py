"""The bot process: every configured platform, each with its conversation and its delivery."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack

from atelier_bot.adapter import Adapter
from atelier_bot.conversation.conversation import Conversation
from atelier_bot.delivery.rounds import deliver, repeat
from atelier_bot.monitor import Monitor
from atelier_bot.records import Records
from atelier_core.errors import RefusalError, UnavailableError
from atelier_core.queue.submission import DAY_SECONDS
from atelier_core.settings import BotSettings
from atelier_core.storage.opening import Storage

log = logging.getLogger(__name__)

CHORE_SECONDS = 30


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

    async def tidy() -> None:
        await records.tidy(settings.keep_days * DAY_SECONDS, settings.storage_gigabytes * 10**9)

    async with AsyncExitStack() as stack:
        for adapter in adapters:
            stack.push_async_callback(adapter.close)
            announce(await adapter.open(Conversation(adapter, records, settings)))
        async with asyncio.TaskGroup() as tasks:
            running = {each.profile.name: tasks.create_task(_run(each, records, settings)) for each in adapters}
            monitor = Monitor(records, settings, running)
            stack.push_async_callback(monitor.close)
            chores = [tasks.create_task(repeat(chore, CHORE_SECONDS)) for chore in (tidy, monitor.open)]
            await asyncio.wait(running.values())
            for task in chores:
                task.cancel()
    raise UnavailableError("Every platform has failed.")


async def _run(adapter: Adapter, records: Records, settings: BotSettings) -> None:
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(adapter.listen())
            tasks.create_task(deliver(adapter, records, settings.lease_seconds))
    except Exception:
        log.exception("%s has failed; its results are kept until the bot starts again", adapter.profile.name)
