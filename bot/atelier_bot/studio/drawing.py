"""Messages and commands as JSON for the page, less what means nothing to one person alone."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from atelier_bot.conversation.conversation import Conversation
from atelier_bot.conversation.styles import StyleCard
from atelier_bot.messages import Button, File, Message, Span
from atelier_bot.studio.shelf import Shelf
from atelier_bot.wording.buttons import Action
from atelier_core.commands.base import Artwork
from atelier_core.commands.options import Kind, Option, Reach

type Json = dict[str, Any]

SOCIAL_KINDS = (Kind.MEMBER, Kind.CHANNEL)
SOCIAL_ACTIONS = (Action.REPORT, Action.SHARE)


class Drawing:
    def __init__(self, conversation: Conversation, shelf: Shelf) -> None:
        self._conversation = conversation
        self._shelf = shelf

    def commands(self) -> list[Json]:
        return [
            {
                "name": name,
                "summary": command.summary(),
                "example": command.example,
                "free_text": command.free_text,
                "makes_art": issubclass(command, Artwork),
                "options": _options(self._conversation.options(name)),
            }
            for name, command in self._conversation.commands.items()
            if not any(option.kind in SOCIAL_KINDS for option in command.options())
        ]

    def message(self, message: Message) -> Json:
        return {
            "job": message.job_id,
            "lines": [[_span(span) for span in line] for line in message.lines],
            "footnote": message.footnote,
            "files": [self._file(file) for file in message.files],
            "before": message.before and self._file(message.before),
            "thumbnail": message.thumbnail and self._file(message.thumbnail),
            "buttons": self._buttons(message.buttons),
            "more": self._buttons(message.more),
            "progress": message.progress,
            "unfinished": any(_action(button) == Action.CANCEL for button in message.buttons),
            "notify": message.notify is not None,
        }

    def style(self, card: StyleCard) -> Json:
        return {"name": card.name, "credit": card.credit, "picture": card.picture and self._file(card.picture)}

    def _file(self, file: File) -> Json:
        shown = {name: getattr(file, name) for name in ("name", "role", "description", "width", "height")}
        return shown | {"url": self._shelf.url_of(file)}

    def _buttons(self, buttons: Iterable[Button]) -> list[Json]:
        return [self._button(button) for button in buttons if _action(button) not in SOCIAL_ACTIONS]

    def _button(self, button: Button) -> Json:
        form = self._conversation.form_for(button.id)
        return asdict(button) | {"form": form and {"title": form.title, "options": _options(form.options)}}


def _span(span: Span) -> Json:
    return (
        {"kind": "text", "text": span}
        if isinstance(span, str)
        else {"kind": type(span).__name__.lower()} | asdict(span)
    )


def _options(options: Iterable[Option]) -> list[Json]:
    return [asdict(option) | {"label": option.label} for option in options if option.reach is not Reach.CHANNELS]


def _action(button: Button) -> str:
    return button.id.partition(":")[0]
