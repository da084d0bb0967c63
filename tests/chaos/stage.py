"""A bot and workers as real processes, connected to the stand-ins for both platforms."""

import asyncio
import time
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial

from atelier_core.settings import Settings
from atelier_core.storage.opening import open_storage
from tests.chaos import children
from tests.support import discord_server, slack_server

LEASE_SECONDS = 2
START_SECONDS = 120


async def until(condition, seconds, every=0.05):
    """Say whether it came true in time."""
    deadline = time.perf_counter() + seconds
    while not (is_true := condition()) and time.perf_counter() < deadline:  # noqa: ASYNC110
        await asyncio.sleep(every)
    return bool(is_true)


@asynccontextmanager
async def staged(machine, venues, workers):
    """Gives the installation's database, once the bot has connected."""
    async with AsyncExitStack() as stack:
        for server in filter(None, [*(venue.server for venue in venues), machine.relay]):
            await server.start()
            stack.push_async_callback(server.close)
        machine.environment |= {
            "ATELIER_LEASE_SECONDS": str(LEASE_SECONDS),
            "ATELIER_MONITOR_PORT": "0",
            "ATELIER_DISCORD_TOKEN": discord_server.TOKEN,
            "ATELIER_SLACK_BOT_TOKEN": slack_server.BOT_TOKEN,
            "ATELIER_SLACK_APP_TOKEN": slack_server.APP_TOKEN,
        }
        own = {"data_dir": machine.data_dir, "database_url": machine.environment.get("ATELIER_DATABASE_URL")}
        storage = stack.enter_context(open_storage(Settings(_env_file=None, s3_bucket=None, **own)))
        for role in ("bot", *["worker"] * workers):
            machine.add(role)
        bot = partial(children.run_bot, *(venue.server.url for venue in venues))
        supervising = asyncio.create_task(machine.supervise({"bot": bot, "worker": children.run_worker}))

        @stack.push_async_callback
        async def stop():
            supervising.cancel()
            with suppress(asyncio.CancelledError):
                await supervising

        await asyncio.sleep(0)  # the first start blocks until the imports are done
        if not await until(lambda: all(venue.server.sockets for venue in venues), START_SECONDS):
            raise TimeoutError(f"The bot did not start; see {machine.folder / 'log'}.")
        yield storage.database
