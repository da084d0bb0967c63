"""A platform's bad moments: each call that meets one is refused, or cut off before or after it takes effect."""

import time
from collections import deque
from enum import StrEnum

from aiohttp import web


class Trouble(StrEnum):
    RATE_LIMIT = "429"
    ERROR_BEFORE = "5xx before the call took effect"
    ERROR_AFTER = "5xx after the call took effect"
    DROP_BEFORE = "connection dropped before the call took effect"
    DROP_AFTER = "connection dropped after the call took effect"


class Weather:
    def __init__(self, rate_limited):
        self.forecast = deque()
        """What the next calls will meet, each with the status to answer if it is an error."""
        self.spoiled_at = []
        self.lost_answers = []
        """From when to when each call ran that took effect without its caller being told."""
        self._rate_limited = rate_limited

    async def through(self, request, handler):
        try:
            if not self.forecast:
                return await handler(request)
            return await self._spoil(request, handler, *self.forecast.popleft())
        except ConnectionError:  # its caller was killed
            return web.Response(status=400)

    async def _spoil(self, request, handler, trouble, status):
        self.spoiled_at.append(time.perf_counter())
        if trouble is Trouble.RATE_LIMIT:
            return self._rate_limited()
        if trouble in (Trouble.ERROR_AFTER, Trouble.DROP_AFTER) and "Upgrade" not in request.headers:
            started = time.perf_counter()
            await handler(request)
            self.lost_answers.append((started, time.perf_counter()))
        if trouble in (Trouble.DROP_BEFORE, Trouble.DROP_AFTER):
            cut(request)
        return web.Response(status=status, text="<html>Trouble</html>", content_type="text/html")


def cut(request):
    if request.transport:
        request.transport.abort()
