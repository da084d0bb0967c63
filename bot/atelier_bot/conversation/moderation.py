"""The moderators' commands: each changes the rules, and is answered with them."""

from atelier_bot.conversation.turn import Turn
from atelier_bot.messages import Bold, Channel, Line, Member, Message, Span
from atelier_bot.wording.phrases import joined, shorten
from atelier_core.commands import moderation
from atelier_core.commands.moderation import Moderation
from atelier_core.community.rules import Rules, change_rules
from atelier_core.errors import RefusalError
from atelier_core.queue import endings

MAX_BLOCKED_WORDS = 200
LISTED_NAMES = 20
PHOTO_EDITS = {"off": "off", "own": "of a member's own photos", "any": "of any photo"}


async def moderate(turn: Turn, command: Moderation) -> None:
    rules = await turn.records.write(change_rules, turn.community, lambda rules: _changes(turn, command, rules))
    if isinstance(command, moderation.Block):
        await turn.records.write(endings.cancel_all, turn.community, command.member)
    await turn.exchange.whisper(_describe(rules))


def _changes(turn: Turn, command: Moderation, rules: Rules) -> dict[str, object]:
    match command:
        case moderation.SetLimits():
            return command.model_dump(exclude_none=True)
        case moderation.AllowChannel(channel=channel, remove=remove):
            return {"channels": _amended(rules.channels, {channel or _this_channel(turn)}, remove)}
        case moderation.BlockWords(words=words, remove=remove):
            blocked = _amended(rules.blocked_words, {word.strip().lower() for word in words.split(",")} - {""}, remove)
            if len(blocked) > MAX_BLOCKED_WORDS:
                raise RefusalError(f"The list holds at most {MAX_BLOCKED_WORDS} words; remove some first.")
            return {"blocked_words": blocked}
        case moderation.Block(member=member):
            return {"blocked_members": rules.blocked_members | {member}}
        case moderation.Unblock(member=member):
            return {"blocked_members": rules.blocked_members - {member}}
        case moderation.Pause() | moderation.Resume():
            return {"paused": isinstance(command, moderation.Pause)}
        case moderation.SetReports(channel=channel):
            return {"reports_channel": channel or _this_channel(turn)}
    return {}


def _amended(items: frozenset[str], change: set[str], remove: bool) -> frozenset[str]:
    return items - change if remove else items | change


def _this_channel(turn: Turn) -> str:
    if turn.origin.is_direct:
        raise RefusalError("Name a channel, or send this from inside it.")
    return turn.origin.channel


def _describe(rules: Rules) -> Message:
    def listing(spans: list[Span], if_empty: str) -> Line:
        rest = f" and {len(spans) - LISTED_NAMES} more" if len(spans) > LISTED_NAMES else ""
        return (*joined(spans[:LISTED_NAMES]), rest) if spans else (if_empty,)

    facts: dict[str, Line] = {
        "New jobs": ("paused" if rules.paused else "open",),
        "Channels": listing([Channel(channel) for channel in sorted(rules.channels)], "all"),
        "Each member": (f"{rules.jobs_at_once} at once, {rules.jobs_per_day} a day",),
        "Pictures": (f"up to {rules.largest_size} pixels and {rules.highest_quality} quality",),
        "Photo edits": (PHOTO_EDITS[rules.photo_edits],),
        "Standard filter": ("on" if rules.standard_filter else "off",),
        "Blocked words": (shorten(", ".join(sorted(rules.blocked_words)), 600) or "none",),
        "Blocked members": listing([Member(member) for member in sorted(rules.blocked_members)], "none"),
        "Reports go to": (Channel(rules.reports_channel) if rules.reports_channel else "no channel yet",),
    }
    lines = tuple((Bold(f"{name}: "), *line) for name, line in facts.items())
    return Message(lines, footnote="Only words are screened. Pictures are not.")
