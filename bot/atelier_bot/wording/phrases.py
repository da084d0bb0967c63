"""Small pieces that several messages share."""

from atelier_bot.messages import Bold, Line, Span
from atelier_core.commands.base import Request
from atelier_core.commands.faces import Edit, Face, Morph
from atelier_core.commands.options import Kind, as_typed
from atelier_core.commands.stylize import Gallery, StyleSave, Stylize

TITLE_LENGTH = 200


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def duration(seconds: float) -> str:
    """Rough on purpose, so that a waiting message seldom needs an edit."""
    if seconds < 8:
        return "a few seconds"
    if seconds < 55:
        return f"about {round(seconds, -1):.0f} seconds"
    if seconds < 90 * 60:
        return f"about {count(round(seconds / 60), 'minute')}"
    return f"about {round(seconds / 3600)} hours"


def joined(spans: list[Span], separator: str = ", ") -> Line:
    return tuple(part for span in spans for part in (separator, span))[1:]


def title(request: Request, length: int = TITLE_LENGTH) -> Bold:
    match request:
        case Stylize(style=str(style)):
            text = f"In the style of “{style}”"
        case Stylize():
            text = "Stylized photo"
        case Edit() | Face():
            text = f"“{shorten(request.prompt, length)}”" if request.prompt else "Edited face"
        case Morph():
            text = f"Morph from {request.first} to {request.second}"
        case StyleSave():
            text = f"New style “{request.title.lower()}”"
        case Gallery():
            text = f"Gallery of “{request.style}”"
        case _:
            text = request.name.capitalize()
    return Bold(text)


def settings(request: Request) -> list[str]:
    """The seed and what it takes, with the seed, to make the result again."""
    shown = []
    for option in request.options():
        value = getattr(request, option.name)
        in_title = option.name in (request.free_text, "private") or isinstance(request, Morph | StyleSave)
        if in_title or option.kind is Kind.PICTURE or value is None:
            continue
        if value != option.default or option.name in ("strength", "quality"):
            shown.append(f"{option.label.lower()} {shorten(as_typed(value), 40)}")
    return shown
