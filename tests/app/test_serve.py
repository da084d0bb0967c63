"""`atelier serve`, with its two real children."""

import json
import signal
import socket
import subprocess
import sys
import urllib.request
from contextlib import suppress

import psutil
import pytest

from atelier_core.commands.stylize import Stylize
from atelier_core.community.swatches import surprise
from atelier_core.queue.job import State, find_job
from tests.support.jobs import submit
from tests.support.processes import running, wait_until
from tests.support.servers import free_ports

pytestmark = [pytest.mark.models, pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")]


@pytest.fixture
def health(settings, monkeypatch):
    (port,) = free_ports(1)
    monkeypatch.setenv("ATELIER_MONITOR_PORT", str(port))
    monkeypatch.setenv("ATELIER_FACES", "false")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def read():
        with suppress(OSError):
            return json.load(opener.open(f"http://127.0.0.1:{port}/health"))
        return {}

    return read


def child(serve, name):
    with suppress(psutil.Error):
        return next((each for each in serve.children() if name in each.cmdline()), None)


def test_it_restarts_a_child_and_hands_back_the_job_when_stopped(storage, health, monkeypatch):
    monkeypatch.setenv("ATELIER_SLACK_MODERATORS", "only the bot's business")
    photo, painting = (storage.files.put(style.path.read_bytes()) for style in (surprise(0), surprise(1)))
    job = submit(storage, "A", Stylize(photo=photo, painting=painting, size=128, steps=5000, seed=1))
    with running("serve", stderr=subprocess.PIPE, text=True) as serve:
        wait_until(lambda: health().get("workers"))
        bot, worker = child(serve, "bot"), child(serve, "worker")
        assert "ATELIER_SLACK_MODERATORS" in bot.environ().keys() - worker.environ().keys()
        bot.kill()
        wait_until(lambda: child(serve, "bot") not in (None, bot) and health())
        wait_until(lambda: storage.database.read(find_job, job.id).progress)
        children = serve.children()
        serve.send_signal(signal.SIGTERM)
        log = serve.communicate(timeout=60)[1]
    assert serve.returncode == 0
    assert not any(each.is_running() for each in children)
    assert storage.database.read(find_job, job.id).state is State.WAITING
    assert "The worker is ready, on " in log
    assert "Traceback" not in log


def test_its_children_end_when_it_is_killed(health):
    with running("serve") as serve:
        wait_until(lambda: health().get("workers"))
        children = serve.children()
        serve.kill()
        wait_until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in children))


def test_a_refusal_at_start_up_stops_everything(health, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv("ATELIER_STUDIO_PORT", str(taken.getsockname()[1]))
        with running("serve", stderr=subprocess.PIPE, text=True) as serve:
            log = serve.communicate(timeout=60)[1]
    assert serve.returncode == 2
    assert "ATELIER_STUDIO_PORT" in log
    assert "Traceback" not in log
