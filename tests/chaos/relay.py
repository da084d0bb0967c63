"""The network between the processes and the S3 service, which can be cut."""

import asyncio
from contextlib import contextmanager, suppress

from yarl import URL

from tests.support.servers import free_ports


class Relay:
    def __init__(self, endpoint):
        (self._port,) = free_ports(1)
        self.endpoint = f"http://127.0.0.1:{self._port}"
        self._target, self._is_cut, self._writers = URL(endpoint), False, set()

    async def start(self):
        self._server = await asyncio.start_server(self._carry, "127.0.0.1", self._port)

    async def close(self):
        self._server.close()
        self._drop_all()

    @contextmanager
    def cut(self):
        self._is_cut = True
        self._drop_all()
        try:
            yield
        finally:
            self._is_cut = False

    def _drop_all(self):
        for writer in self._writers:
            writer.transport.abort()

    async def _carry(self, from_client, to_client):
        if self._is_cut:
            to_client.transport.abort()
            return
        from_server, to_server = await asyncio.open_connection(self._target.host, self._target.port)
        await asyncio.gather(self._copy(from_client, to_server), self._copy(from_server, to_client))

    async def _copy(self, reader, writer):
        self._writers.add(writer)
        with suppress(ConnectionError):
            while data := await reader.read(2**16):
                writer.write(data)
        self._writers.discard(writer)
        writer.close()
