"""The studio over HTTP, asked as its page asks it.

A cancelled job leaves the wall, and an answer that belongs to no job is seen only as the reply to its request.
"""

import asyncio
import json
from contextlib import suppress

import aiohttp

from atelier_bot.messages import Bar
from atelier_bot.platform import Pace
from atelier_bot.service import serve
from atelier_bot.studio.adapter import StudioAdapter
from tests.support.chat import Chat, Picture, Seen, SeenFile

ALL_JOBS = 999_999_999


class StudioChat(Chat):
    def __init__(self, storage, settings, *, quick=True):
        """With `quick` off, the adapter keeps its real pace."""
        self._tuning = {"pace": Pace(0, 0, 0)} if quick else {}
        self._storage = storage
        self._settings = settings

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def start(self):
        adapter = self.adapter = StudioAdapter(self._settings, **self._tuning)
        opened = asyncio.get_running_loop().create_future()
        self._serving = asyncio.create_task(serve([adapter], self._storage, self._settings, opened.set_result))
        done, _ = await asyncio.wait([opened, self._serving], return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
        self.address = adapter.address
        # A page that is left open finds the next bot at the same address.
        self._settings = self._settings.model_copy(update={"studio_port": int(self.address.rpartition(":")[2])})
        self.http = aiohttp.ClientSession(self.address, headers={"Origin": self.address})

    async def stop(self):
        await self.http.close()
        self._serving.cancel()
        with suppress(asyncio.CancelledError):
            await self._serving

    async def send(self, command, /, *, by="ann", at="art", community="home", **values):
        _require_cast(by, at, community)
        return await self._ask("/api/run", command, values)

    async def press(self, seen, label, /, *, by="ann", **answers):
        _require_cast(by)
        (button,) = (button for button in seen.handle if button["label"] == label)
        asked = {option["name"] for option in button["form"]["options"]} if button["form"] else set()
        assert answers.keys() <= asked
        return await self._ask("/api/press", button["id"], answers)

    async def forge_press(self, button_id, /, *, by="ann", at="art", community="home"):
        _require_cast(by, at, community)
        return await self._ask("/api/press", button_id, {})

    async def channel(self, at="art", community="home"):
        _require_cast(at=at, community=community)
        jobs, page = [], {"has_earlier": True}
        while page["has_earlier"]:
            page = await self.get(f"/api/jobs/before/{jobs[-1]['job'] if jobs else ALL_JOBS}")
            jobs += page["jobs"]
        return [await self._see(message) for message in reversed(jobs)]

    async def direct(self, member="ann"):
        return []

    def refuse_uploads(self, times):
        raise NotImplementedError("The studio uploads nothing.")

    async def get(self, path):
        async with self.http.get(path, raise_for_status=True) as response:
            return await response.json()

    async def _ask(self, path, name, values):
        pictures = {option: value for option, value in values.items() if isinstance(value, Picture)}
        ask = {
            "name": name,
            "values": {option: value for option, value in values.items() if option not in pictures},
            "pictures": {option: picture.name for option, picture in pictures.items()},
        }
        body = form_of(json.dumps(ask).encode(), *(picture.data for picture in pictures.values()))
        async with self.http.post(path, data=body, raise_for_status=True) as response:
            return await self._see((await response.json())[0])

    async def _see(self, message):
        lines = ["".join(map(_read, line)) for line in message["lines"]]
        buttons = message["buttons"] + message["more"]
        files = []
        for file in message["files"]:
            async with self.http.get(file["url"]) as response:
                if response.ok:  # a preview goes when the next one comes
                    files.append(SeenFile(file["name"], await response.read(), file["description"]))
        return Seen(
            text="\n".join(filter(None, [*lines, message["footnote"]])),
            files=tuple(files),
            buttons=tuple(button["label"] for button in buttons),
            pinged=frozenset(["ann"] if message["notify"] else []),
            handle=buttons,
        )


def form_of(*parts):
    form = aiohttp.FormData()
    for part in parts:
        form.add_field("part", _chunks(part), filename="blob")
    return form


async def _chunks(data, size=2**20):
    for start in range(0, len(data), size):
        yield data[start : start + size]


def _require_cast(by="ann", at="art", community="home"):
    assert (by, at, community) in [("ann", "art", "home"), ("mod", "art", "home")], "the studio has one member"


def _read(span):
    match span["kind"]:
        case "member":
            return "@ann"
        case "channel":
            return "#art"
        case "usage":
            return f"{span['command']} {span['rest']}".strip()
        case "moment":
            return f"at {span['timestamp']:.0f}"
        case "bar":
            return str(Bar(span["fraction"]))
    return span["text"]
