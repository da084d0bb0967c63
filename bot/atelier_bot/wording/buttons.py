"""The buttons, and which of them a result offers."""

from enum import StrEnum

from atelier_bot.messages import Button
from atelier_core.commands.base import Request
from atelier_core.commands.remix import Remix, remixes
from atelier_core.queue.job import Job


class Action(StrEnum):
    """What a button does, other than remix. These words are in posted messages, so they never change."""

    CANCEL = "cancel"
    DETAILS = "details"
    REPORT = "report"
    DELETE = "delete"
    SHARE = "share"
    SHOW = "show"
    FORGET = "forget"


LABELS = {Remix.BEST: "Best quality", Remix.FURTHER: "Edit further", Action.FORGET: "Erase everything"}
UP_FRONT = (Remix.AGAIN, Remix.STRONGER, Remix.SUBTLER, Action.SHARE)


def button(action: Action | Remix, job_id: int = 0, label: str = "") -> Button:
    label = label or LABELS.get(action, action.capitalize())
    return Button(label, f"{action}:{job_id}", danger=action in (Action.DELETE, Action.FORGET))


def remixes_of(job: Job) -> dict[Remix, Request]:
    if job.outcome is None:
        return {}
    picture = job.outcome.picture
    long_side = max(picture.width, picture.height)
    return remixes(job.request, picture=picture.key, long_side=long_side, state=job.outcome.state)


def result_buttons(job: Job, *, shareable: bool) -> tuple[tuple[Button, ...], tuple[Button, ...]]:
    """Those in plain sight, and those under More."""
    audience = Action.SHARE if shareable else Action.REPORT
    actions: list[Action | Remix] = [*remixes_of(job), Action.DETAILS, audience, Action.DELETE]
    return (
        tuple(button(action, job.id) for action in actions if action in UP_FRONT),
        tuple(button(action, job.id) for action in actions if action not in UP_FRONT),
    )
