"""The database and the file store, kept off the event loop."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Concatenate

from sqlalchemy import Connection
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, ProgrammingError

from atelier_core.errors import RefusalError
from atelier_core.queue import expiry
from atelier_core.storage.opening import Storage

log = logging.getLogger(__name__)

RETRY_SECONDS = 0.5


class Records:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._has_room = True
        self._files = storage.files
        self._database = storage.database
        # Writes queue for a thread of their own, so that a rush of them cannot make a read wait.
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="writer")
        self._readers = ThreadPoolExecutor(2, thread_name_prefix="reader")

    async def read[**P, T](
        self, query: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        call = partial(self._database.read, query, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._readers, call)

    async def write[**P, T](
        self, change: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        call = partial(self._database.write, change, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._writer, call)

    async def insist[**P, T](
        self, change: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Write until the database takes it. For recording what a platform has done, which is safe to repeat."""
        while True:
            try:
                return await self.write(change, *args, **kwargs)
            except DBAPIError as error:
                if isinstance(error, IntegrityError | ProgrammingError | DataError):
                    raise
                log.warning("The database is not taking writes: %s", error.orig)
                await asyncio.sleep(RETRY_SECONDS)

    async def put(self, data: bytes) -> str:
        if not self._has_room:
            raise RefusalError("Atelier's storage is full for now; try again in a few minutes.")
        return await asyncio.to_thread(self._files.put, data)

    async def get(self, key: str) -> bytes:
        return await asyncio.to_thread(self._files.get, key)

    async def scrub(self) -> None:
        await asyncio.to_thread(self._database.scrub)

    async def tidy(self, keep_seconds: float, ceiling_bytes: float) -> None:
        self._has_room = await asyncio.to_thread(expiry.tidy, self._storage, keep_seconds, ceiling_bytes)
