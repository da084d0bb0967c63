"""Members' names and ranks."""

import asyncio
from collections.abc import Collection

from atelier_bot.messages import Member, Message
from atelier_bot.slack.web import FAILURES, Web
from atelier_bot.slack.workspace import Json

RANK_SECONDS = 60
NAME_SECONDS = 2 * 3600
"""Longer than a job waits, so that no edit of its status has to queue for a name."""


class People:
    def __init__(self, web: Web, moderators: Collection[str]) -> None:
        self._web = web
        self._moderators = {moderator.upper() for moderator in moderators}
        self._lookups: dict[tuple[str, float], asyncio.Task[Json]] = {}

    async def is_moderator(self, member: str, workspace: str) -> bool:
        """An admin of another organisation, met in a shared channel, has no rank here."""
        if member in self._moderators:
            return True
        user = await self._find(member, RANK_SECONDS)
        belongs = workspace in (user.get("team_id"), *user.get("enterprise_user", {}).get("teams", ()))
        return belongs and bool(user.get("is_admin") or user.get("is_owner"))

    async def unpinged_names(self, message: Message) -> dict[str, str]:
        """The names of the members whom a message shows and must not ping."""
        shown = {span.id for line in message.lines for span in line if isinstance(span, Member)}
        members = [member for member in shown if member != message.notify]
        users = await asyncio.gather(*(self._find(member, NAME_SECONDS) for member in members))
        return {
            member: user.get("profile", {}).get("display_name") or user.get("real_name") or user.get("name") or member
            for member, user in zip(members, users, strict=True)
        }

    def close(self) -> None:
        for lookup in self._lookups.values():
            lookup.cancel()

    async def _find(self, member: str, fresh_seconds: float) -> Json:
        """Requests that come together share one call."""
        key = (member, fresh_seconds)
        if key not in self._lookups:
            self._lookups[key] = asyncio.create_task(self._look_up(member, fresh_seconds))
        return await asyncio.shield(self._lookups[key])

    async def _look_up(self, member: str, fresh_seconds: float) -> Json:
        try:
            user: Json = (await self._web.call("users.info", user=member))["user"]
        except FAILURES:
            del self._lookups[member, fresh_seconds]
            return {}
        asyncio.get_running_loop().call_later(fresh_seconds, self._lookups.pop, (member, fresh_seconds))
        return user
