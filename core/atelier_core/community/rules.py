"""Which communities are served, and what their moderators allow."""

from collections.abc import Callable, Collection
from typing import get_args

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection, select, update

from atelier_core.commands.base import Request
from atelier_core.commands.moderation import PhotoEdits
from atelier_core.commands.options import Kind
from atelier_core.commands.stylize import Quality, Stylize
from atelier_core.community import words
from atelier_core.errors import RefusalError
from atelier_core.storage.database import insert_new, now
from atelier_core.storage.tables import communities

QUALITIES: tuple[Quality, ...] = get_args(Quality)


class Rules(BaseModel):
    model_config = ConfigDict(frozen=True)

    jobs_at_once: int = 3
    jobs_per_day: int = 50
    largest_size: int = 2048
    highest_quality: Quality = "best"
    standard_filter: bool = True
    photo_edits: PhotoEdits = "own"
    channels: frozenset[str] = frozenset()
    """Empty allows every channel."""
    blocked_words: frozenset[str] = frozenset()
    blocked_members: frozenset[str] = frozenset()
    paused: bool = False
    reports_channel: str | None = None

    def check_member(self, member: str) -> None:
        if member in self.blocked_members:
            raise RefusalError("The moderators have blocked you from using Atelier here.")

    def check_not_paused(self) -> None:
        if self.paused:
            raise RefusalError("The moderators have paused Atelier here for now.")

    def check_photo_edit(self, member: str, posters: set[str]) -> None:
        """`posters` posted the photos whose faces would change."""
        if posters and self.photo_edits == "off":
            raise RefusalError("The moderators have turned photo edits off here; without a photo, a face is drawn.")
        if posters - {member} and self.photo_edits == "own":
            raise RefusalError("Only the member who posted a photo may edit the faces in it.")

    def allows_channel(self, channel: str) -> bool:
        return not self.channels or channel in self.channels

    def apply(self, request: Request) -> Request:
        """Refuse what the rules forbid, and lower a default that lies above them."""
        self.check_not_paused()
        for option in request.options():
            text = option.kind in (Kind.TEXT, Kind.STYLE) and getattr(request, option.name)
            if text and (objection := self.objection_to(text, about_a_face=request.needs_faces)):
                raise RefusalError(objection)
        return self._limit(request) if isinstance(request, Stylize) else request

    def objection_to(self, text: str, *, about_a_face: bool = False) -> str | None:
        # "Blue Nude" is a fair title for a painting, but not a fair thing to ask of a face.
        if self.standard_filter and (word := words.offensive_word(text, allow_nudes=not about_a_face)):
            return f"Atelier does not take sexual or hateful requests, and reads “{word[:40]}” as one."
        if word := words.blocked_word(text, self.blocked_words):
            return f"The moderators have blocked “{word[:40]}” here."
        return None

    def _limit(self, request: Stylize) -> Stylize:
        if (request.size or 0) > self.largest_size:
            raise RefusalError(f"The largest size allowed here is {self.largest_size} pixels.")
        if QUALITIES.index(request.quality) > QUALITIES.index(self.highest_quality):
            if request.quality != Stylize.model_fields["quality"].default:
                raise RefusalError(f"The highest quality allowed here is {self.highest_quality}.")
            request = request.changed(quality=self.highest_quality)
        return request.changed(largest_size=self.largest_size)


def rules_if_served(db: Connection, community: str, allowed: Collection[str]) -> Rules | None:
    """None for a community that is not served, or has never used Atelier."""
    return rules_of(db, community) if _is_served(db, community, allowed) else None


def found(db: Connection, community: str, allowed: Collection[str], first_rules: Rules) -> Rules:
    """Start serving a community, unless the operator does not allow it."""
    if not _is_served(db, community, allowed):
        own_id = community.partition(":")[2]
        raise RefusalError(f"This Atelier does not serve this community; its operator can allow the id {own_id}.")
    insert_new(db, communities, id=community, rules=first_rules.model_dump(mode="json"), created_at=now(db))
    return rules_of(db, community) or first_rules


def rules_of(db: Connection, community: str) -> Rules | None:
    stored = db.scalar(select(communities.c.rules).where(communities.c.id == community))
    return None if stored is None else Rules.model_validate(stored)


def change_rules(db: Connection, community: str, changes: Callable[[Rules], dict[str, object]]) -> Rules:
    rules = rules_of(db, community) or Rules()
    changed = rules.model_copy(update=changes(rules))
    db.execute(update(communities).where(communities.c.id == community).values(rules=changed.model_dump(mode="json")))
    return changed


def _is_served(db: Connection, community: str, allowed: Collection[str]) -> bool:
    """`allowed` holds the platform's own ids, or "*". If it is empty, the platform's first community is served."""
    platform, _, own_id = community.partition(":")
    if allowed:
        return "*" in allowed or own_id in allowed
    same_platform = select(communities.c.id).where(communities.c.id.startswith(f"{platform}:"))
    return db.scalars(same_platform.order_by(communities.c.created_at)).first() in (None, community)
