import hashlib

from atelier_bot.platform import Place
from atelier_core.queue.job import Job


def place_of(job: Job) -> Place:
    source = job.source
    return Place(source.channel, source.thread, source.member if job.request.is_private else None, job.status_receipt)


def nonce(job: Job, *step: object) -> str:
    """The same for every try at one post. The time sets it apart from a job with the same id in another database."""
    return hashlib.sha256(repr((job.id, job.created_at, *map(str, step))).encode()).hexdigest()[:25]
