from dataclasses import dataclass
from typing import Self

from atelier_bot.slack.workspace import is_direct


@dataclass(frozen=True)
class Receipt:
    """A message, its files, or both. What a post lacks is empty."""

    channel: str
    ts: str = ""
    thread: str = ""
    files: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        channel, ts, thread, *files = text.split("/")
        return cls(channel, ts, thread, tuple(files))

    def __str__(self) -> str:
        return "/".join([self.channel, self.ts, self.thread, *self.files])

    @property
    def replies(self) -> str:
        """The thread for what follows this message: its parent's if it has one. Direct messages need no new thread."""
        return self.thread or ("" if is_direct(self.channel) else self.ts)

    def permalink(self, workspace_url: str) -> str:
        link = f"{workspace_url}archives/{self.channel}/p{self.ts.replace('.', '')}"
        return f"{link}?thread_ts={self.thread}&cid={self.channel}" if self.thread else link
