"""Enormous input, sent to a real bot and worker while three other members ask too.

    python -m benchmarks.bad_input

It runs on Linux. The bot may allocate 1 GB in all, and the worker 1 GB more than its libraries take.
The platforms are local stand-ins, and the engine is one that only decodes its pictures.
"""

import asyncio
import tempfile
from pathlib import Path

from tests.chaos.bad_input import endure, enormous_inputs, png_bomb
from tests.chaos.machine import Machine

if __name__ == "__main__":
    inputs = enormous_inputs() | {"a 119-megapixel PNG, just allowed": {"photo": png_bomb(10_900, in_colour=True)}}
    with tempfile.TemporaryDirectory() as folder:
        replies = asyncio.run(endure(Machine(Path(folder)), inputs))
    for (platform, name), (own, *others) in replies.items():
        fate = f"{own.outcome} after {own.end_seconds:.2f} s" if own.outcome else "refused"
        served, slowest = sum(each.outcome == "done" for each in others), max(each.answer_seconds for each in others)
        print(f"{platform}, {name}: answered in {own.answer_seconds:.2f} s, {fate}")
        print(f"    {served} of {len(others)} others got their results, and all had a place within {slowest:.2f} s")
