"""Timings as the Markdown of docs/benchmarks.md."""

from benchmarks.interfaces import script
from benchmarks.interfaces.chat import HANDOVER
from benchmarks.interfaces.local import HELP, IMPORT_TORCH

TITLES = {"discord": "Discord", "slack": "Slack", "studio": "Studio", "cli": "Command line", "api": "Python API"}
LOCAL = ("cli", "api")
LARGE = {step.label for step in script.CHAT if step.is_large}


def report(timings):
    chat = [each for each in timings if each.interface not in LOCAL]
    jobs, local = [each for each in chat if each.result], [each for each in timings if each.interface in LOCAL]
    instant = [each for each in chat if not each.result and each.request != HANDOVER]
    sections = [
        ("The longest waits", "", _worst(jobs, chat, local)),
        ("Jobs in chat", "Seconds to the answer / first preview / result (added).", _grid(jobs, with_peak=True)),
        ("Answers in chat", "Seconds to the answer.", _grid(instant)),
        ("Without the queue", "Seconds to the first step / saved file (added), and peak memory.", _grid(local)),
    ]
    return "\n\n".join(part for title, key, table in sections if table for part in (f"### {title}", key, table) if part)


def cell(timing):
    if timing.result is None:
        return _seconds(timing.answer)
    added = "" if timing.engine is None else f" (+{timing.added:.1f})"
    if timing.interface in LOCAL:
        return f"{_seconds(timing.answer)} / {_seconds(timing.result)}{added}, {_gigabytes(timing.peak_bytes)}"
    return " / ".join(map(_seconds, (timing.answer, timing.preview, timing.result))) + added


def _grid(timings, *, with_peak=False):
    """A row for each request, and a column for each interface."""
    interfaces = list(dict.fromkeys(each.interface for each in timings))
    rows = []
    for request in dict.fromkeys(each.request for each in sorted(timings, key=_place)):
        found = {each.interface: each for each in timings if each.request == request}
        peak = [_gigabytes(max(each.peak_bytes for each in found.values()))] if with_peak else []
        rows.append([request, *(cell(found[name]) if name in found else "" for name in interfaces), *peak])
    return _table(["Request", *map(TITLES.get, interfaces), *["Worker's peak"] * with_peak], rows)


def _place(timing):
    labels = [step.label for step in (script.LOCAL if timing.interface in LOCAL else script.CHAT)]
    return labels.index(timing.request) if timing.request in labels else len(labels)


def _worst(jobs, chat, local):
    queued = [each for each in jobs if each.request == script.BEHIND_PRINT.label]
    idle = [each for each in jobs if each not in queued]
    commands = [each for each in local if each.interface == "cli"]
    torch = next((each.answer for each in commands if each.request == IMPORT_TORCH), None)
    measures = [
        ("Added to the engine's time", 1, [(each.added, each) for each in idle if each.request not in LARGE]),
        ("The same, with 12 MP pictures", 3, [(each.added, each) for each in idle if each.request in LARGE]),
        # A job that ends before any preview is counted by its result.
        ("First preview", 3, [(each.preview or each.result - each.answer, each) for each in idle]),
        (HANDOVER, None, [(each.answer, None) for each in chat if each.request == HANDOVER]),
        ("A quick edit's wait behind a 2048 px job", 15, [(each.added, each) for each in queued]),
        ("First step, beyond `import torch`", 2, [(e.answer - torch, e) for e in commands if e.answer and e.engine]),
        (HELP, 0.5, [(each.result, None) for each in commands if each.request == HELP]),
    ]
    rows = []
    for name, limit, figures in measures:
        if figures:
            seconds, where = max(figures, key=lambda figure: figure[0])
            place = f"{TITLES[where.interface]}: {where.request}" if where else ""
            rows.append([name, f"{limit} s" if limit else "", f"{_seconds(seconds)} s", place])
    return _table(["", "Goal", "Longest", "Where"], rows)


def _table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows] if rows else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _seconds(seconds):
    return "–" if seconds is None else f"{seconds:.2f}" if seconds < 0.995 else f"{seconds:.1f}"


def _gigabytes(size):
    return f"{size / 10**9:.1f} GB" if size >= 10**9 else f"{size / 10**6:.0f} MB"
