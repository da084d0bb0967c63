"""Named styles, built in or saved by a community, and the challenges that feature them."""

import difflib
from dataclasses import dataclass
from typing import cast

from sqlalchemy import Connection, select, update

from atelier_core.commands.stylize import StyleSave, Stylize
from atelier_core.community.swatches import BuiltInStyle, built_in_styles
from atelier_core.errors import RefusalError
from atelier_core.queue.job import Job, State, find_jobs
from atelier_core.storage.database import insert_new, now, upsert
from atelier_core.storage.tables import challenges, jobs, styles

MAX_SAVED_STYLES = 90
"""With the built-in ones, they fit a Slack menu's 100 options."""


@dataclass(frozen=True)
class SavedStyle:
    name: str
    credit: str | None
    key: str
    job: Job


type Style = BuiltInStyle | SavedStyle


@dataclass(frozen=True)
class Challenge:
    style: str
    started_at: float
    ended_at: float | None


def styles_of(db: Connection, community: str) -> dict[str, Style]:
    """The community's own by name, and then the built-in ones."""
    saved: dict[str, Style] = {}
    for job in find_jobs(db, jobs.c.id.in_(select(styles.c.job_id).where(styles.c.community == community))):
        request = cast(StyleSave, job.request)
        saved[request.title.lower()] = SavedStyle(request.title.lower(), request.artist, request.painting, job)
    return dict(sorted(saved.items())) | {name: s for name, s in built_in_styles().items() if name not in saved}


def find_style(db: Connection, community: str, name: str) -> Style:
    known = styles_of(db, community)
    if name in known:
        return known[name]
    near = [other for other in known if name in other] or difflib.get_close_matches(name, known)
    hint = f"did you mean “{near[0]}”?" if near else f"try “{next(iter(known))}”, or look in the style list."
    raise RefusalError(f"There is no style called “{name}” here; {hint}")


def save_style(db: Connection, job: Job, title: str) -> None:
    community, name = job.source.community, title.lower()
    known = styles_of(db, community)
    if name in known:
        raise RefusalError(f"There is already a style called “{name}”; choose another name.")
    if len(known) - len(built_in_styles()) >= MAX_SAVED_STYLES:
        raise RefusalError(f"A community can keep {MAX_SAVED_STYLES} styles; delete one first.")
    insert_new(db, styles, community=community, name=name, job_id=job.id)


def start_challenge(db: Connection, community: str, channel: str, name: str) -> Style:
    style = find_style(db, community, name)
    upsert(db, challenges, community=community, channel=channel, style=name, started_at=now(db), ended_at=None)
    return style


def end_challenge(db: Connection, community: str, channel: str) -> bool:
    """The row stays, so that the gallery can still be posted."""
    running = (challenges.c.community == community, challenges.c.channel == channel, challenges.c.ended_at.is_(None))
    return db.execute(update(challenges).where(*running).values(ended_at=now(db))).rowcount == 1


def challenge_in(db: Connection, community: str, channel: str) -> Challenge | None:
    query = select(challenges).where(challenges.c.community == community, challenges.c.channel == channel)
    row = db.execute(query).first()
    return Challenge(row.style, row.started_at, row.ended_at) if row else None


def entries(db: Connection, community: str, channel: str, challenge: Challenge) -> list[Job]:
    """The public results in the featured style, newest first."""
    here = (jobs.c.community == community, jobs.c.channel == channel, jobs.c.state == State.DONE, ~jobs.c.expired)
    during = jobs.c.created_at.between(challenge.started_at, challenge.ended_at or now(db))
    painted = find_jobs(db, *here, during, jobs.c.command == Stylize.name)
    return [
        job for job in painted if cast(Stylize, job.request).style == challenge.style and not job.request.is_private
    ]
