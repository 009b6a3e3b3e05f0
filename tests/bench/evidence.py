"""Measures flags and verdicts on other people's data, and prints the table of docs/verdicts.md.

Usage: python -m tests.bench.evidence FOLDER
The folder holds runs.jsonl.gz, tool-results.jsonl, conversations*.jsonl.gz and evidence.jsonl.
"""

import argparse
import gzip
import json
import random
import re
import time
from pathlib import Path

from webui.insights.evidence import unsupported_figures
from webui.insights.verdicts import last_verdict

from . import flags, real_runs

AMOUNT = re.compile(r"(?<=\$)\d+(?:,\d{3})*(?:\.\d+)?")
PLANTS = 5
"""How many times each answer gets a false amount, one at a time."""


def read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        return [json.loads(line) for line in file if line.strip()]


def verdict_of(messages, answer):
    """The verdict of an answer that follows these chat-completions messages."""
    return last_verdict(real_runs.log_of([*messages, {"role": "assistant", "content": answer}]))


def answers_with_amounts(conversations):
    for conversation in conversations:
        messages = conversation["messages"]
        for index, message in enumerate(messages):
            is_answer = message["role"] == "assistant" and not message.get("tool_calls")
            if is_answer and AMOUNT.search(message["content"]):
                yield messages, index


def plant(messages, answer, chance):
    """The answer with one amount changed, by up to half, to a number that is nowhere else."""
    taken = set(re.findall(r"\d+", re.sub(r"(?<=\d),(?=\d{3})", "", json.dumps(messages))))
    amount = chance.choice(list(AMOUNT.finditer(answer)))
    value = int(float(amount[0].replace(",", "")))
    reach = max(value // 2, 40)
    free = [n for n in range(max(value - reach, 1), value + reach) if str(n) not in taken]
    false = str(chance.choice(free))
    return answer[: amount.start()] + false + answer[amount.end() :], amount.start()


def conversation_rows(conversations):
    kinds, caught, chance = [], [], random.Random(0)
    for messages, index in answers_with_amounts(conversations):
        before, answer = messages[:index], messages[index]["content"]
        kinds.append(verdict_of(before, answer).kind)
        for _ in range(PLANTS):
            planted, start = plant(messages, answer, chance)
            caught.append(any(each.start == start for each in verdict_of(before, planted).missing))
    yield row("Answers with an amount that go unchecked", [k == "none" for k in kinds], most=0.05)
    yield row("Such answers accused", [k in ("partial", "unverified") for k in kinds], most=0.08)
    yield row("Planted amounts caught", caught, least=0.90)


def run_rows(records):
    warned = [(each, real_runs.is_warned_of(each)) for each in records]
    for part, is_held_out in (("tuned on", False), ("held out", True)):
        own = [(run, hit) for run, hit in warned if real_runs.is_held_out(run) == is_held_out]
        failed = [hit for run, hit in own if not run["success"]]
        successful = [hit for run, hit in own if run["success"]]
        most = sum(failed) / len(failed) / 2.5
        yield row(f"Failed runs warned of, {part}", failed, least=0.30)
        yield row(f"Successful runs warned of, {part}", successful, most=most)
        noticed = [each for run, _ in own for each in real_runs.noticed(run)]
        yield row(f"Their failed results noticed, {part}", noticed, least=0.90)


def text_rows(records):
    def flagged(*, faulty):
        chosen = (each for each in records if each["hallucinated"] == faulty)
        return [bool(unsupported_figures(each["answer"], each["sources"])) for each in chosen]

    yield row("Quintd texts: faulty caught", flagged(faulty=True), least=0.28)
    yield row("Quintd texts: clean flagged", flagged(faulty=False), most=0.05)


def row(title, hits, least=0, most=1):
    return title, sum(hits), len(hits), least <= sum(hits) / len(hits) <= most


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder, started = parser.parse_args().folder, time.process_time()
    table = [
        *run_rows(read(folder / "runs.jsonl.gz")),
        *flags.rows(folder / "tool-results.jsonl"),
        *conversation_rows(
            [each for path in sorted(folder.glob("conversations*.gz")) for each in read(path)]
        ),
        *text_rows(read(folder / "evidence.jsonl")),
    ]
    print("| On real data | Measured | Target |\n|---|---|---|")
    for title, count, total, is_met in table:
        target = "met" if is_met else "MISSED"
        print(f"| {title} | {count / total:.1%} ({count} of {total}) | {target} |")
    print(f"\n{time.process_time() - started:.0f} s of CPU")
    return 0 if all(is_met for *_, is_met in table) else 1


if __name__ == "__main__":
    raise SystemExit(main())
