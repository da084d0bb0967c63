"""Writes commands.md from the commands' definitions: python docs/make_commands.py"""

from pathlib import Path

from atelier_core.commands.catalogue import COMMANDS
from atelier_core.commands.options import Kind, Reach

PAGE = Path(__file__).with_name("commands.md")
INTRODUCTION = """\
# Commands

<!-- Made by make_commands.py from core/atelier_core/commands. Edit those, and run it again. -->

The same commands and options are offered everywhere:

| Where | How |
|---|---|
| Discord | `/edit prompt: A really sad face strength: 0.8` |
| Slack | `@atelier edit "A really sad face" strength=0.8`, `/edit …`, `/stylize`, or `/atelier <command>` |
| Studio | The command's form |
| [Command line](command-line.md) | `atelier edit "A really sad face" --strength 0.8 -o sad.png` |
| [Python](python.md) | `Atelier().edit("A really sad face", strength=0.8)` |

Advanced options are left out of chat, so that its forms stay short. [Communities](communities.md) covers the
buttons under a result.
"""
WHERE = {Reach.EVERYWHERE: "", Reach.ADVANCED: "advanced", Reach.CHANNELS: "chat only"}


def page():
    parts = [INTRODUCTION]
    for command in COMMANDS:
        remark = " For moderators." if command.for_moderators else ""
        example = f" For example: `{command.name} {command.example}`" if command.example else ""
        parts.append(f"## {command.name}\n\n{command.summary()}.{remark}{example}\n")
        rows = [
            f"| `{option.name}` | {option.explanation} | "
            f"{', '.join(filter(None, ['a picture' * (option.kind is Kind.PICTURE), WHERE[option.reach]]))} |\n"
            for option in sorted(command.options(), key=lambda option: option.reach is Reach.ADVANCED)
        ]
        if rows:
            parts.append("| Option | Meaning | |\n|---|---|---|\n" + "".join(rows))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
