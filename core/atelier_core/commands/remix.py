"""The new requests that can be made from a finished one."""

from enum import StrEnum

from atelier_core.commands.base import Request
from atelier_core.commands.faces import Edit, Face, Video
from atelier_core.commands.stylize import MAX_SIZE, MAX_STRENGTH, Stylize

STRENGTH_STEP = 0.35


class Remix(StrEnum):
    AGAIN = "again"
    STRONGER = "stronger"
    SUBTLER = "subtler"
    SWAP = "swap"
    LARGER = "larger"
    BEST = "best"
    FURTHER = "further"
    VIDEO = "video"


def remixes(request: Request, *, picture: str, long_side: int, state: str | None) -> dict[Remix, Request]:
    """Every remix that would differ from the result, whose stored `picture` and engine `state` these are."""
    found: dict[Remix, Request] = {}
    if isinstance(request, Stylize | Edit):
        # A stylisation that went on from another would keep that one's strokes and strength.
        same = request.changed(start=None) if isinstance(request, Stylize) else request
        found[Remix.AGAIN] = same.changed(seed=None)
        if request.strength < MAX_STRENGTH:
            found[Remix.STRONGER] = same.changed(strength=round(min(MAX_STRENGTH, request.strength + STRENGTH_STEP), 2))
        if request.strength > 0.1:
            subtler = max(request.strength - STRENGTH_STEP, request.strength / 2)
            found[Remix.SUBTLER] = same.changed(strength=round(subtler, 2))
    if isinstance(request, Stylize):
        swapped = {"photo": request.painting, "painting": request.photo, "painting_name": None, "mask": None}
        found[Remix.SWAP] = request.changed(**swapped, style=None, start=None)
        if long_side < (largest := request.largest_size or MAX_SIZE):
            found[Remix.LARGER] = request.changed(size=min(2 * long_side, largest), start=picture)
        if request.quality != "best":
            found[Remix.BEST] = request.changed(quality="best", size=long_side, start=None)
    if isinstance(request, Face):
        found[Remix.AGAIN] = request.changed(seed=None)
    if isinstance(request, Edit | Face) and state:
        # Its prompt is still to be asked for.
        carried = request.model_dump(include={"seed", "private", "photo", "face"})
        found[Remix.FURTHER] = Edit.model_construct(**carried, start=state)
    if isinstance(request, Edit) and state:
        found[Remix.VIDEO] = Video(state=state, photo=request.photo, private=request.private)
    return found
