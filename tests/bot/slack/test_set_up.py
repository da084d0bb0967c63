"""The manifest, the tokens and the connection."""

import asyncio
import logging
from importlib.resources import files

import pytest
import yaml
from pydantic import SecretStr

from atelier_bot.slack.listeners import EVENTS
from atelier_bot.slack.requests import SHORTCUTS
from atelier_bot.slack.tokens import SCOPES
from atelier_bot.slack.workspace import MAIN_COMMAND, OWN_COMMANDS
from atelier_core.errors import RefusalError, UnavailableError
from tests.support.slack_chat import NO_PROXY, SlackChat
from tests.support.slack_server import APP_TOKEN, BOT_TOKEN

MANIFEST = yaml.safe_load(files("atelier_bot.slack").joinpath("manifest.yaml").read_text())


@pytest.fixture
async def unstarted(storage, settings, monkeypatch):
    for name, value in NO_PROXY.items():
        monkeypatch.setenv(name, value)
    chat = SlackChat(storage, settings, organisation=False)
    await chat.server.start()
    yield chat
    await chat.stop()
    await chat.server.close()


async def diagnose(chat):
    adapter = chat.new_adapter()
    try:
        return await adapter.diagnose()
    finally:
        await adapter.close()


def test_the_manifest_declares_what_the_code_uses_and_no_more():
    features, events = MANIFEST["features"], MANIFEST["settings"]["event_subscriptions"]["bot_events"]
    commands = {command["command"]: command["should_escape"] for command in features["slash_commands"]}
    assert commands == {f"/{word}": True for word in (MAIN_COMMAND, *OWN_COMMANDS)}
    assert [(each["callback_id"], each["type"]) for each in features["shortcuts"]] == [
        (s, "message") for s in SHORTCUTS
    ]
    assert set(events) == set(EVENTS)
    assert set(MANIFEST["oauth_config"]["scopes"]["bot"]) == SCOPES
    assert MANIFEST["settings"]["socket_mode_enabled"]
    assert MANIFEST["settings"]["interactivity"]["is_enabled"]
    assert features["app_home"] == {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False}


async def test_a_sound_set_up_has_no_remedy_and_opens_no_socket(unstarted):
    findings = await diagnose(unstarted)
    assert [finding.remedy for finding in findings] == [None, None]
    assert "THOME" in findings[0].detail
    assert unstarted.server.connections == 0


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("slack_bot_token", None, "is not set"),
        ("slack_app_token", None, "is not set"),
        ("slack_bot_token", SecretStr(APP_TOKEN), "starts with xoxb-"),
        ("slack_app_token", SecretStr(BOT_TOKEN), "starts with xapp-"),
        ("slack_bot_token", SecretStr("xoxb-secret\nmore"), "one word"),
        ("slack_bot_token", SecretStr("xoxb-old-secret"), "invalid_auth"),
        ("slack_app_token", SecretStr("xapp-old-secret"), "invalid_auth"),
        ("slack_workspaces", ("TOTHER",), "leaves out Home"),
    ],
)
async def test_a_wrong_setting_is_named_and_no_token_is_shown(unstarted, setting, value, cause):
    unstarted.settings = unstarted.settings.model_copy(update={setting: value})
    with pytest.raises(RefusalError, match=f"ATELIER_{setting.upper()} .*{cause}") as refusal:
        await unstarted.start()
    (fault,) = (finding for finding in await diagnose(unstarted) if finding.remedy)
    assert str(refusal.value) == f"{fault.detail} {fault.remedy}"
    assert "secret" not in str(refusal.value)


async def test_missing_scopes_are_named(unstarted):
    unstarted.server.scopes -= {"files:read", "im:history"}
    with pytest.raises(RefusalError, match="lacks files:read, im:history"):
        await unstarted.start()
    assert "reinstall" in (await diagnose(unstarted))[0].remedy


async def test_an_outage_is_not_blamed_on_a_token(unstarted):
    unstarted.server.errors["auth.test"].append(503)
    unstarted.server.errors["apps.connections.open"].append(503)
    assert [finding.detail for finding in await diagnose(unstarted)] == ["Slack could not be reached."]


async def test_another_apps_oauth_variables_change_nothing(unstarted, monkeypatch):
    monkeypatch.setenv("SLACK_CLIENT_ID", "1.2")
    monkeypatch.setenv("SLACK_CLIENT_SECRET", "unrelated")
    await unstarted.start()
    assert "Cancel" in (await unstarted.send("edit", prompt="sad")).buttons


@pytest.mark.parametrize("method", ["auth.test", "apps.connections.open"])
async def test_a_slack_that_is_away_at_start_up_is_tried_again(unstarted, monkeypatch, caplog, method):
    monkeypatch.setattr("atelier_bot.service.FIRST_PAUSE_SECONDS", 0.01)
    unstarted.server.errors[method].extend([503, "service_unavailable"])
    await unstarted.start()
    assert "Cancel" in (await unstarted.send("edit", prompt="sad")).buttons
    assert caplog.text.count("Slack could not be reached. Trying again") == 2


async def test_no_token_reaches_the_log(unstarted, caplog):
    caplog.set_level(logging.DEBUG)
    await unstarted.start()
    unstarted.server.errors["chat.postMessage"].append("internal_error")
    await unstarted.send("edit", prompt="sad")
    assert "internal_error" in caplog.text
    assert "loopback-secret" not in caplog.text


async def test_requests_go_on_after_slack_asks_for_a_new_connection(chat):
    await chat.server.ask_to_reconnect()
    await chat.eventually(lambda _: chat.server.connections == 2)
    assert "Cancel" in (await chat.send("edit", prompt="sad")).buttons


async def test_a_revoked_token_ends_the_listening(chat, caplog):
    chat.server.app_token = "xapp-new"
    await chat.adapter._socket.disconnect_async()
    with pytest.raises(UnavailableError, match="Every platform has failed"):
        await asyncio.wait_for(chat._serving, 10)
    [failure] = (record.exc_info[1] for record in caplog.records if "slack has failed" in record.message)
    assert isinstance(failure, RefusalError)
    assert "ATELIER_SLACK_APP_TOKEN" in str(failure)
