from atelier_bot.wording.buttons import Action, button
from atelier_core.commands.catalogue import COMMANDS
from atelier_core.commands.remix import Remix
from benchmarks.interfaces import script, tables
from benchmarks.interfaces.local import IMPORT_TORCH
from benchmarks.interfaces.timing import Timing


def test_every_command_and_button_is_timed():
    timed = {step.action for step in script.CHAT + script.DURING_PRINT + script.CLOSING}
    assert timed == {command.name for command in COMMANDS} | {button(each).label for each in (*Remix, *Action)}


def test_the_summary_names_the_longest_wait_of_each_kind():
    small, large, queued = script.MAPPED.label, script.LARGE_PHOTO.label, script.BEHIND_PRINT.label
    report = tables.report(
        [
            Timing("discord", small, 0.1, 0.6, 2.3, 2.0, 10**9),
            Timing("slack", small, 0.1, 0.9, 2.8, 2.0, 2 * 10**9),
            Timing("slack", large, 0.1, 1.2, 9.0, 7.0, 10**9),
            Timing("slack", queued, 0.1, 0.5, 6.0, 1.0, 10**9),
            Timing("cli", IMPORT_TORCH, 1.5, None, 2.0, None, 10**8),
            Timing("cli", small, 2.75, None, 5.0, 2.0, 10**9),
        ]
    )
    assert f"| 1 s | 0.80 s | Slack: {small} |" in report
    assert f"| 3 s | 2.0 s | Slack: {large} |" in report
    assert "| 15 s | 5.0 s |" in report
    assert "| 2 s | 1.2 s |" in report
    assert f"| {small} | 0.10 / 0.60 / 2.3 (+0.3) | 0.10 / 0.90 / 2.8 (+0.8) | 2.0 GB |" in report
