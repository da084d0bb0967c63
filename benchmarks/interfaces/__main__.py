"""Times every feature through every interface, with the real worker and models, and prints Markdown tables.

    python -m benchmarks.interfaces [discord] [slack] [studio] [cli] [api] > tables.md

It needs Linux, for peak memory. docs/benchmarks.md gives the method.
"""

import os
import sys
import tempfile
import traceback
from argparse import ArgumentParser
from contextlib import chdir
from functools import partial

from benchmarks.interfaces import chat, local, tables
from tests.support.installation import MACHINE_SETTINGS

INTERFACES = {
    **{platform: partial(chat.measure, platform) for platform in chat.DRIVERS},
    "cli": local.measure_command_line,
    "api": local.measure_api,
}


def main():
    parser = ArgumentParser(description="Time every feature through every interface.")
    parser.add_argument("interfaces", nargs="*", help=f"of {', '.join(INTERFACES)}; by default all")
    wanted = parser.parse_args().interfaces or INTERFACES
    if unknown := set(wanted) - set(INTERFACES):
        parser.error(f"there is no interface called {unknown.pop()}")

    timings, failed = [], []

    def record(timing):
        timings.append(timing)
        print(timing.interface, timing.request, tables.cell(timing), sep=": ", file=sys.stderr)

    for name in wanted:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            use_only(folder)
            try:
                INTERFACES[name](record)
            except Exception:  # the other interfaces' minutes need not be lost
                traceback.print_exc()
                failed.append(name)
    print(tables.report(timings))
    if failed:
        sys.exit(f"The tables are incomplete for {', '.join(failed)}.")


def use_only(folder):
    """Keep the settings that describe the machine, and none that leads to the operator's data or tokens."""
    for name in [name for name in os.environ if name.startswith("ATELIER_") and name not in MACHINE_SETTINGS]:
        del os.environ[name]
    own = {"DATA_DIR": folder, "MONITOR_PORT": "0", "STUDIO_PORT": "0", "OPEN_BROWSER": "false"}
    os.environ |= {f"ATELIER_{name}": value for name, value in own.items()}


if __name__ == "__main__":
    main()
