"""Lines as Discord's Markdown, in which literal text stays literal."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from atelier_bot.messages import Bar, Bold, Channel, Line, Link, Member, Message, Moment, Span, Usage
from atelier_bot.wording.phrases import shorten
from atelier_core.commands.base import Command

TEXT_LIMIT = 4000
"""For all of a message's text components together."""
SHORTEST_CUT = 60

# discord.py's escape_markdown lets through mentions, time stamps, emoji and addresses.
INLINE_MARKUP = re.compile(r"[\\*_~`|<>@\[\]]|[:&](?=\S)|(?<=\w)/")
BLOCK_MARKUP = re.compile(r"^( *)(\d+(?=[.)](?: |$))|(?=[#+-]))")


@dataclass(frozen=True)
class Markup:
    commands: Mapping[str, type[Command]]
    command_ids: Mapping[str, str]
    """By a command's first word. With its id, a command's name can be clicked."""

    def draw(self, message: Message) -> str:
        """To fit, the longest texts are cut first, and then the last lines."""
        lines, longest = message.lines, TEXT_LIMIT
        while True:
            text = "\n".join(self._line(line, longest) for line in lines)
            if message.footnote:
                text += f"\n-# {self._line((message.footnote,), longest)}"
            if len(text.encode("utf-16-le")) // 2 <= TEXT_LIMIT:
                return text
            if longest > SHORTEST_CUT:
                longest = longest * 3 // 4
            else:
                lines = lines[:-1]

    def _line(self, line: Line, longest: int) -> str:
        return BLOCK_MARKUP.sub(r"\1\2\\", "".join(self._span(span, longest) for span in line))

    def _span(self, span: Span, longest: int) -> str:
        def literal(text: str) -> str:
            return INLINE_MARKUP.sub(r"\\\g<0>", re.sub(r"\s", " ", shorten(text, longest)))

        match span:
            case Bold(text):
                return re.sub(r"\S(.*\S)?", r"**\g<0>**", literal(text))
            case Member(member):
                return f"<@{member}>"
            case Channel(channel):
                return f"<#{channel}>"
            case Usage(name):
                known = name in self.commands
                mention = f"</{name}:{self.command_ids[name.split()[0]]}>" if known else literal(f"/{name}")
                rest = literal(self._with_option_names(span)).strip()
                return f"{mention} *{rest}*" if rest else mention
            case Moment(timestamp):
                return f"<t:{timestamp:.0f}:R>"
            case Link(text, receipt):
                return f"[{literal(text)}](https://discord.com/channels/{receipt})"
            case Bar() | str():
                return literal(str(span))

    def _with_option_names(self, usage: Usage) -> str:
        """Discord takes no bare words after a command: each value follows its option's name and a colon."""
        command = self.commands.get(usage.command)
        if command and command.free_text and usage.rest:
            return f"{command.free_text}: {usage.rest}"
        return re.sub(r"\b([a-z_]+)=", r"\1: ", usage.rest)
