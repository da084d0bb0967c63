"""Help, made from the commands' own definitions."""

import difflib
from collections.abc import Mapping

from atelier_bot.messages import Bold, Line, Message, Usage
from atelier_core.commands.base import Command
from atelier_core.commands.options import Option


def overview(commands: list[type[Command]]) -> Message:
    lines = [(Usage(command.name, command.example), f" – {command.summary()}") for command in commands]
    closing: Line = ("For a command's options, try ", Usage("help", "stylize"), ".")
    return Message(
        ((Bold("Atelier"), " repaints your photos and edits faces."), *lines, closing),
        footnote="Prompts work best in English. The buttons under a result make new versions of it.",
    )


def of_command(command: type[Command], options: tuple[Option, ...]) -> Message:
    heading = (Usage(command.name, command.example), f" – {command.summary()}")
    return Message((heading, *((Bold(option.name), f": {option.explanation}") for option in options)))


def unknown(word: str, commands: Mapping[str, type[Command]]) -> Message:
    word = word[:40]
    near = difflib.get_close_matches(word.lower(), commands, n=1, cutoff=0)[0]
    suggestion = Usage(near, commands[near].example)
    return Message.of(f"I do not know “{word}”. The nearest is ", suggestion, ", and ", Usage("help"), " lists all.")
