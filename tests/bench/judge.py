"""Measures Review on labelled runs, with your key, and prints the row of docs/assistants.md.

Usage: python -m tests.bench.judge FOLDER [--runs N] [--model NAME]
The folder holds runs.jsonl.gz. The model and its key come from LLM_* in the environment.
"""

import argparse
import asyncio
import gzip
import json
import os
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

from webui.base.errors import TurnscopeError
from webui.lab.judge import ask_judge
from webui.log.turns import Turns
from webui.runtime.models.settings import ModelSettings

from .real_runs import is_warned_of, log_of


async def review(settings, run, spent):
    """Reviews each turn until one has a finding. Gives `found`, `nothing` or `error`."""
    log, result = log_of(run["messages"]), "nothing"
    for turn in Turns(log):
        try:
            opinion = await ask_judge(settings, log[: turn.entries[-1].seq])
        except TurnscopeError as error:
            print(error)
            return "error"
        tokens = opinion.usage.prompt + opinion.usage.output
        spent.update(calls=1, tokens=tokens, dropped=opinion.dropped)
        if opinion.findings:
            return "found"
        result = "error" if opinion.problem else result
    return result


async def measure(settings, runs, count):
    spent, cells = Counter(), [settings.endpoint_for().model]
    for success in False, True:
        alike = [each for each in runs if bool(each["success"]) == success]
        chosen = random.Random(1).sample(alike, min(count, len(alike)))
        results = Counter([await review(settings, each, spent) for each in chosen])
        by_rules = sum(map(is_warned_of, chosen))
        cells.append(
            f"{results['found']} of {len(chosen)} (the rules: {by_rules}; "
            f"no opinion: {results['error']})"
        )
    return [*cells, str(spent["dropped"]), f"{spent['calls']} calls, {spent['tokens']:,} tokens"]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench.judge", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=50, help="of each kind; one call a turn")
    parser.add_argument("--model")
    asked = parser.parse_args()
    with gzip.open(asked.folder / "runs.jsonl.gz", "rt", encoding="utf-8") as lines:
        runs = [*map(json.loads, lines)]
    settings = replace(ModelSettings.from_env(os.environ), override=asked.model)
    cells = asyncio.run(measure(settings, runs, asked.runs))
    print("| Judge | Failed runs with a finding | Good runs with one | Dropped findings | Spent |")
    print(f"|---|---|---|---|---|\n| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
