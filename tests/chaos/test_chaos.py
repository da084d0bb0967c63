"""Short storms. benchmarks/chaos.py runs the long ones."""

import asyncio
import sys

import pytest

if sys.platform != "linux":
    pytest.skip("it freezes and limits processes in Linux's ways", allow_module_level=True)

from tests.chaos.machine import Machine
from tests.chaos.storm import Storm

pytestmark = pytest.mark.chaos


async def weather(folder, *servers):
    folder.mkdir()
    storm = Storm(Machine(folder, *servers), seed=1)
    verdict = await storm.run(job_count=40, fault_count=len(storm.faults.by_name), seconds=120)
    assert verdict.broken_promises == [], folder
    assert verdict.accepted >= 40
    assert verdict.faults.keys() == storm.faults.by_name.keys()


async def test_every_accepted_job_ends_once_and_reaches_its_channel_on_both_backends(tmp_path, own_postgres, s3):
    """A storm is mostly waiting, so the two blow at once."""
    await asyncio.gather(weather(tmp_path / "sqlite"), weather(tmp_path / "postgresql", own_postgres, s3))
