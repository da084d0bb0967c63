"""The checks behind `atelier doctor`."""

import asyncio
from collections.abc import Iterator
from importlib.util import find_spec

from atelier_bot.adapter import Adapter, Finding
from atelier_bot.service import configured_adapters
from atelier_core.errors import RefusalError, UnavailableError
from atelier_core.queue.census import take_census
from atelier_core.settings import BotSettings
from atelier_core.storage.opening import open_storage


def findings(settings: BotSettings) -> Iterator[Finding]:
    yield from _platforms(settings)
    yield from _storage(settings)
    if find_spec("torch") is None:
        yield Finding("Engine", 'not installed, so this machine can run only the bot; pip install ".[worker]" adds it')
        return
    yield _device(settings)
    yield from _models(settings)


def _platforms(settings: BotSettings) -> Iterator[Finding]:
    async def diagnose(adapter: Adapter) -> list[Finding]:
        try:
            return await adapter.diagnose()
        finally:
            await adapter.close()

    if not settings.discord_token:
        yield Finding("Discord", "not set up; docs/discord.md shows how to get ATELIER_DISCORD_TOKEN")
    if not (settings.slack_bot_token or settings.slack_app_token):
        yield Finding("Slack", "not set up; docs/slack.md shows how to get its two tokens")
    try:
        for adapter in configured_adapters(settings):
            yield from asyncio.run(diagnose(adapter))
    except RefusalError as refusal:
        yield Finding("Platforms", "cannot start", str(refusal))


def _storage(settings: BotSettings) -> Iterator[Finding]:
    try:
        with open_storage(settings) as storage:
            census = storage.database.read(take_census)
            state = f"unfinished jobs: {sum(census.unfinished.values())}, workers alive: {len(census.workers)}"
            yield Finding("Database", f"{storage.database} ({state})")
            for worker in census.workers:
                if worker.fault:
                    yield Finding(f"The worker on {worker.host}", "keeps trying to get its models", worker.fault)
            try:
                storage.files.get(storage.files.put(b"Can Atelier write here?"))
                yield Finding("Files", f"{storage.files.blobs} ({census.stored_bytes / 10**6:,.0f} MB)")
            except OSError as error:
                yield Finding(
                    "Files", str(error), "Check ATELIER_DATA_DIR, or the ATELIER_S3_* settings and the bucket."
                )
    except (RefusalError, UnavailableError) as error:
        yield Finding("Database", str(error), "Check ATELIER_DATA_DIR and ATELIER_DATABASE_URL.")


def _device(settings: BotSettings) -> Finding:
    from atelier_engine.device import Device
    from atelier_engine.errors import EngineError

    try:
        device = Device.choose(settings.device, settings.precision)
    except EngineError as error:
        return Finding("Device", settings.device, str(error))
    return Finding("Device", str(device), device.unused_gpu_warning())


def _models(settings: BotSettings) -> Iterator[Finding]:
    from atelier.needs import needed_models
    from atelier_engine.errors import ModelError
    from atelier_engine.models.store import ModelStore

    store = ModelStore(settings.models_dir)
    for model in needed_models(settings):
        if not store.has(model):
            yield Finding(model.name, f"downloads to {store.folder} on first use, or now with `atelier models pull`")
            continue
        try:
            yield Finding(model.name, str(store.path(model)))
        except ModelError as error:
            yield Finding(model.name, "cannot be used", str(error))
