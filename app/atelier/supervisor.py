"""Runs the bot and the worker as two processes, and starts either again when it dies."""

import logging
import os
import subprocess
import sys
import threading
import time
from dataclasses import dataclass

from atelier.stopping import REFUSED
from atelier_core.settings import PREFIX, BotSettings, Settings

log = logging.getLogger(__name__)

WATCH_SECONDS = 0.1
HEALTHY_SECONDS = 60
LONGEST_PAUSE_SECONDS = 60
PARTING_SECONDS = 20


@dataclass
class Child:
    name: str
    environment: dict[str, str]
    process: subprocess.Popen[bytes] | None = None
    starts: int = 0
    starts_at: float = 0
    pause_seconds: float = 0.5

    def start(self) -> None:
        # -P keeps a folder called atelier in the working folder from standing in for the package.
        command = [sys.executable, "-P", "-m", "atelier", self.name, "--supervised"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, env=self.environment)
        self.starts, self.starts_at = self.starts + 1, time.monotonic()

    def ask_to_stop(self) -> None:
        if self.process and self.process.stdin:
            self.process.stdin.close()

    def plan_restart(self, status: int) -> None:
        self.ask_to_stop()
        was_healthy = time.monotonic() - self.starts_at > HEALTHY_SECONDS
        self.pause_seconds = 1 if was_healthy else min(LONGEST_PAUSE_SECONDS, 2 * self.pause_seconds)
        log.warning("The %s ended with status %d, and starts again in %g s", self.name, status, self.pause_seconds)
        self.process, self.starts_at = None, time.monotonic() + self.pause_seconds
        self.environment[f"{PREFIX}OPEN_BROWSER"] = "false"

    def wait(self) -> None:
        if self.process:
            try:
                self.process.wait(PARTING_SECONDS)
            except subprocess.TimeoutExpired:
                self.process.kill()  # its job or message passes on when its lease ends
                self.process.wait()


def supervise(stop: threading.Event) -> int:
    """Returns an exit status: when `stop` is set, or if a child refuses its settings at its first start."""
    bots_own = {f"{PREFIX}{name.upper()}" for name in BotSettings.model_fields.keys() - Settings.model_fields.keys()}
    without_tokens = {name: value for name, value in os.environ.items() if name.upper() not in bots_own}
    children = [Child("bot", dict(os.environ)), Child("worker", without_tokens)]
    try:
        while not stop.wait(WATCH_SECONDS):
            for child in children:
                if child.process is None:
                    if time.monotonic() >= child.starts_at:
                        child.start()
                elif (status := child.process.poll()) == REFUSED and child.starts == 1:
                    return REFUSED
                elif status is not None:
                    child.plan_restart(status)
        return 0
    finally:
        for child in children:
            child.ask_to_stop()
        for child in children:
            child.wait()
