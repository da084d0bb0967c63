"""Messages in a form that no platform owns. An adapter draws them in its own markup.

A plain string is always literal text, to be escaped: that is what keeps a member's words from becoming markup.
"""

from dataclasses import dataclass

from atelier_core.queue.job import Role

BAR_CELLS = 12


@dataclass(frozen=True)
class Bold:
    text: str


@dataclass(frozen=True)
class Member:
    """Shows a member's name. Only `Message.notify` pings."""

    id: str


@dataclass(frozen=True)
class Channel:
    id: str


@dataclass(frozen=True)
class Usage:
    """A command as it is typed on this platform, with what might follow it."""

    command: str
    rest: str = ""


@dataclass(frozen=True)
class Moment:
    """A time, shown in the reader's own zone. It reads as "in 3 hours" or "today at 14:05"."""

    timestamp: float


@dataclass(frozen=True)
class Link:
    """Text that leads to an earlier post, where the platform can link to it."""

    text: str
    receipt: str


@dataclass(frozen=True)
class Bar:
    fraction: float

    def __str__(self) -> str:
        filled = round(self.fraction * BAR_CELLS)
        return f"{'▰' * filled}{'▱' * (BAR_CELLS - filled)} {self.fraction:.0%}"


type Span = str | Bold | Member | Channel | Usage | Moment | Link | Bar
type Line = tuple[Span, ...]


@dataclass(frozen=True)
class File:
    name: str
    """ASCII, and never made from a member's words."""
    key: str
    """Gives its bytes through `Conversation.read_file`. It is safe in a URL, and never names other bytes."""
    role: Role
    description: str
    width: int
    height: int
    spoiler: bool = False


@dataclass(frozen=True)
class Button:
    label: str
    id: str
    """Goes back to `Conversation.press` as it is. It is short, matches [a-z]+:[0-9]+, and holds across restarts."""
    danger: bool = False


@dataclass(frozen=True)
class Message:
    lines: tuple[Line, ...]
    footnote: str = ""
    """Small print, below the rest."""
    files: tuple[File, ...] = ()
    """At most ten. Of a result's files the first is the one to show large."""
    buttons: tuple[Button, ...] = ()
    more: tuple[Button, ...] = ()
    """Buttons for a menu called More."""
    notify: str | None = None
    """The one member to ping."""
    job_id: int | None = None
    progress: float | None = None
    """Set on the status of a running job."""
    before: File | None = None
    """The starting picture at the result's size, for a platform that can lay one over the other."""
    thumbnail: File | None = None
    """The result, small, for a platform that lists many."""

    @classmethod
    def of(cls, *spans: Span) -> Message:
        return cls((spans,))
