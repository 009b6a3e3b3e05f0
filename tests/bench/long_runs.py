"""What `turnscope watch` costs on long and wide runs: CPU time and peak memory."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.support.provider import Provider, call
from tests.support.server import COMMAND, environment
from webui.insights.flags import with_flags
from webui.insights.verdicts import Verdicts
from webui.sources.imports.session_file import parse_session

_PROGRAM = (sys.executable, Path(__file__).with_name("long_program.py"))
_VERDICT_SECONDS = 1.6


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    sent: int
    """The bytes of all the program's requests."""

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench.long_runs", description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="a fraction, for a quick check")
    scale = parser.parse_args().scale
    with Provider() as model:
        model.respond = lambda body: _respond(model, body)
        print("| Work | Small | Large | Target | Met |\n|---|---|---|---|---|")
        missed = False
        for work, small, large, target, met in _rows(model.url, scale):
            print(f"| {work} | {small} | {large} | {target} | {'yes' if met else '**no**'} |")
            missed |= not met
    return missed


def _rows(url, scale):
    def grows_with_the_wire(work, small, large):
        grown = large.sent / small.sent
        met = large.seconds <= small.seconds * grown and large.megabytes <= small.megabytes * grown
        return work, small, large, f"grows ≤ {grown:.0f}×, as the bytes sent do", met

    few, many = round(100 * scale), round(1000 * scale)
    small, large = _record_replay_export(url, few), _record_replay_export(url, many)
    yield grows_with_the_wire(f"Record one turn of {few:,}; {many:,} steps", small[0], large[0])
    for at, work in enumerate(["Replay it", "Export it as HTML"], 1):
        pairs = [(costs[at], costs[0]) for costs in (small, large)]
        met = all(a.seconds <= 2 * b.seconds and a.megabytes <= 2 * b.megabytes for a, b in pairs)
        yield work, small[at], large[at], "≤ twice the recording", met
    shown = (f"{costs[3]:.1f} s" for costs in (small, large))
    met = large[3] <= _VERDICT_SECONDS
    yield "Work out its verdict anew", *shown, f"≤ {_VERDICT_SECONDS} s, a fifth of 0.2.0's", met
    side_by_side = (_record(url, 4, steps) for steps in (few // 4, many // 4))
    yield grows_with_the_wire("As many steps, by four agents side by side", *side_by_side)
    batches = (_record(url, count, 1) for count in (few, many))
    yield grows_with_the_wire("As many cases with one tool call each", *batches)


def _respond(model, body):
    model.requests.clear(), model.received.clear()
    messages = body["messages"]
    steps = int(re.search(r"read (\d+)", messages[0]["content"])[1])
    return call("read", file=len(messages)) if len(messages) < 2 * steps else "One limit is 231."


def _record(url, agents, steps):
    with tempfile.TemporaryDirectory() as folder:
        return _measure(folder, "watch", "--no-page", "--", *_PROGRAM, url, agents, steps)


def _record_replay_export(url, steps):
    with tempfile.TemporaryDirectory() as folder:
        program = ("--", *_PROGRAM, url, 1, steps)
        recorded = _measure(folder, "watch", "--no-page", *program)
        session = re.search(r"Session: (\S+)", Path(folder, "errors").read_text())[1]
        _measure(folder, "export", ".", session, "-o", "run.json")
        exported = _measure(folder, "export", ".", session, "-o", "run.html")
        replayed = _measure(folder, "watch", "--no-page", "--replay", "run.json", *program)
        return recorded, replayed, exported, _verdict_seconds(Path(folder, "run.json"))


def _verdict_seconds(path):
    log, began = parse_session(path.read_bytes()).log, time.process_time()
    assert Verdicts(list(map(with_flags, log)))
    return time.process_time() - began


def _measure(folder, *arguments):
    """The cost of the command, without the CPU time of the program that it watches."""
    command, errors = [*COMMAND, *map(str, arguments)], Path(folder, "errors")
    with errors.open("w") as stderr:
        options = {"cwd": folder, "env": environment(), "stdout": subprocess.PIPE, "stderr": stderr}
        with subprocess.Popen(command, **options) as process:
            program = json.loads(process.stdout.read() or '{"sent": 0, "seconds": 0}')
            _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, errors.read_text()
    seconds = usage.ru_utime + usage.ru_stime - program["seconds"]
    return Cost(seconds, usage.ru_maxrss / 1024, program["sent"])


if __name__ == "__main__":
    sys.exit(main())
