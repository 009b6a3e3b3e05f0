"""Measures Turnscope beside `adk web`, and prints the table of docs/performance.md."""

import argparse
import sys
import time

from . import (
    first_token,
    launch,
    live,
    machine,
    memory,
    opening,
    overview,
    runner,
    runs,
    stalls,
    storage,
    streaming,
)
from .bench import Bench
from .report import HEAD

ROWS = {
    "stream": streaming,
    "live": live,
    "open": opening,
    "overview": overview,
    "first-token": first_token,
    "runner": runner,
    "runs": runs,
    "launch": launch,
    "database": storage,
    "memory": memory,
    "stalls": stalls,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; default: all")
    parser.add_argument("--turnscope-only", action="store_true", help="leave `adk web` out")
    asked = parser.parse_args()
    if unknown := [name for name in asked.rows if name not in ROWS]:
        parser.error(f"There is no row {unknown[0]!r}. Choose from: {', '.join(ROWS)}.")

    adk_python = None if asked.turnscope_only else machine.install_adk()
    machine.leave_the_network()
    machine.compile_turnscope()
    began, missed = time.monotonic(), False
    with Bench(adk_python) as bench:
        print(HEAD)
        for name in asked.rows or ROWS:
            for line in ROWS[name].measure(bench):
                print(line, flush=True)
                missed = missed or line.met is False
        print(
            f"\n{machine.describe(bench)} The run took {(time.monotonic() - began) / 60:.0f} min."
        )
    return missed


if __name__ == "__main__":
    sys.exit(main())
