"""The moderators' commands. They take effect at once, in one community."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from atelier_core.commands.base import Command
from atelier_core.commands.options import Kind
from atelier_core.commands.stylize import MAX_SIZE, MIN_SIZE, Quality

PhotoEdits = Literal["off", "own", "any"]


class Moderation(Command):
    for_moderators: ClassVar = True


class ShowRules(Moderation):
    """Show the rules in force here"""

    name: ClassVar = "moderate show"


class SetLimits(Moderation):
    """Set what each member may ask for"""

    name: ClassVar = "moderate limits"
    example: ClassVar = "jobs_per_day=20"

    jobs_at_once: Annotated[int | None, Field(ge=1, le=100, description="Jobs a member may have unfinished")] = None
    jobs_per_day: Annotated[int | None, Field(ge=1, le=10_000, description="Jobs per member in any 24 hours")] = None
    largest_size: Annotated[int | None, Field(ge=MIN_SIZE, le=MAX_SIZE, description="The longest side in pixels")] = (
        None
    )
    highest_quality: Annotated[Quality | None, Field(description="The slowest quality allowed")] = None
    standard_filter: Annotated[bool | None, Field(description="Refuse sexual and hateful prompts")] = None
    photo_edits: Annotated[
        PhotoEdits | None, Field(description="Whose faces a member may edit: none, in their own photos, or in any")
    ] = None


class AllowChannel(Moderation):
    """Keep Atelier to chosen channels and their threads, or take one off that list"""

    name: ClassVar = "moderate channel"
    free_text: ClassVar = "channel"

    channel: Annotated[str | None, Field(description="The channel; this one if left out"), Kind.CHANNEL] = None
    remove: Annotated[bool, Field(description="Take it off the list; an empty list allows every channel")] = False


class BlockWords(Moderation):
    """Refuse requests that hold certain words"""

    name: ClassVar = "moderate words"
    example: ClassVar = "zombie, evil clown"
    free_text: ClassVar = "words"

    words: Annotated[str, Field(max_length=500, description="Words or phrases, with commas between them")]
    remove: Annotated[bool, Field(description="Allow them again")] = False


class Block(Moderation):
    """Stop a member from using Atelier, and cancel their jobs"""

    name: ClassVar = "moderate block"
    free_text: ClassVar = "member"

    member: Annotated[str, Field(description="Who to block"), Kind.MEMBER]


class Unblock(Moderation):
    """Let a blocked member use Atelier again"""

    name: ClassVar = "moderate unblock"
    free_text: ClassVar = "member"

    member: Annotated[str, Field(description="Who to unblock"), Kind.MEMBER]


class Pause(Moderation):
    """Take no new jobs; those in the queue still finish"""

    name: ClassVar = "moderate pause"


class Resume(Moderation):
    """Take new jobs again"""

    name: ClassVar = "moderate resume"


class SetReports(Moderation):
    """Choose where members' reports go"""

    name: ClassVar = "moderate reports"
    free_text: ClassVar = "channel"

    channel: Annotated[str | None, Field(description="The channel; this one if left out"), Kind.CHANNEL] = None
