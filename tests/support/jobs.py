"""Putting jobs straight into the queue, with no conversation."""

import uuid

from atelier_core.commands.faces import Edit
from atelier_core.community import rules as community_rules
from atelier_core.queue import submission
from atelier_core.queue.job import Source

NO_LIMITS = community_rules.Rules(jobs_at_once=10**6, jobs_per_day=10**6)
AN_EDIT = Edit(prompt="A really sad face", seed=1)


def submit(storage, member, request=AN_EDIT, *, community="home", channel="art", event=None, accept=True, **limits):
    def insert(db):
        source = Source("test", f"test:{community}", member, channel, None, False, 10 * 2**20)
        community_rules.found(db, source.community, ["*"], NO_LIMITS)
        terms = {"rules": NO_LIMITS, "longest_wait_seconds": float("inf")} | limits
        job, _ = submission.submit(db, event or uuid.uuid4().hex, source, request, **terms)
        if accept:
            submission.accept(db, job.id, f"status of {job.id}")
        return job

    return storage.database.write(insert)
