import hashlib

from atelier_bot.platform import Place
from atelier_core.queue.job import Job


def place_of(job: Job) -> Place:
    source = job.source
    return Place(source.channel, source.thread, source.member if job.request.is_private else None, job.status_receipt)


def nonce(*facts: object) -> str:
    """The same for every try at one post. An id alone would not do: another database may use it too."""
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:25]
