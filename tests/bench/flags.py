"""How often the rule flags failed, empty and good tool results.

Usage: python tests/bench/flags.py PATH/tool-results.jsonl
Each line holds `outcome` and `result`. See docs/verdicts.md.
"""

import argparse
import json
from pathlib import Path

from webui.insights.flags import flag_of

TARGETS = {
    "error": ("Failed results that get a flag", 0.90, 1),
    "empty": ("Empty results that get a flag", 0.85, 1),
    "ok": ("Good results that get one", 0, 0.03),
}


def is_flagged(case):
    """Either flag counts, since some libraries report "nothing found" as an error."""
    args = {} if case["outcome"] == "ok" else {"query": "Oslo"}
    return flag_of(case["result"], args).outcome != "ok"


def rows(path):
    """For each outcome: the title, how many were flagged, of how many, and if the target is met."""
    with Path(path).open(encoding="utf-8-sig") as file:
        cases = [json.loads(line) for line in file if line.strip()]
    for outcome, (title, least, most) in TARGETS.items():
        flags = [is_flagged(each) for each in cases if each["outcome"] == outcome]
        yield title, sum(flags), len(flags), least <= sum(flags) / len(flags) <= most


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", type=Path)
    table = list(rows(parser.parse_args().path))
    for title, flagged, total, _ in table:
        print(f"| {title} | {flagged / total:.0%} ({flagged} of {total}) |")
    return 0 if all(is_met for *_, is_met in table) else 1


if __name__ == "__main__":
    raise SystemExit(main())
