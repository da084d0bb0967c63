"""The ways in which a long-running process is told to stop."""

import _thread
import os
import signal
import threading
from collections.abc import Callable

REFUSED, UNAVAILABLE, INTERRUPTED = 2, 1, 130
"""Exit statuses. Only the first means that starting again would not help."""


def on_stop(stop: Callable[[], object], *, supervised: bool = False) -> None:
    """Call `stop` once, on the main thread, at Ctrl-C or SIGTERM or when the supervisor closes standard input.

    A closed pipe works on Windows too, and also ends the children of a supervisor that was killed.
    """
    asked = threading.Event()

    def handle(*_: object) -> None:
        if not asked.is_set():
            asked.set()
            stop()

    def watch_supervisor() -> None:
        os.read(0, 1)
        _thread.interrupt_main(signal.SIGTERM)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
    if supervised:
        threading.Thread(target=watch_supervisor, daemon=True).start()
