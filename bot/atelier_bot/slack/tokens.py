"""Checking both tokens at start-up. Bolt would check one at the first request, and retry the other for ever."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import aiohttp
from pydantic import SecretStr
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from atelier_bot.adapter import Finding
from atelier_bot.slack.web import METHODS, OUTAGES, error_code
from atelier_bot.slack.workspace import Workspace
from atelier_core.errors import RefusalError
from atelier_core.settings import BotSettings

SCOPES = {"commands", "app_mentions:read"} | {method.scope for method in METHODS.values() if method.scope}


class SetUpError(RefusalError):
    def __init__(self, subject: str, fault: str, remedy: str) -> None:
        super().__init__(f"{fault} {remedy}")
        self.finding = Finding(subject, fault, remedy)


class OfflineError(SetUpError):
    def __init__(self) -> None:
        super().__init__("Slack", "Slack could not be reached.", "Check the network and any proxy, and try again.")


@dataclass(frozen=True)
class Token:
    subject: str
    setting: str
    prefix: str
    remedy: str

    def read(self, secret: SecretStr | None) -> str:
        if secret is None:
            raise self._fault("is not set")
        if not re.fullmatch(rf"{self.prefix}[!-~]+", secret.get_secret_value()):
            raise self._fault(f"should be one word that starts with {self.prefix}")
        return secret.get_secret_value()

    @contextmanager
    def checking(self) -> Iterator[None]:
        try:
            yield
        except SlackApiError as error:
            if (code := error_code(error)) in OUTAGES:
                raise OfflineError from None
            raise self._fault(f"was refused by Slack ({code})") from None
        except aiohttp.ClientError, TimeoutError:
            raise OfflineError from None

    def _fault(self, fault: str) -> SetUpError:
        return SetUpError(self.subject, f"{self.setting} {fault}.", self.remedy)


BOT_TOKEN = Token(
    "Slack bot token",
    "ATELIER_SLACK_BOT_TOKEN",
    "xoxb-",
    "Copy the Bot User OAuth Token from OAuth & Permissions in the app's settings.",
)
APP_TOKEN = Token(
    "Slack app token",
    "ATELIER_SLACK_APP_TOKEN",
    "xapp-",
    "Make one with the connections:write scope under Basic Information, App-Level Tokens, in the app's settings.",
)


async def sign_in(client: AsyncWebClient, settings: BotSettings) -> Workspace:
    token = BOT_TOKEN.read(settings.slack_bot_token)
    with BOT_TOKEN.checking():
        me = await client.auth_test(token=token)
    granted = me.headers.get("x-oauth-scopes")
    if granted is not None and (missing := sorted(SCOPES - set(granted.replace(" ", "").split(",")))):
        remedy = "Add that under OAuth & Permissions, Bot Token Scopes, and reinstall the app."
        raise SetUpError("Slack scopes", f"{BOT_TOKEN.setting} lacks {', '.join(missing)}.", remedy)
    workspace = Workspace(
        id=me["team_id"],
        name=me["team"],
        url=me["url"],
        bot_user=me["user_id"],
        bot_id=me["bot_id"],
        bot_name=me["user"],
        is_organisation=bool(me.get("is_enterprise_install")),
        command_prefix=settings.slack_command_prefix,
    )
    allowed = settings.slack_workspaces
    if allowed and not workspace.is_organisation and not {"*", workspace.id} & set(allowed):
        fault = f"ATELIER_SLACK_WORKSPACES leaves out {workspace.name}, where the app is installed."
        raise SetUpError("Slack workspace", fault, f"Add {workspace.id} to it.")
    return workspace


async def socket_url(client: AsyncWebClient, settings: BotSettings) -> str:
    token = APP_TOKEN.read(settings.slack_app_token)
    with APP_TOKEN.checking():
        return str((await client.apps_connections_open(app_token=token))["url"])
