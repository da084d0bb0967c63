"""The real `atelier` command, as a process."""

import subprocess
import sys
import time
from contextlib import contextmanager

import psutil


@contextmanager
def running(*words, **options):
    process = psutil.Popen([sys.executable, "-m", "atelier", *words], stdin=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            for each in [*process.children(), process]:
                each.kill()
        process.wait()


def wait_until(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return found
