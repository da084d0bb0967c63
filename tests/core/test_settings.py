import re
from pathlib import Path

import pytest

from atelier_core.errors import RefusalError
from atelier_core.settings import BotSettings, Settings

pytestmark = pytest.mark.usefixtures("settings")
ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "saved",
    [
        b"ATELIER_DISCORD_TOKEN=abc.def\nATELIER_DISCORD_SERVERS=1,2\n",
        b"\xef\xbb\xbfATELIER_DISCORD_TOKEN=abc.def\r\nATELIER_DISCORD_SERVERS=1, 2\r\n",
        b"ATELIER_DISCORD_TOKEN = \" abc.def \"  # mine\nexport ATELIER_DISCORD_SERVERS='1 2'",
        b"ATELIER_KEEP_DAYS=\nATELIER_SLACK_BOT_TOKEN= \nOTHER=1\n"
        b"  atelier_discord_token=abc.def \nATELIER_DISCORD_SERVERS=1,2,",
    ],
)
def test_a_dotenv_file_as_people_save_it(saved):
    Path(".env").write_bytes(saved)
    settings = BotSettings.load()
    assert settings.discord_token.get_secret_value() == "abc.def"
    assert settings.discord_servers == ("1", "2")
    assert (settings.keep_days, settings.slack_bot_token) == (30, None)


def test_the_workers_settings_hold_no_token(monkeypatch):
    monkeypatch.setenv("ATELIER_DISCORD_TOKEN", "secret")
    assert not [name for name in Settings.load().model_dump() if "token" in name]


def test_a_wrong_setting_is_named(monkeypatch):
    monkeypatch.setenv("ATELIER_STUDIO_PORT", "eighty")
    with pytest.raises(RefusalError, match="ATELIER_STUDIO_PORT"):
        BotSettings.load()


def test_the_example_file_names_every_setting_and_no_other():
    named = set(re.findall(r"^#? ?ATELIER_(\w+)=", (ROOT / ".env.example").read_text("utf-8"), re.MULTILINE))
    assert named == {name.upper() for name in BotSettings.model_fields}
