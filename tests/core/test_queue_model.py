"""The queue against a model that is simple enough to read at a glance."""

import itertools

from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from sqlalchemy import delete, select, update

from atelier_core.errors import LeaseLostError
from atelier_core.queue import endings, leases
from atelier_core.queue.turns import lineup, spots_of
from atelier_core.storage.tables import jobs, metadata, outbox
from tests.support.installation import on_both_databases
from tests.support.jobs import submit

QUICK = hypothesis_settings(
    max_examples=8, stateful_step_count=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)


class Model:
    def __init__(self):
        self.owners, self.states, self.crashes, self.turns = {}, {}, {}, {}

    def having(self, state):
        return [job for job in self.states if self.states[job] == state]

    def order(self, skipping=()):
        """Serve whoever was served least recently, one job at a time."""
        turns, left = dict(self.turns), [job for job in self.having("waiting") if self.owners[job] not in skipping]
        while left:
            job = min(left, key=lambda job: (turns.get(self.owners[job][0], 0), turns.get(self.owners[job], 0), job))
            left.remove(job)
            self.serve(job, turns)
            yield job

    def serve(self, job, turns):
        turns[self.owners[job]] = turns[self.owners[job][0]] = max(turns.values(), default=0) + 1


@on_both_databases
def test_the_queue_behaves_like_its_model(storage, easel):
    write, read = storage.database.write, storage.database.read

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            write(lambda db: [db.execute(delete(table)) for table in reversed(metadata.sorted_tables)])
            self.model, self.leases, self.holder = Model(), [], {}

        @rule(community=st.sampled_from("xy"), member=st.sampled_from("ABC"), count=st.integers(1, 3))
        def submit(self, community, member, count):
            for _ in range(count):
                job = submit(storage, member, community=community).id
                self.model.owners[job], self.model.states[job] = (f"test:{community}", member), "waiting"

        @rule()
        def claim(self):
            busy = [self.model.owners[job] for job in self.model.having("running")]
            expected, lease = next(self.model.order(busy), None), easel.claim()
            assert (lease and lease.job.id) == expected
            if lease:
                self.model.serve(expected, self.model.turns)
                self.model.states[expected], self.holder[expected] = "running", lease
                self.leases.append(lease)

        @precondition(lambda self: self.leases)
        @rule(pick=st.integers(0, 3), state=st.sampled_from(["done", "failed", "waiting"]))
        def use_a_lease_that_may_be_stale(self, pick, state):
            lease = self.leases[-1 - pick % len(self.leases)]
            holds = self.model.states[lease.job.id] == "running" and self.holder[lease.job.id] is lease
            act = {"done": easel.finish, "failed": easel.fail, "waiting": lambda lease: write(leases.hand_back, lease)}
            try:
                act[state](lease)
            except LeaseLostError:
                assert not holds
            else:
                assert holds
                self.model.states[lease.job.id] = state

        @rule()
        def crash_every_worker(self):
            write(lambda db: db.execute(update(jobs).where(jobs.c.state == "running").values(lease_until=0)))
            for job in self.model.having("running"):
                self.model.crashes[job] = self.model.crashes.get(job, 0) + 1
                self.model.states[job] = "failed" if self.model.crashes[job] == leases.MAX_CRASHES else "waiting"
            self.claim()

        @precondition(lambda self: self.model.states)
        @rule(pick=st.integers(0, 100))
        def cancel(self, pick):
            job = list(self.model.states)[pick % len(self.model.states)]
            in_time = self.model.states[job] in ("waiting", "running")
            assert write(endings.cancel, job) == in_time
            if in_time:
                self.model.states[job] = "cancelled"

        @invariant()
        def states_places_and_outcomes_agree(self):
            read(self.compare)

        def compare(self, db):
            assert dict(db.execute(select(jobs.c.id, jobs.c.state)).all()) == self.model.states
            places = {spot.job_id: spot.place for spot in lineup(db) if spot.place}
            assert places == dict(zip(self.model.order(), itertools.count(1)))
            for owner in {self.model.owners[job] for job in places}:
                own = {spot.job_id: spot.place for spot in spots_of(db, *owner) if spot.place}
                assert own == {job: place for job, place in places.items() if self.model.owners[job] == owner}
            results = db.scalars(select(outbox.c.job_id).where(outbox.c.step == "result")).all()
            assert sorted(results) == sorted(self.model.having("done") + self.model.having("failed"))

    run_state_machine_as_test(Machine, settings=QUICK)
