"""Listing, deleting and featuring styles. Saving one is a job."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from atelier_bot.conversation.turn import Turn
from atelier_bot.messages import Bold, File, Line, Message, Usage
from atelier_core.commands.stylize import StyleDelete, StyleFeature, StyleList
from atelier_core.community import styles
from atelier_core.community.styles import Style
from atelier_core.community.swatches import SWATCH_SIDE, BuiltInStyle
from atelier_core.errors import RefusalError
from atelier_core.queue import endings
from atelier_core.queue.job import Role

STYLES_PER_PAGE = 9


@dataclass(frozen=True)
class StyleCard:
    name: str
    credit: str | None
    picture: File | None
    """None until the job that saves the style has run."""


async def list_styles(turn: Turn, command: StyleList) -> None:
    known = await turn.records.read(styles.styles_of, turn.community)
    pages = -(-len(known) // STYLES_PER_PAGE)
    page = min(command.page, pages)
    shown = list(islice(known.values(), (page - 1) * STYLES_PER_PAGE, page * STYLES_PER_PAGE))
    lines: list[Line] = [(Bold(style.name), f" – {style.credit}" if style.credit else "") for style in shown]
    if page < pages:
        lines.append((f"Page {page} of {pages}; next is ", Usage("style list", str(page + 1))))
    savings = [style.job for style in shown if not isinstance(style, BuiltInStyle)]
    await turn.whisper_about(savings, Message(tuple(lines), files=_pictures(shown)))


async def delete_style(turn: Turn, command: StyleDelete) -> None:
    style = await turn.records.read(styles.find_style, turn.community, command.style)
    if isinstance(style, BuiltInStyle):
        raise RefusalError(f"“{style.name}” is built in, and cannot be deleted.")
    if style.job.source.member != turn.origin.member:
        await turn.require_moderator("Only the member who saved a style, or a moderator, can delete it.")
    await turn.records.write(endings.erase, style.job.id)
    await turn.whisper(f"Deleted the style “{style.name}”.")


async def feature_style(turn: Turn, command: StyleFeature) -> None:
    turn.require_welcome()
    here = (turn.community, turn.origin.channel)
    if command.style is None:
        if not await turn.records.write(styles.end_challenge, *here):
            raise RefusalError("This channel has no challenge to end; name a style to start one.")
        await turn.exchange.say(Message.of("The challenge is over. ", Usage("gallery"), " shows the entries."))
        return
    style = await turn.records.write(styles.start_challenge, *here, command.style)
    lines: tuple[Line, ...] = (
        ("This channel's challenge is ", Bold(style.name), f" ({style.credit})" if style.credit else ""),
        ("To enter, send ", Usage("stylize"), " with a photo. ", Usage("gallery"), " shows the entries."),
    )
    receipt = await turn.exchange.say(Message(lines, files=_pictures([style])))
    await turn.tie(receipt, [] if isinstance(style, BuiltInStyle) else [style.job])


def cards(known: Iterable[Style]) -> list[StyleCard]:
    return [StyleCard(style.name, style.credit, _picture_of(style, n)) for n, style in enumerate(known, start=1)]


def _pictures(known: Iterable[Style]) -> tuple[File, ...]:
    return tuple(card.picture for card in cards(known) if card.picture)


def _picture_of(style: Style, number: int) -> File | None:
    description = f"The style “{style.name}”"
    if isinstance(style, BuiltInStyle):
        return File(f"style-{number}.jpg", style.path.name, Role.PICTURE, description, SWATCH_SIDE, SWATCH_SIDE)
    if style.job.outcome is None:
        return None
    stored = style.job.outcome.files[Role.PICTURE][-1]
    name = f"style-{number}.{stored.extension}"
    return File(name, stored.key, Role.PICTURE, description, stored.width, stored.height, style.job.source.spoiler)
