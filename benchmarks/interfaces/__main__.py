"""Times every feature through every interface, with the real worker and models, and prints Markdown tables.

    python -m benchmarks.interfaces [discord] [slack] [studio] [cli] [api] > tables.md

It needs Linux, for peak memory. docs/benchmarks.md gives the method.
"""

import os
import sys
import tempfile
from argparse import ArgumentParser
from contextlib import chdir

from benchmarks.interfaces import chat, local, tables
from tests.support.installation import MACHINE_SETTINGS

INTERFACES = [*chat.DRIVERS, "cli", "api"]


def main():
    parser = ArgumentParser(description="Time every feature through every interface.")
    parser.add_argument("interfaces", nargs="*", help=f"of {', '.join(INTERFACES)}; by default all")
    wanted = parser.parse_args().interfaces or INTERFACES
    if unknown := set(wanted) - set(INTERFACES):
        parser.error(f"there is no interface called {unknown.pop()}")

    timings = []

    def record(timing):
        timings.append(timing)
        print(timing.interface, timing.request, tables.cell(timing), sep=": ", file=sys.stderr)

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        use_only(folder)
        try:
            if platforms := [name for name in chat.DRIVERS if name in wanted]:
                chat.measure(platforms, record)
            if "cli" in wanted:
                local.measure_command_line(record)
            if "api" in wanted:
                local.measure_api(record)
        finally:
            print(tables.report(timings))


def use_only(folder):
    """Keep the settings that describe the machine, and none that leads to the operator's data or tokens."""
    for name in [name for name in os.environ if name.startswith("ATELIER_") and name not in MACHINE_SETTINGS]:
        del os.environ[name]
    own = {"DATA_DIR": folder, "MONITOR_PORT": "0", "STUDIO_PORT": "0", "OPEN_BROWSER": "false"}
    os.environ |= {f"ATELIER_{name}": value for name, value in own.items()}


if __name__ == "__main__":
    main()
