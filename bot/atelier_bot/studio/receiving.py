"""Reads what the page sends: a multipart body of one JSON part, and then a part for each picture that it names."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from tempfile import TemporaryFile
from typing import IO, Annotated

from aiohttp import BodyPartReader, MultipartReader, web
from aiohttp.http import HttpProcessingError
from pydantic import BaseModel, Field

from atelier_bot.platform import Upload, Value
from atelier_core.commands.options import Scalar
from atelier_core.errors import RefusalError
from atelier_core.pictures import check_size

MAX_TEXT_BYTES = 64 * 2**10
MAX_PICTURES = 8
CHUNK_BYTES = 256 * 2**10


class Ask(BaseModel):
    name: str
    """A command's name or a button's id."""
    values: dict[str, Scalar | None] = {}
    pictures: Annotated[dict[str, str], Field(max_length=MAX_PICTURES)] = {}
    """File names by option, in the order of their parts. A part's own header would mangle quotes and slashes."""


@asynccontextmanager
async def received(request: web.Request) -> AsyncIterator[tuple[str, dict[str, Value]]]:
    """The name and its values. Pictures wait on disk, so that a rush of large ones takes no memory."""
    if request.content_type != "multipart/form-data":
        raise web.HTTPUnsupportedMediaType
    with ExitStack() as spools:
        try:
            parts = await request.multipart()
            ask = await _read_ask(parts)
            values: dict[str, Value] = dict(ask.values)
            for option, file_name in ask.pictures.items():
                values[option] = await _spool(parts, file_name, spools.enter_context(TemporaryFile()))
        except ValueError, HttpProcessingError, ConnectionError:
            raise web.HTTPBadRequest(text="The studio could not read that request.") from None
        yield ask.name, values


async def _read_ask(parts: MultipartReader) -> Ask:
    text = b""
    async for chunk in _next_part(parts):
        text += chunk
        if len(text) > MAX_TEXT_BYTES:
            raise RefusalError("That is far too much text; shorten it.")
    return Ask.model_validate_json(text)


async def _spool(parts: MultipartReader, file_name: str, spool: IO[bytes]) -> Upload:
    size = 0
    async for chunk in _next_part(parts):
        size += len(chunk)
        check_size(size)
        await asyncio.to_thread(spool.write, chunk)

    async def read() -> bytes:
        spool.seek(0)
        return await asyncio.to_thread(spool.read)

    return Upload(file_name, size, read)


async def _next_part(parts: MultipartReader) -> AsyncIterator[bytes]:
    part = await parts.next()
    if not isinstance(part, BodyPartReader):
        raise ValueError("A part is missing.")
    while not part.at_eof():
        yield await part.read_chunk(CHUNK_BYTES)
