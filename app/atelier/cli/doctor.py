"""atelier doctor: what is set up, what is wrong, and the remedy for each."""

from argparse import Namespace

from atelier.cli.flags import AddCommand


def register(add_command: AddCommand) -> None:
    add_command("doctor", "Check tokens, permissions, models, device and database").set_defaults(run=doctor)


def doctor(_: Namespace) -> int:
    from atelier.checks import findings
    from atelier_core.settings import BotSettings

    problems = 0
    for finding in findings(BotSettings.load()):
        print(f"{'FIX' if finding.remedy else 'ok ':3}  {finding.subject}: {finding.detail}", flush=True)
        if finding.remedy:
            print(f"     {finding.remedy}")
            problems += 1
    return 1 if problems else 0
