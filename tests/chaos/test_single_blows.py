"""One trouble at a time, on real processes. They are apart from the storms so that both can run at once."""

import re
import sys

import pytest

if sys.platform != "linux":
    pytest.skip("it freezes and limits processes in Linux's ways", allow_module_level=True)

from tests.chaos.bad_input import endure, enormous_inputs
from tests.chaos.machine import Machine
from tests.chaos.storm import Storm

pytestmark = pytest.mark.chaos


async def test_an_upgrade_loses_and_repeats_nothing_and_a_deadly_job_fails_alone(tmp_path):
    verdict = await Storm(Machine(tmp_path), seed=1).run(30, 1, seconds=120, kinds=["bot upgraded"])
    assert verdict.broken_promises == []
    assert verdict.faults.total() == 1
    assert verdict.outcomes["told that it kills workers"] >= 1
    assert not +verdict.repeats + verdict.not_accepted + verdict.blemishes


async def test_enormous_input_is_refused_or_handled_under_a_memory_cap_while_others_are_served(tmp_path):
    reasons = {"a 900-megapixel PNG": "120 megapixels", "a 1 MB prompt": "at most 1,000 characters|too long"}
    for (_, name), (own, *others) in (await endure(Machine(tmp_path), enormous_inputs())).items():
        assert re.search(reasons[name], own.last_words) if name in reasons else own.outcome == "done"
        assert all(reply.outcome == "done" for reply in others)
