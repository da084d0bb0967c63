"""One request's measurements."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    """Seconds from the request, but for `preview`. What a request does not have is None."""

    interface: str
    request: str
    answer: float | None = None
    """In chat, the reply or the place in the queue. Elsewhere, the first step."""
    preview: float | None = None
    """From the job's start."""
    result: float | None = None
    engine: float | None = None
    peak_bytes: int | None = None

    @property
    def added(self):
        return self.result - self.engine


def peak_bytes(pid="self"):
    """Unlike ru_maxrss, this does not start from the parent's size. It is 0 once the process has ended."""
    _, _, rest = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")
    return 1024 * int(rest.split()[0]) if rest else 0


def reset_peak(pid="self"):
    Path(f"/proc/{pid}/clear_refs").write_text("5")
