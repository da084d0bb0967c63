"""Short storms. benchmarks/chaos.py runs the long ones."""

import sys

import pytest

if sys.platform != "linux":
    pytest.skip("it freezes and limits processes in Linux's ways", allow_module_level=True)

from tests.chaos.machine import Machine
from tests.chaos.storm import Storm

pytestmark = pytest.mark.chaos


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
async def test_every_accepted_job_ends_once_and_reaches_its_channel(tmp_path, request, database):
    machine = Machine(tmp_path, request.getfixturevalue("own_postgres") if database == "postgresql" else None)
    storm = Storm(machine, seed=1)
    verdict = await storm.run(job_count=40, fault_count=len(storm.faults.by_name), seconds=120)
    assert verdict.broken_promises == []
    assert verdict.accepted >= 40
    assert verdict.faults.keys() == storm.faults.by_name.keys()


async def test_an_upgrade_loses_and_repeats_nothing_and_a_deadly_job_fails_alone(tmp_path):
    verdict = await Storm(Machine(tmp_path), seed=1).run(30, 1, seconds=120, kinds=["bot upgraded"])
    assert verdict.broken_promises == []
    assert verdict.faults.total() == 1
    assert verdict.outcomes["told that it kills workers"] >= 1
    assert not +verdict.repeats + verdict.not_accepted + verdict.blemishes
