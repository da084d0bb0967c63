"""Logs that name the job that each line is about, and never hold a secret."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from pydantic import SecretStr

from atelier_core.settings import Settings

current_job: ContextVar[int | None] = ContextVar("current_job", default=None)

# Secrets that arrive at run time, inside URLs: Discord's interaction tokens, and Slack's response URLs and tickets.
URL_SECRETS = (
    r"(?<=/webhooks/)\d+/[\w.-]+",
    r"(?<=/interactions/)\d+/[\w.-]+",
    r"(?<=hooks\.slack\.com/)\S+",
    r"(?<=ticket=)[\w-]+",
)


@contextmanager
def about_job(job_id: int) -> Iterator[None]:
    token = current_job.set(job_id)
    try:
        yield
    finally:
        current_job.reset(token)


class Formatter(logging.Formatter):
    def __init__(self, settings: Settings, process: str) -> None:
        super().__init__()
        self._as_json, self._process = settings.log_format == "json", process
        secrets = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
        self._secrets = re.compile("|".join([*map(re.escape, secrets), *URL_SECRETS]))

    def format(self, record: logging.LogRecord) -> str:
        message, job = self._secrets.sub("[secret]", super().format(record)), current_job.get()
        moment = datetime.fromtimestamp(record.created, UTC)
        if self._as_json:
            about = {"level": record.levelname.lower(), "process": self._process, "logger": record.name, "job": job}
            return json.dumps({"time": moment.isoformat(timespec="milliseconds"), **about, "message": message})
        heading = f"{moment.astimezone():%Y-%m-%d %H:%M:%S} {record.levelname} {self._process}"
        return f"{heading}{f' job={job}' if job else ''}: {message}"


def configure_logs(settings: Settings, process: str) -> None:
    """Atelier's own lines from INFO up, and its libraries' from WARNING."""
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(settings, process))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for package in ("atelier", "atelier_bot", "atelier_core", "atelier_engine"):
        logging.getLogger(package).setLevel(logging.INFO)
