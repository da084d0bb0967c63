"""atelier serve, bot and worker."""

import logging
import threading
from argparse import SUPPRESS, Namespace
from contextlib import suppress

from atelier.cli.flags import AddCommand
from atelier.stopping import on_stop

log = logging.getLogger(__name__)


def register(add_command: AddCommand) -> None:
    summary = "Run the bot and a worker: Discord and Slack where tokens are set, else the local studio"
    add_command("serve", summary).set_defaults(run=serve)
    halves = {"bot": (bot, "Run only the half that talks"), "worker": (worker, "Run only the half that paints")}
    for name, (run, summary) in halves.items():
        parser = add_command(name, summary)
        parser.add_argument("--supervised", action="store_true", help=SUPPRESS)
        parser.set_defaults(run=run)


def serve(_: Namespace) -> int:
    from atelier.supervisor import supervise
    from atelier_core.logs import configure_logs
    from atelier_core.settings import BotSettings

    configure_logs(BotSettings.load(), "serve")
    stop = threading.Event()
    on_stop(stop.set)
    return supervise(stop)


def bot(arguments: Namespace) -> None:
    import asyncio

    from atelier_bot import service
    from atelier_core.logs import configure_logs
    from atelier_core.settings import BotSettings
    from atelier_core.storage.opening import open_storage

    settings = BotSettings.load()
    configure_logs(settings, "bot")

    async def run() -> None:
        loop = asyncio.get_running_loop()
        with open_storage(settings) as storage, suppress(asyncio.CancelledError):
            serving = loop.create_task(
                service.serve(service.configured_adapters(settings), storage, settings, log.info)
            )
            on_stop(lambda: loop.call_soon_threadsafe(serving.cancel), supervised=arguments.supervised)
            await serving

    asyncio.run(run())


def worker(arguments: Namespace) -> None:
    def interrupt() -> None:
        raise KeyboardInterrupt

    on_stop(interrupt, supervised=arguments.supervised)
    with suppress(KeyboardInterrupt):
        from atelier.worker.main import work

        work()
