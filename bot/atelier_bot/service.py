"""The bot process: every configured platform, each with its conversation and its delivery."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AsyncExitStack
from typing import Any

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
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1, 60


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
    """Runs until cancelled. A bad token stops it; a platform that is away or fails later leaves the others running."""
    records = Records(storage)
    is_serving = {adapter.profile.name: False for adapter in adapters}
    monitor = Monitor(records, settings, is_serving)

    async def tidy() -> None:
        await records.tidy(settings.keep_days * DAY_SECONDS, settings.storage_gigabytes * 10**9)

    async def run(adapter: Adapter) -> None:
        name = adapter.profile.name
        async with AsyncExitStack() as stack:
            stack.push_async_callback(adapter.close)
            announce(await _sign_in(adapter, Conversation(adapter, records, settings)))
            is_serving[name] = True
            try:
                await _together(adapter.listen(), deliver(adapter, records, settings.lease_seconds))
            except Exception:
                log.exception("%s has failed; its results are kept until the bot starts again", name)
            is_serving[name] = False

    async def run_all() -> None:
        await _together(*map(run, adapters))
        raise UnavailableError("Every platform has failed.")

    try:
        await _together(run_all(), repeat(tidy, CHORE_SECONDS), repeat(monitor.open, CHORE_SECONDS))
    finally:
        await monitor.close()


async def _sign_in(adapter: Adapter, conversation: Conversation) -> str:
    pause_seconds = FIRST_PAUSE_SECONDS
    while True:
        try:
            return await adapter.open(conversation)
        except UnavailableError as error:
            log.warning("%s Trying again in %g s", error, pause_seconds)
        await asyncio.sleep(pause_seconds)
        pause_seconds = min(LONGEST_PAUSE_SECONDS, 2 * pause_seconds)


async def _together(*works: Coroutine[Any, Any, None]) -> None:
    """The first to fail cancels the others, and its own error is raised."""
    try:
        async with asyncio.TaskGroup() as tasks:
            for work in works:
                tasks.create_task(work)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
