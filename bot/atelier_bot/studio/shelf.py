"""The files that the browser may fetch. No path is ever built from a request."""

import asyncio
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path, PurePosixPath

from aiohttp import hdrs, web

from atelier_bot.conversation.conversation import Conversation
from atelier_bot.messages import File

PAGE = Path(__file__).parent / "page"
REMEMBERED_FILES = 20_000
CHUNK_BYTES = 2**20
SEND_SECONDS = 60
# Not from `mimetypes`, which on Windows may call a script plain text.
CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".mp4": "video/mp4",
}


class Shelf:
    """Holds the page, and the files of the studio's own messages: the store also has other communities' pictures."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._page = {f"/page/{path.name}": path for path in PAGE.iterdir()} | {"/": PAGE / "index.html"}
        self._shown: OrderedDict[str, str] = OrderedDict()  # keys by URL
        self._in_memory = asyncio.Semaphore(2)  # a file is read whole, and a large result is tens of megabytes

    def url_of(self, file: File) -> str:
        url = f"/files/{file.key}/{file.name}"
        self._shown[url] = file.key
        self._shown.move_to_end(url)
        if len(self._shown) > REMEMBERED_FILES:
            self._shown.popitem(last=False)
        return url

    async def serve(self, request: web.Request) -> web.StreamResponse:
        if path := self._page.get(request.path):
            return web.FileResponse(path, headers={hdrs.CONTENT_TYPE: _content_type(path.name)})
        async with self._in_memory:
            try:
                data = await self._conversation.read_file(self._shown[request.path])
            except KeyError, FileNotFoundError:
                raise web.HTTPNotFound from None
            return await _send(request, memoryview(data))


async def _send(request: web.Request, data: memoryview) -> web.StreamResponse:
    """Safari plays a video only if it can ask for a range of it."""
    response = web.StreamResponse(headers={hdrs.CONTENT_TYPE: _content_type(request.path)})
    if hdrs.RANGE in request.headers:
        try:
            wanted = range(len(data))[request.http_range]
            response.headers[hdrs.CONTENT_RANGE] = f"bytes {wanted[0]}-{wanted[-1]}/{len(data)}"
        except ValueError, IndexError:
            raise web.HTTPRequestRangeNotSatisfiable from None
        response.set_status(206)
        data = data[request.http_range]
    response.content_length = len(data)
    with suppress(ConnectionError):  # the page drops a picture that it no longer needs
        async with asyncio.timeout(SEND_SECONDS):
            await response.prepare(request)
            for start in range(0, len(data), CHUNK_BYTES):
                await response.write(data[start : start + CHUNK_BYTES])
    return response


def _content_type(name: str) -> str:
    return CONTENT_TYPES.get(PurePosixPath(name).suffix, "application/octet-stream")
