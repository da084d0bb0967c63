"""How jobs end, and how they are erased."""

from sqlalchemy import Connection, delete, exists, select, update

from atelier_core.queue import outbox
from atelier_core.queue.job import UNFINISHED, State, find_jobs, jobs_of
from atelier_core.queue.lines import recount
from atelier_core.queue.outbox import Step
from atelier_core.queue.tallies import count_ended
from atelier_core.storage.database import ask_for_scrub, now, upsert, wake_workers
from atelier_core.storage.files import release
from atelier_core.storage.tables import challenges, communities, contributors, jobs, members, styles


def end(db: Connection, job_id: int, state: State) -> bool:
    """Give an unfinished job its one outcome, and queue the news in the same transaction."""
    ending = update(jobs).where(jobs.c.id == job_id, jobs.c.state.in_(UNFINISHED))
    ending = ending.values(state=state, finished_at=now(db), lease_until=None, preview=None)
    ending = ending.values(expired=state is State.CANCELLED)  # nothing more can be made of it, so its files go
    if not (ended := db.execute(ending.returning(jobs)).first()):
        return False
    count_ended(db, ended)
    recount(db, ended.community, ended.member)
    wake_workers(db)  # its member's next job may start now
    release(db, job_id, only_preview=state is not State.CANCELLED)
    if state is not State.DONE:
        _drop_style(db, job_id)
    if state is State.CANCELLED:
        outbox.remove_posts(db, job_id, [Step.PREVIEW])
    else:
        outbox.send(db, job_id, Step.RESULT)
    outbox.send(db, job_id, Step.RETIRE)
    return True


def cancel(db: Connection, job_id: int) -> bool:
    """Cancel at once, and say whether there was still time to. A worker that has the job loses its lease."""
    return end(db, job_id, State.CANCELLED)


def cancel_all(db: Connection, community: str, member: str) -> int:
    return sum(cancel(db, job.id) for job in jobs_of(db, community, member, UNFINISHED))


def erase(db: Connection, job_id: int) -> None:
    """Remove a job's words, files and posts. Only its owner, place and times stay, which quotas need."""
    cancel(db, job_id)
    _drop_style(db, job_id)
    db.execute(update(jobs).where(jobs.c.id == job_id).values(request=None, outcome=None, failure=None))
    db.execute(delete(contributors).where(contributors.c.job_id == job_id))
    release(db, job_id)
    outbox.take_down(db, job_id)


def forget(db: Connection, community: str, member: str) -> int:
    """Erase every job that the member's words or pictures went into, and count them."""
    theirs = select(contributors.c.job_id).where(contributors.c.member == member)
    found = find_jobs(db, jobs.c.community == community, jobs.c.id.in_(theirs))
    for job in found:
        erase(db, job.id)
    if db.scalar(select(exists().where(communities.c.id == community))):
        ask_for_scrub(db)
        times = times_forgotten(db, community, member) + 1
        upsert(db, members, community=community, id=member, times_forgotten=times)
    return len(found)


def times_forgotten(db: Connection, community: str, member: str) -> int:
    """If it changes while a request's pictures download, that request is forgotten too."""
    theirs = (members.c.community == community, members.c.id == member)
    return db.scalar(select(members.c.times_forgotten).where(*theirs)) or 0


def _drop_style(db: Connection, job_id: int) -> None:
    """A saved style lasts as long as the job that saved it."""
    for style in db.execute(delete(styles).where(styles.c.job_id == job_id).returning(styles)).all():
        featured = (challenges.c.community == style.community, challenges.c.style == style.name)
        db.execute(delete(challenges).where(*featured))
