"""What runs in the bot and worker processes: Atelier's own code, with a stand-in for the engine alone."""

import multiprocessing
import os
import signal
import threading
import time
from argparse import Namespace
from contextlib import suppress

from PIL import Image

from atelier.cli import serving
from atelier.painter import Made
from atelier.stopping import on_stop
from atelier.worker.presence import presence
from atelier.worker.worker import Worker
from atelier_bot import service
from atelier_bot.discord.adapter import DiscordAdapter
from atelier_bot.platform import Pace
from atelier_bot.slack.adapter import SlackAdapter
from atelier_core.errors import RefusalError
from atelier_core.logs import configure_logs
from atelier_core.queue import outbox, submission
from atelier_core.settings import Settings
from atelier_core.storage.opening import open_storage
from atelier_engine.run import Progress
from tests.support.discord_server import use_discord_at

DEADLY, REFUSED, SLOW, QUICK = "deadly", "refused", "slow", "quick"
"""The prompts that the stand-in knows. A slow job lasts long enough for a preview."""
STEP_SECONDS = 0.03
PACE = Pace(running=0.4, waiting=2, community=0.1)


def colour_of(seed):
    """Far from that of any seed near it, so that a result in the wrong place shows."""
    return (seed * 47 % 256, seed * 101 % 251, seed * 13 % 241)


def paint(request, sources, on_progress):
    for reference in request.references():
        sources.picture(reference, None)
    prompt, picture = getattr(request, "prompt", QUICK), Image.new("RGB", (64, 64), colour_of(request.seed))
    if prompt == DEADLY:
        os.kill(os.getpid(), signal.SIGKILL)
    if prompt == REFUSED:
        raise RefusalError("The stand-in refuses that.")
    steps = 30 if prompt == SLOW else 2
    for step in range(steps):
        on_progress(Progress(step / steps, dict, lambda _: picture))
        time.sleep(STEP_SECONDS)
    return Made(picture, steps * STEP_SECONDS)


def run_worker():
    on_stop(lambda: signal.default_int_handler(signal.SIGINT, None))
    settings = Settings.load()
    configure_logs(settings, f"worker {os.getpid()}")
    with (
        suppress(KeyboardInterrupt),
        open_storage(settings) as storage,
        presence(storage.database, "a stand-in", settings.lease_seconds) as be_ready,
    ):
        be_ready()
        Worker(storage, settings, paint, "a stand-in").run()


def run_bot(discord_url, slack_url):
    """The waits that are measured in minutes are cut to seconds."""
    use_discord_at(discord_url)
    submission.ACCEPT_SECONDS, outbox.LONGEST_BACKOFF_SECONDS = 6, 2
    service.configured_adapters = lambda settings: [
        DiscordAdapter(settings, pace=PACE),
        SlackAdapter(settings, api_url=f"{slack_url}/api/", download_origin=slack_url, pace=PACE, minute_seconds=1),
    ]
    serving.bot(Namespace(supervised=False))


def enter(run, environment, folder):
    """Start with no setting, proxy or .env but the test's, and do not outlive the test."""
    for name in [name for name in os.environ if name.upper().startswith("ATELIER_") or "PROXY" in name.upper()]:
        del os.environ[name]
    os.environ.update(environment)
    os.chdir(folder)
    os.dup2(os.open("log", os.O_WRONLY | os.O_APPEND | os.O_CREAT), 2)

    def follow_parent():
        multiprocessing.parent_process().join()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    run()
