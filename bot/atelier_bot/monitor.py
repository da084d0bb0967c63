"""/health and Prometheus's /metrics. The figures come from the database, so they cover every worker."""

import logging
from collections.abc import Iterator, Mapping

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric, SummaryMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy.exc import SQLAlchemyError

from atelier_bot.records import Records
from atelier_core.queue.census import Census, take_census
from atelier_core.queue.workers import living_workers
from atelier_core.settings import BotSettings

log = logging.getLogger(__name__)


class Monitor:
    def __init__(self, records: Records, settings: BotSettings, is_serving: Mapping[str, bool]) -> None:
        self._records = records
        self._address = (settings.monitor_host, settings.monitor_port)
        self._is_serving = is_serving
        application = web.Application()
        application.add_routes([web.get("/health", self._health), web.get("/metrics", self._metrics)])
        self._runner = web.AppRunner(application, access_log=None)

    async def open(self) -> None:
        """Safe to repeat, which it is: during an upgrade the old bot still has the port."""
        if self._runner.server is None:
            await self._runner.setup()
        if not self._runner.addresses:
            site = web.TCPSite(self._runner, *self._address)
            try:
                await site.start()
            except OSError as error:
                await site.stop()
                log.warning("Health and metrics are not served yet (ATELIER_MONITOR_PORT): %s", error.strerror)

    async def close(self) -> None:
        await self._runner.cleanup()

    async def _health(self, _: web.Request) -> web.Response:
        """503 if this process cannot do its work. Workers are only counted: restarting the bot would not help."""
        platforms = dict(self._is_serving)
        try:
            workers = len(await self._records.read(living_workers))
        except SQLAlchemyError:
            return web.json_response({"database": False, "platforms": platforms}, status=503)
        status = 200 if all(platforms.values()) else 503
        return web.json_response({"database": True, "platforms": platforms, "workers": workers}, status=status)

    async def _metrics(self, _: web.Request) -> web.Response:
        figures = Figures(await self._records.read(take_census))
        return web.Response(body=generate_latest(figures), headers={"Content-Type": CONTENT_TYPE_LATEST})


class Figures(Collector):
    def __init__(self, census: Census) -> None:
        self._census = census

    def collect(self) -> Iterator[Metric]:
        census = self._census
        depth = GaugeMetricFamily("atelier_queue_jobs", "Unfinished jobs", labels=["state"])
        for state, count in census.unfinished.items():
            depth.add_metric([state], count)
        labels = ["command", "outcome"]
        ended = CounterMetricFamily("atelier_jobs", "Jobs that have ended", labels=labels)
        waits = SummaryMetricFamily("atelier_wait_seconds", "From request to start", labels=labels)
        runs = SummaryMetricFamily("atelier_run_seconds", "From start to end", labels=labels)
        for tally in census.ended:
            ended.add_metric([tally.command, tally.state], tally.jobs)
            waits.add_metric([tally.command, tally.state], tally.jobs, tally.wait_seconds)
            runs.add_metric([tally.command, tally.state], tally.jobs, tally.run_seconds)
        yield from (depth, ended, waits, runs)
        yield GaugeMetricFamily("atelier_longest_wait_seconds", "The oldest waiting job's", census.longest_wait_seconds)
        yield GaugeMetricFamily("atelier_workers", "Workers that are alive", len(census.workers))
        yield GaugeMetricFamily("atelier_undelivered", "Calls that the platforms are owed", census.undelivered)
        yield GaugeMetricFamily("atelier_stored_bytes", "The file store's size", census.stored_bytes)
