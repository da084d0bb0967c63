import json
import logging

from atelier_core.logs import Formatter, about_job
from atelier_core.settings import BotSettings


def line(settings, message):
    try:
        raise ValueError(message)
    except ValueError as error:
        record = logging.makeLogRecord({"msg": message, "levelname": "ERROR", "exc_info": (ValueError, error, None)})
    return Formatter(settings, "bot").format(record)


def test_a_json_line_names_its_job():
    with about_job(12):
        entry = json.loads(line(BotSettings(log_format="json", _env_file=None), "two\nlines"))
    assert (entry["job"], entry["level"], entry["process"]) == (12, "error", "bot")
    assert entry["message"].startswith("two\nlines")


def test_no_secret_reaches_a_message_or_a_traceback():
    settings = BotSettings(discord_token="hush.1", slack_bot_token="xoxb-hush2", _env_file=None)
    urls = "/api/v10/webhooks/123/hush3 /interactions/4/hush4/callback hooks.slack.com/commands/T/hush5 ?ticket=hush6"
    assert "hush" not in line(settings, f"Bot hush.1 Bearer xoxb-hush2 {urls}")
