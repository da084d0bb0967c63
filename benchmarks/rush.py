"""A hundred requests at once in one channel, while the worker is busy, at each platform's real pace and limits.

    python -m benchmarks.rush

The platforms are the tests' local stand-ins, so no network delay is included.
"""

import asyncio
import tempfile
from bisect import bisect_left

from atelier_core.queue.turns import lineup
from atelier_core.settings import BotSettings
from atelier_core.storage.opening import open_storage
from tests.support.discord_chat import DiscordChat
from tests.support.easel import Easel
from tests.support.scenes import PAINTING, PHOTO
from tests.support.slack_chat import SlackChat

REQUESTS, JOB_SECONDS, WATCH_SECONDS = 100, 3, 30


async def keep_busy(easel):
    while True:
        lease = easel.claim()
        for fraction in (0.3, 0.6, 0.9):
            await asyncio.sleep(JOB_SECONDS / 3)
            if lease:
                easel.preview(lease, fraction)
        if lease:
            easel.finish(lease)


def most_within(times, seconds):
    return max((bisect_left(times, time + seconds) - index for index, time in enumerate(times)), default=0)


async def discord(storage, settings):
    async with DiscordChat(storage, settings, quick=False) as chat:
        pair = [("stylize", {"photo": PHOTO, "painting": PAINTING}), ("edit", {"prompt": "A really sad face"})]
        waits = await chat.rush(pair * (REQUESTS // 2))
        await asyncio.sleep(WATCH_SECONDS)
        calls = [call for call in chat.calls if call.uses_bot_token]
    edits = most_within([call.at for call in calls if call.method == "PATCH"], 5)
    return (
        waits,
        f"at most {most_within([call.at for call in calls], 1)} calls a second (limit 50), {edits} edits in 5 s",
    )


async def slack(storage, settings):
    async with SlackChat(storage, settings, minute_seconds=60) as chat:
        waits = await chat.rush(REQUESTS)
        await chat.settle()
        calls = chat.server.calls
    return waits, f"{sum(call.error == 'ratelimited' for call in calls)} of {len(calls)} calls over a rate limit"


async def main():
    for platform in (discord, slack):
        with tempfile.TemporaryDirectory() as folder:
            settings = BotSettings(data_dir=folder, database_url=None, s3_bucket=None, monitor_port=0, _env_file=None)
            with open_storage(settings) as storage:
                worker = asyncio.create_task(keep_busy(Easel(storage)))
                waits, limits = await platform(storage, settings)
                worker.cancel()
                left = len(storage.database.read(lineup))
        print(
            f"{platform.__name__}: slowest of {len(waits)} acknowledgements {max(waits):.2f} s; {limits}; {left} left"
        )


if __name__ == "__main__":
    asyncio.run(main())
