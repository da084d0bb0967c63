"""What an adapter gives the conversation, and what it does for it.

A receipt is an adapter's own string for something that it has posted. It is stored, and must be enough to change
or remove the post after a restart.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Protocol

from atelier_bot.messages import Message
from atelier_core.commands.options import Scalar
from atelier_core.community.rules import Rules
from atelier_core.errors import AtelierError

UNKNOWN_POSTER = "unknown"
"""For a forwarded picture, which is not the forwarder's own."""


class UnreachableError(AtelierError):
    """The channel is gone or closed to Atelier, so trying again soon would not help."""


class StatusGoneError(AtelierError):
    """The status message was deleted or can no longer be edited, though its channel may be fine."""


class TooLargeError(AtelierError):
    """The platform refused a file for its size."""


@dataclass(frozen=True)
class Origin:
    """Who is asking, and where, in the platform's own ids."""

    event: str
    """The same each time that the platform sends this request."""
    community: str | None
    """None in a direct message that belongs to no community."""
    channel: str
    """For a thread, the channel that holds it."""
    member: str
    upload_limit: int
    thread: str | None = None
    is_direct: bool = False
    obstacle: str | None = None
    """A sentence that says why Atelier could not post a result here."""


@dataclass(frozen=True)
class Upload:
    """A picture that is not downloaded yet."""

    name: str
    size: int
    read: Callable[[], Awaitable[bytes]]
    """May raise RefusalError."""
    spoiler: bool = False
    poster: str | None = None
    """Who posted it, if not the member who is asking."""
    job_id: int | None = None
    """The job that made it, if it is one of Atelier's own results."""


type Value = Scalar | Upload | None


class Exchange(Protocol):
    """The way back to one request."""

    async def acknowledge(self, *, public: bool) -> None:
        """Called once, before any slow work, unless the request is refused first. `public` means `say` is to come."""

    async def say(self, message: Message) -> str:
        """Answer for all to see, and return the receipt. Raises RefusalError if Atelier cannot post here."""

    async def whisper(self, message: Message) -> str | None:
        """Answer the caller alone. It may come before `acknowledge`, or after either kind.

        If that takes a lasting post, return its receipt.
        """

    async def is_moderator(self) -> bool: ...


@dataclass(frozen=True)
class Place:
    channel: str
    thread: str | None = None
    direct_to: str | None = None
    """A member to message directly, in place of the channel."""
    status: str | None = None
    """The receipt of the job's status message, for a platform that answers in its thread."""


@dataclass(frozen=True)
class Pace:
    """The least seconds between edits of status messages."""

    running: float
    """For one running job. Its first preview does not wait for this."""
    waiting: float
    """For one waiting job."""
    community: float
    """For all of a community's jobs together."""


@dataclass(frozen=True)
class Profile:
    name: str
    pace: Pace
    communities: tuple[str, ...] = ()
    """The ids that the operator allows, or "*". If empty, the first community to use Atelier."""
    direct_messages: bool = False
    """Whether to serve a direct message that belongs to no community."""
    advanced_options: bool = False
    first_rules: Rules = field(default_factory=Rules)


class Platform(Protocol):
    """The calls that delivery makes. Any error but the three above is taken as passing, and the call is made again."""

    profile: Profile

    async def post(self, place: Place, message: Message, *, nonce: str) -> str:
        """Post, and return the receipt. `nonce` is the same for each try, and at most 25 characters."""

    async def update(self, status: str, message: Message) -> None:
        """Rewrite a status message."""

    async def retire(self, status: str, summary: Message) -> None:
        """The outcome has been posted: delete the status, or shorten it to `summary`. It may be gone already."""

    async def remove(self, receipt: str) -> None:
        """Delete a post with its files. It may be gone already."""
