"""Each real chat library, a real worker process and the real models."""

import asyncio
import io

import numpy as np
import pytest
from PIL import Image, ImageSequence
from skimage import data

from atelier_core.queue.job import find_job
from tests.support.chat import Picture
from tests.support.discord_chat import DiscordChat
from tests.support.processes import running, wait_until
from tests.support.slack_chat import SlackChat
from tests.support.studio_chat import StudioChat

pytestmark = pytest.mark.models
PATIENCE = 240


def attached(pixels, name):
    saved = io.BytesIO()
    Image.fromarray(pixels).save(saved, "JPEG")
    return Picture(saved.getvalue(), name)


PAIR = {"photo": attached(data.coffee(), "coffee.jpg"), "painting": attached(data.immunohistochemistry(), "cells.jpg")}


async def result(chat, number):
    seen = await chat.until(lambda seen: f"#{number} " in seen.text and "Details" in seen.buttons, timeout=PATIENCE)
    return seen, {file.name: Image.open(io.BytesIO(file.data)) for file in seen.files if ".mp4" not in file.name}


def distance(first, second):
    first, second = (np.asarray(each.convert("RGB").resize((48, 48), Image.BOX), float) for each in (first, second))
    return np.abs(first - second).mean()


def assert_shows_it_forming(gif, picture):
    frames = [frame.copy() for frame in ImageSequence.Iterator(gif)]
    assert len(frames) >= 3
    assert gif.info["loop"] == 0
    assert frames[-1].info["duration"] > 2 * frames[1].info["duration"]
    assert distance(frames[-1], picture) < min(3, distance(frames[0], picture))


@pytest.mark.parametrize("driver", [DiscordChat, SlackChat, StudioChat])
async def test_both_commands_bring_their_pictures(driver, storage, settings):
    with running("worker"):
        async with driver(storage, settings) as chat:
            await chat.send("stylize", **PAIR, size=192, seed=4)
            await chat.send("edit", prompt="A really sad face", seed=3)

            seen, files = await result(chat, 1)
            painted, photo = files["atelier-1.png"], Image.fromarray(data.coffee())
            assert (seen.files[0].name, painted.size) == ("atelier-1.png", (192, 128))
            assert distance(painted, photo) > 15
            greys = [np.ravel(each.convert("L").resize((48, 32))) for each in (painted, photo)]
            assert np.corrcoef(greys)[0, 1] > 0.3  # it is still the photo
            assert_shows_it_forming(files["atelier-1-progress.gif"], painted)

            seen, files = await result(chat, 2)
            after, pair = files["atelier-2.png"], files["atelier-2-before-and-after.jpg"]
            left, right = (pair.crop((x, 0, x + pair.height, pair.height)) for x in (0, pair.width - pair.height))
            assert after.size == (1024, 1024)
            assert "seed 3" in seen.text
            assert distance(right, after) < distance(left, after) / 2
            assert_shows_it_forming(files["atelier-2-progress.gif"], after)


async def test_every_other_kind_of_job_runs(storage, settings, yunet):
    with running("worker"):
        async with StudioChat(storage, settings) as chat:
            await chat.send("style save", title="cells", painting=PAIR["painting"])
            await chat.send("style feature", style="cells")
            await chat.send("stylize", photo=PAIR["photo"], size=64, quality="draft")
            await chat.press((await result(chat, 2))[0], "Larger")
            assert (await result(chat, 3))[1]["atelier-3.png"].width == 128
            await chat.send("gallery")
            assert (await result(chat, 4))[1]["atelier-4.png"].width > 384
            await chat.send("face", prompt="an old sailor with a white beard")
            await chat.send("edit", smile=1.0, seed=2)
            face = (await result(chat, 5))[1]["atelier-5.png"]
            await result(chat, 6)
            await chat.send("morph", first="#6", second="#5")
            morph = (await result(chat, 7))[1]["atelier-7-morph.gif"]
            morph.seek(morph.n_frames - 1)
            assert distance(morph, face) < 3
            await chat.send("edit", prompt="A really sad face", photo=attached(data.astronaut(), "me.jpg"))
            seen, files = await result(chat, 8)
            assert (files["atelier-8.jpg"].size, files["atelier-8.jpg"].format) == ((512, 512), "JPEG")
            await chat.press(seen, "Video")
            assert (await result(chat, 9))[1]["atelier-9-morph.gif"].n_frames > 10


async def test_a_job_outlives_its_worker_its_bot_and_its_interaction_token(storage, settings):
    def is_under_way():
        return 0 < storage.database.read(find_job, 1).progress < 1

    async with DiscordChat(storage, settings) as chat:
        await chat.send("stylize", **PAIR, size=384)
        with running("worker") as worker:
            await asyncio.to_thread(wait_until, is_under_way)
            worker.kill()
        await chat.expire_tokens()
        with running("worker"):
            await asyncio.to_thread(wait_until, lambda: not is_under_way())
            await asyncio.to_thread(wait_until, is_under_way)
            await chat.stop()
            await chat.start()
            seen, files = await result(chat, 1)
        assert (files["atelier-1.png"].size, seen.pinged) == ((384, 256), {"ann"})
        await chat.eventually(lambda seen: len(seen) == 1)
