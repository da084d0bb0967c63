"""One member sends something enormous to real processes under a memory cap, while others make ordinary requests."""

import asyncio
import io
import itertools
import resource
import struct
import time
import zlib
from dataclasses import dataclass

import psutil
from PIL import Image

from atelier_core.queue.workers import living_workers
from tests.chaos import children
from tests.chaos.stage import staged, until
from tests.chaos.venues import FIRST_MEMBER, DiscordVenue, SlackVenue
from tests.support.picture_files import png_chunk

CAP_BYTES = 10**9
BYSTANDERS, BYSTANDER_GAP_SECONDS = 3, 0.1
PATIENCE_SECONDS = 60


def png_bomb(side, *, in_colour=False):
    """Whole and valid, with every pixel black."""
    row = bytes(1 + (3 * side if in_colour else -(-side // 8)))
    header = struct.pack(">IIBBBBB", side, side, *((8, 2) if in_colour else (1, 0)), 0, 0, 0)
    packer = zlib.compressobj(1)
    pixels = b"".join(packer.compress(row) for _ in range(side)) + packer.flush()
    return b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", header) + png_chunk(b"IDAT", pixels) + png_chunk(b"IEND", b"")


def long_gif(frames):
    saved = io.BytesIO()
    Image.new("P", (500, 500)).save(saved, "GIF")
    head, start, frame = saved.getvalue().removesuffix(b";").partition(b",\0\0\0\0")
    return head + (start + frame) * frames + b";"


def enormous_inputs():
    return {
        "a 900-megapixel PNG": {"photo": png_bomb(30_000)},
        "a GIF of 10,000 frames": {"photo": long_gif(10_000)},
        "a 1 MB prompt": {"prompt": "sad " * 2**18},
    }


@dataclass(frozen=True)
class Reply:
    answer_seconds: float
    """Until a place in the queue, or a refusal."""
    end_seconds: float
    last_words: str
    outcome: str | None
    """None for a refusal."""


class Members:
    def __init__(self):
        self._ids = itertools.count(FIRST_MEMBER)

    async def ask(self, venue, prompt=None, photo=None):
        member, channel, asked = next(self._ids), venue.add_channel(), time.perf_counter()

        def seen():
            return [venue.sighting(post) for post in venue.posts() if post.channel == channel]

        def ending():
            return [each for each in seen() if each.outcome or each.only_for]

        await venue.ask(channel, member, prompt, photo)
        await until(lambda: ending() or any(each.showed_a_place for each in seen()), PATIENCE_SECONDS, every=0.02)
        answered = time.perf_counter()
        assert await until(ending, PATIENCE_SECONDS)
        return Reply(answered - asked, ending()[0].at - asked, ending()[0].last, ending()[0].outcome)

    async def ask_beside(self, venue, number):
        await asyncio.sleep(number * BYSTANDER_GAP_SECONDS)
        return await self.ask(venue, children.QUICK)


async def endure(machine, inputs):
    """For each platform and input, the sender's reply and the others'. Raises if a process had to start again."""
    venues, members, replies = [DiscordVenue(), SlackVenue()], Members(), {}
    machine.start_methods["bot"] = "spawn"  # a fork would bring torch along
    async with staged(machine, venues, workers=1) as database:
        assert await until(lambda: database.read(living_workers), PATIENCE_SECONDS)
        bot, worker = pids = [seat.process.pid for seat in machine.seats]
        # A worker's libraries alone reserve about as much as the cap, so its cap is on what it adds to them.
        for pid, cap in ((bot, CAP_BYTES), (worker, CAP_BYTES + psutil.Process(worker).memory_info().data)):
            resource.prlimit(pid, resource.RLIMIT_DATA, (cap, cap))
        for venue in venues:
            await members.ask(venue)  # as in a bot that has been running
            for name, values in inputs.items():
                others = (members.ask_beside(venue, number) for number in range(BYSTANDERS))
                replies[venue.name, name] = await asyncio.gather(members.ask(venue, **values), *others)
        assert pids == [seat.process.pid for seat in machine.seats]
    return replies
