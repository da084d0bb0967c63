"""Keeping under a rate limit, with the most pressing calls first."""

import asyncio
import heapq
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from enum import IntEnum


class Urgency(IntEnum):
    RESULT = 0
    ANSWER = 1
    PROGRESS = 2


class Gate:
    """Lets at most `calls` calls reach Slack in any `seconds`.

    A turn comes free that long after its call has ended, so no delay on the network can bunch calls together.
    """

    def __init__(self, calls: int, seconds: float) -> None:
        self._free = calls
        self._seconds = seconds
        self._arrivals = itertools.count()
        self._waiting: list[tuple[Urgency, int, asyncio.Future[None]]] = []

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    @asynccontextmanager
    async def turn(self, urgency: Urgency) -> AsyncIterator[None]:
        await self._enter(urgency)
        try:
            yield
        finally:
            asyncio.get_running_loop().call_later(self._seconds, self._pass_on)

    async def _enter(self, urgency: Urgency) -> None:
        if self._free:
            self._free -= 1
            return
        called = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (urgency, next(self._arrivals), called))
        try:
            await called
        except asyncio.CancelledError:
            if not called.cancelled():  # the turn came at the same moment
                self._pass_on()
            raise

    def _pass_on(self) -> None:
        while self._waiting:
            *_, called = heapq.heappop(self._waiting)
            if not called.cancelled():
                called.set_result(None)
                return
        self._free += 1


class ChannelGate:
    """One post in every `seconds` on average. Slack allows short bursts, so a result may be the second of a pair."""

    def __init__(self, seconds: float) -> None:
        self._singly = Gate(1, seconds)
        self._in_pairs = Gate(2, 2 * seconds)

    @property
    def backlog(self) -> int:
        return self._singly.backlog + self._in_pairs.backlog

    @asynccontextmanager
    async def turn(self, urgency: Urgency) -> AsyncIterator[None]:
        spaced = nullcontext() if urgency is Urgency.RESULT else self._singly.turn(urgency)
        async with spaced, self._in_pairs.turn(urgency):
            yield
