"""Slack's Web API, within its rate limits, with its errors sorted by what to do about them."""

from collections import defaultdict
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_async_handlers import (
    AsyncConnectionErrorRetryHandler,
    AsyncRateLimitErrorRetryHandler,
)
from slack_sdk.http_retry.request import HttpRequest
from slack_sdk.web.async_client import AsyncWebClient

from atelier_bot.delivery.errand import current_errand
from atelier_bot.platform import StatusGoneError, TooLargeError, UnreachableError
from atelier_bot.slack.pacing import ChannelGate, Gate, Urgency
from atelier_bot.slack.workspace import Json
from atelier_core.errors import AtelierError


@dataclass(frozen=True)
class Method:
    scope: str | None
    per_minute: int
    spread: int = 1
    """The minute's calls are spread over this many parts, so that a burst leaves no long wait behind it."""


METHODS = {
    "chat.postMessage": Method("chat:write", 300, spread=10),
    "chat.postEphemeral": Method("chat:write", 100),
    "chat.update": Method("chat:write", 50, spread=10),
    "chat.delete": Method("chat:write", 50, spread=10),
    "conversations.history": Method("im:history", 50),
    "conversations.replies": Method("im:history", 50),
    "files.info": Method("files:read", 100),
    "files.getUploadURLExternal": Method("files:write", 100, spread=5),
    "files.completeUploadExternal": Method("files:write", 100, spread=5),
    "files.delete": Method("files:write", 50, spread=10),
    "users.info": Method("users:read", 100),
    "views.open": Method(None, 100),
    "views.update": Method(None, 100),
}
POSTING = ("chat.postMessage", "files.completeUploadExternal")
POSTS_PER_CHANNEL_MINUTE = 60
TIMEOUT = aiohttp.ClientTimeout(total=240, sock_connect=15, sock_read=30)


class NoThreadError(AtelierError):
    """The thread is gone or closed, though its channel may be fine."""


class NoFileError(AtelierError):
    """The file is gone, or out of Atelier's reach."""


ERRORS: dict[type[AtelierError], tuple[str, ...]] = {
    UnreachableError: (
        *("channel_not_found", "not_in_channel", "invalid_channel", "is_archived", "is_inactive", "ekm_access_denied"),
        *("restricted_action", "restricted_action_read_only_channel", "restricted_action_thread_only_channel"),
        *("messages_tab_disabled", "app_access_restricted", "user_not_found", "user_not_in_channel"),
        "no_permission",
    ),
    StatusGoneError: ("message_not_found", "cant_update_message", "cant_delete_message", "edit_window_closed"),
    # Lighter files end in none at all, so a workspace that forbids uploads is still told what became of its job.
    TooLargeError: (
        *("file_upload_size_restricted", "storage_limit_reached", "file_type_not_allowed", "blocked_file_type"),
        *("file_uploads_disabled", "file_uploads_except_images_disabled", "posting_to_channel_denied"),
        *("slack_connect_file_upload_sharing_blocked", "slack_connect_blocked_file_type"),
    ),
    NoThreadError: (
        *("thread_not_found", "invalid_thread_ts", "cannot_reply_to_message"),
        *("restricted_action_thread_locked", "restricted_action_non_threadable_channel"),
    ),
    NoFileError: (
        *("file_not_found", "file_deleted", "not_visible", "access_denied"),
        *("cant_delete_file", "delete_not_allowed", "file_deleting_disabled"),
    ),
}
OUTAGES = ("", "ratelimited", "internal_error", "fatal_error", "service_unavailable", "request_timeout")
FAILURES = (AtelierError, SlackApiError, aiohttp.ClientError, TimeoutError)
"""All that a call raises through no fault in Atelier."""


class Reconnecting(AsyncConnectionErrorRetryHandler):
    """A delivery's own next try comes with checks against a repeat, which the SDK's would skip."""

    async def _can_retry_async(self, *, request: HttpRequest, **attempt: Any) -> bool:
        is_delivery = current_errand.get() is not None and any(method in request.url for method in POSTING)
        return not is_delivery and await super()._can_retry_async(request=request, **attempt)


class Web:
    def __init__(self, token: str, api_url: str, minute_seconds: float) -> None:
        self.session = aiohttp.ClientSession(timeout=TIMEOUT)
        retries = [Reconnecting(), AsyncRateLimitErrorRetryHandler(max_retry_count=2)]
        self.client = AsyncWebClient(token, api_url, session=self.session, retry_handlers=retries)
        self.methods = {
            name: Gate(method.per_minute // method.spread, minute_seconds / method.spread)
            for name, method in METHODS.items()
        }
        post_seconds = minute_seconds / POSTS_PER_CHANNEL_MINUTE
        self.channels: dict[str, ChannelGate] = defaultdict(lambda: ChannelGate(post_seconds))

    async def call(self, method: str, urgency: Urgency = Urgency.ANSWER, /, **arguments: Any) -> Json:
        """Arguments that are None or empty are left out."""
        given = {name: value for name, value in arguments.items() if value not in (None, "")}
        async with AsyncExitStack() as turns:
            if method == "chat.postMessage":
                channel = self.channels[given["channel"]]
                await turns.enter_async_context(channel.turn(urgency))
            await turns.enter_async_context(self.methods[method].turn(urgency))
            if method in POSTING and (errand := current_errand.get()) and errand.lease:
                await errand.lease.require()
            try:
                response = await getattr(self.client, method.replace(".", "_"))(**given)
            except SlackApiError as error:
                code = error_code(error)
                if meaning := next((meaning for meaning, codes in ERRORS.items() if code in codes), None):
                    raise meaning(f"{method}: {code}") from None
                raise
        if method == "chat.postMessage":  # a member's id and their direct channel's share one limit
            self.channels[given["channel"]] = self.channels.setdefault(response["channel"], channel)
        return dict(response.data)

    async def respond(self, response_url: str, message: Json) -> None:
        """Answer through a request's own address, which works even where Atelier is no member."""
        async with self.session.post(response_url, json=message, proxy=self.client.proxy) as response:
            if not response.ok:  # aiohttp's own error would put the address, which is a secret, in the log
                raise AtelierError(f"response_url: HTTP {response.status}")


def error_code(error: SlackApiError) -> str:
    """Empty if the answer was not Slack's JSON, as from a proxy or in an outage."""
    answer = getattr(error.response, "data", None)
    return str(answer.get("error", "")) if isinstance(answer, dict) else ""
