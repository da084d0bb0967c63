"""Filling in what a request leaves to the community: its style, its entries, the results that it names."""

from dataclasses import dataclass

from atelier_bot.conversation.turn import Turn
from atelier_core.commands.base import Request
from atelier_core.commands.faces import Morph, job_number
from atelier_core.commands.stylize import Gallery, Stylize
from atelier_core.community import styles
from atelier_core.community.styles import SavedStyle
from atelier_core.community.swatches import surprise
from atelier_core.errors import RefusalError
from atelier_core.queue.job import Job, find_job

GALLERY_ENTRIES = 36


@dataclass(frozen=True)
class Draft:
    request: Request
    parents: tuple[Job, ...] = ()
    """The jobs that it borrows words, pictures or state from."""
    posters: tuple[str, ...] = ()
    """Who posted its new pictures."""


async def complete(turn: Turn, request: Request) -> Draft:
    match request:
        case Stylize():
            return await _choose_style(turn, request)
        case Morph():
            return await _find_faces(turn, request)
        case Gallery():
            return await _collect_entries(turn)
    return Draft(request)


async def _choose_style(turn: Turn, request: Stylize) -> Draft:
    if request.painting:
        if request.style:
            raise RefusalError("Give a painting or a named style, but not both.")
        return Draft(request)
    name = request.style
    if not name:
        challenge = await turn.records.read(styles.challenge_in, turn.community, turn.origin.channel)
        name = challenge.style if challenge and not challenge.ended_at else surprise(request.seed or 0).name
    style = await turn.records.read(styles.find_style, turn.community, name)
    request = request.changed(style=style.name, credit=style.credit)
    if isinstance(style, SavedStyle):
        return Draft(request.changed(painting=style.key), (style.job,))
    return Draft(request.changed(painting=await turn.records.put(style.path.read_bytes())))


async def _find_faces(turn: Turn, request: Morph) -> Draft:
    parents = []
    for end, text in (("first", request.first), ("second", request.second)):
        if not text.startswith("#"):
            continue
        job = await turn.records.read(find_job, job_number(text))
        if not (job and _can_see(turn, job) and job.outcome and job.outcome.state and not job.expired):
            raise RefusalError(f"{text} is not a finished face of yours or of this channel.")
        parents.append(job)
        request = request.changed(**{f"{end}_state": job.outcome.state})
    return Draft(request, tuple(parents))


def _can_see(turn: Turn, job: Job) -> bool:
    """A number is easy to guess, and another channel or thread may be closed to this member."""
    source, origin = job.source, turn.origin
    is_here = source.channel == origin.channel and source.thread in (None, origin.thread)
    return source.community == turn.community and (
        source.member == origin.member or (is_here and not job.request.is_private)
    )


async def _collect_entries(turn: Turn) -> Draft:
    challenge = await turn.records.read(styles.challenge_in, turn.community, turn.origin.channel)
    if challenge is None:
        raise RefusalError("This channel has no challenge; a moderator starts one by featuring a style.")
    entries = await turn.records.read(styles.entries, turn.community, turn.origin.channel, challenge)
    # The sheet is public, so an entry from a thread that may be closed shows only in that thread's own gallery.
    latest = {job.source.member: job for job in reversed(entries) if job.source.thread in (None, turn.origin.thread)}
    shown = sorted(latest.values(), key=lambda job: job.id)[-GALLERY_ENTRIES:]
    if not shown:
        raise RefusalError(f"No one has used “{challenge.style}” in this challenge yet.")
    pictures = tuple(job.outcome.picture.key for job in shown if job.outcome)
    entrants = tuple(job.source.member for job in shown)
    return Draft(Gallery(style=challenge.style, entries=pictures, entrants=entrants), tuple(shown))
