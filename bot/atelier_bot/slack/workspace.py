"""Where the app is installed, and what things are called there."""

from dataclasses import dataclass
from typing import Any

type Json = dict[str, Any]

MAIN_COMMAND = "atelier"
OWN_COMMANDS = ("stylize", "edit")
"""These have a slash command each. The others follow the main one."""


@dataclass(frozen=True)
class Workspace:
    id: str
    name: str
    url: str
    bot_user: str
    bot_id: str
    bot_name: str
    is_organisation: bool
    """Installed across an Enterprise Grid, so that one token serves several workspaces."""
    command_prefix: str

    def slash(self, word: str) -> str:
        return f"/{self.command_prefix}{word}"

    def as_typed(self, command: str) -> str:
        return self.slash(command) if command in OWN_COMMANDS else f"{self.slash(MAIN_COMMAND)} {command}"


def is_direct(channel: str) -> bool:
    """A member's id stands for the app's conversation with them."""
    return channel.startswith(("D", "U", "W"))
