"""The database and the file store, kept off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from atelier_core.storage.opening import Storage

P = ParamSpec("P")
T = TypeVar("T")


class Records:
    def __init__(self, storage: Storage) -> None:
        self._files = storage.files
        self._database = storage.database
        # Writes queue for a thread of their own, so that a rush of them cannot make a read wait.
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="writer")
        self._readers = ThreadPoolExecutor(2, thread_name_prefix="reader")

    async def read(self, query: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        call = partial(self._database.read, query, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._readers, call)

    async def write(self, change: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        call = partial(self._database.write, change, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._writer, call)

    async def put(self, data: bytes) -> str:
        return await asyncio.to_thread(self._files.put, data)

    async def get(self, key: str) -> bytes:
        return await asyncio.to_thread(self._files.get, key)

    async def purge(self) -> None:
        """Clear the disk of what has been erased."""
        await asyncio.to_thread(self._files.collect)
        await asyncio.to_thread(self._database.scrub)
