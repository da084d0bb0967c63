"""The life of an adapter, from checking its token to closing its connection."""

from dataclasses import dataclass
from typing import Protocol

from atelier_bot.conversation.conversation import Conversation
from atelier_bot.platform import Platform


@dataclass(frozen=True)
class Finding:
    """One line of `atelier doctor`."""

    subject: str
    detail: str
    remedy: str | None = None
    """Set when something is wrong."""


class Adapter(Platform, Protocol):
    """Built from `BotSettings`, without touching the network."""

    async def open(self, conversation: Conversation) -> str:
        """Sign in, and return a line for the operator. A bad token raises RefusalError, which names its setting.

        An unreachable platform raises UnavailableError, and `open` is called again.
        """

    async def listen(self) -> None:
        """Take requests until cancelled. It raises only if the connection is lost for good."""

    async def close(self) -> None:
        """Let go of everything, whether or not `open` succeeded."""

    async def diagnose(self) -> list[Finding]:
        """Check tokens and permissions, in place of `open`, taking no request."""
