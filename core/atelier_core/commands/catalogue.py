"""Every command, and the form in which a job's row stores its request."""

from typing import Any

from atelier_core.commands import moderation
from atelier_core.commands.base import Command, Request
from atelier_core.commands.faces import Edit, Face, Morph, Video
from atelier_core.commands.members import Cancel, Forget, Help, History, Queue
from atelier_core.commands.stylize import Gallery, StyleDelete, StyleFeature, StyleList, StyleSave, Stylize

COMMANDS: tuple[type[Command], ...] = (
    *(Stylize, Edit, Face, Morph),
    *(StyleSave, StyleList, StyleDelete, StyleFeature, Gallery),
    *(Queue, Cancel, History, Forget, Help),
    *moderation.Moderation.__subclasses__(),
)
GROUPS = {"style": "Saved styles and challenges", "moderate": "Rules and limits, for moderators"}

REQUESTS: dict[str, type[Request]] = {command.name: command for command in COMMANDS if issubclass(command, Request)}
REQUESTS[Video.name] = Video  # made only by a button


def dump_request(request: Request) -> dict[str, Any]:
    """Defaults are stored too, so that a later change of default leaves old jobs as they were."""
    return {"command": request.name, "values": request.model_dump(mode="json")}


def load_request(stored: dict[str, Any]) -> Request:
    return REQUESTS[stored["command"]].model_validate(stored["values"])
