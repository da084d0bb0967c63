"""A platform as its members use it. Each adapter has a driver, so that one set of tests serves them all.

Every driver starts with the same cast: the communities "home" and "away", each with the channels "art", "other"
and "mods", and in both the members "ann", "bob" and "cat" and the moderator "mod". The studio has only "ann" in
"art" at "home", and she moderates it.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Picture:
    """A file that a member attaches."""

    data: bytes
    name: str = "picture.png"


@dataclass(frozen=True)
class SeenFile:
    name: str
    data: bytes = field(repr=False)
    description: str


@dataclass(frozen=True)
class Seen:
    """One of the bot's messages, as it stands now."""

    text: str
    """All that a reader sees, small print included, with markup and escapes resolved and names as @ann and #art."""
    files: tuple[SeenFile, ...] = ()
    buttons: tuple[str, ...] = ()
    """Their labels, with those under More."""
    pinged: frozenset[str] = frozenset()
    """Who the platform would notify, by name, or "everyone"."""
    handle: object = field(default=None, repr=False, compare=False)
    """The driver's own, for `press`."""


class Chat(ABC):
    """An async context manager, built as Driver(storage, settings), that runs the real adapter and delivery.

    Only the pace of status edits and the adapter's own rate limits are shortened.
    """

    @abstractmethod
    async def send(self, command, /, *, by="ann", at="art", community="home", **values):
        """Send a command the usual way here, and return the first answer as a Seen once the request is dealt with.

        `command` is a name such as "style save". A Picture is attached; a `member` or `channel` value is a name
        from the cast.
        """

    @abstractmethod
    async def press(self, seen, label, /, *, by="ann", **answers):
        """Press a button, fill in its form if it has one, and return the first answer as `send` does."""

    @abstractmethod
    async def forge_press(self, button_id, /, *, by="ann", at="art", community="home"):
        """Send a press of a button that the bot did not put there, and return the answer."""

    @abstractmethod
    async def channel(self, at="art", community="home"):
        """The bot's messages that everyone there can see now, threads included, oldest first."""

    @abstractmethod
    async def direct(self, member="ann"):
        """The bot's direct messages to a member, oldest first."""

    @abstractmethod
    async def stop(self):
        """Stop the bot. The platform and its messages stay."""

    @abstractmethod
    async def start(self):
        """Start a new bot, which shares nothing with the last but the storage."""

    @abstractmethod
    def refuse_uploads(self, times):
        """Have the platform refuse the next uploads as too large. The studio's driver need not."""

    async def until(self, wanted, /, *, at="art", community="home", direct=None, timeout=10):
        """Wait for a message for which `wanted` is true, and return the newest."""
        found = await self.eventually(lambda seen: [*filter(wanted, seen)], at, community, direct, timeout)
        return found[-1]

    async def eventually(self, check, at="art", community="home", direct=None, timeout=10):
        """Wait until `check(messages)` is true, and return it."""
        deadline = time.perf_counter() + timeout
        while True:
            seen = await (self.direct(direct) if direct else self.channel(at, community))
            if found := check(seen):
                return found
            assert time.perf_counter() < deadline, seen
            await asyncio.sleep(0.02)
