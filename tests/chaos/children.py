"""How the bot and worker processes start."""

import multiprocessing
import os
import threading
from argparse import Namespace

from atelier.cli import serving
from atelier_bot import service
from atelier_bot.discord.adapter import DiscordAdapter
from atelier_bot.platform import Pace
from atelier_bot.slack.adapter import SlackAdapter
from atelier_core.queue import outbox, submission
from tests.support.discord_server import use_discord_at

DEADLY, REFUSED, SLOW, QUICK = "deadly", "refused", "slow", "quick"
"""The prompts that the stand-in knows. A slow job lasts long enough for a preview."""
PACE = Pace(running=0.4, waiting=2, community=0.1)


def colour_of(seed):
    """Far from that of any seed near it, so that a result in the wrong place shows."""
    return (seed * 47 % 256, seed * 101 % 251, seed * 13 % 241)


def run_worker():
    from tests.chaos import stand_in  # here, so that a bot need not import torch

    stand_in.run_worker()


def run_bot(discord_url, slack_url):
    """The waits that are measured in minutes are cut to seconds."""
    use_discord_at(discord_url)
    submission.ACCEPT_SECONDS, outbox.LONGEST_BACKOFF_SECONDS, service.LONGEST_PAUSE_SECONDS = 6, 2, 2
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
