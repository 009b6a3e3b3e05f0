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
from statistics import mean

from webui.insights.evidence import unsupported_figures
from webui.insights.verdicts import last_verdict

from . import flags, real_runs

AMOUNT = re.compile(r"(?<=\$)\d+(?:,\d{3})*(?:\.\d+)?")
NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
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
    verdicts, caught, chance = [], [], random.Random(0)
    for messages, index in answers_with_amounts(conversations):
        before, answer = messages[:index], messages[index]["content"]
        verdicts.append(verdict_of(before, answer))
        for _ in range(PLANTS):
            planted, start = plant(messages, answer, chance)
            caught.append(any(each.start == start for each in verdict_of(before, planted).missing))
    unchecked = [each.kind == "none" for each in verdicts]
    doubted = [bool(each.missing) for each in verdicts]
    accused = [each.kind in ("partial", "unverified") for each in verdicts]
    yield row("Answers with an amount that go unchecked", unchecked, most=0.05)
    yield row("Such answers with an untraced or different figure", doubted, most=0.08)
    yield row("Such answers that are `partial` or `unverified`", accused, most=0.08)
    yield row("Planted amounts caught", caught, least=0.90)


def run_rows(runs):
    warned = [(each["success"], real_runs.is_warned_of(each)) for each in runs]
    failed = [hit for success, hit in warned if not success]
    successful = [hit for success, hit in warned if success]
    noticed = [each for run in runs for each in real_runs.noticed(run)]
    yield row("Failed runs warned of", failed, least=0.30)
    yield row("Successful runs warned of", successful, most=lambda failed: failed / 2.5)
    yield row("Failed results in those runs that get a flag", noticed, least=0.90)


def has_new_number(answer, sources):
    """Plain number matching: a number of the answer is in no source, even when rounded."""
    known = {float(each.replace(",", "")) for each in NUMBER.findall(" ".join(sources))}
    return not all(
        any(round(each, len(number.partition(".")[2])) == float(number) for each in known)
        for number in (written.replace(",", "") for written in NUMBER.findall(answer))
    )


def text_rows(records):
    for title, faulty in (("faulty", True), ("clean", False)):
        texts = [(e["answer"], e["sources"]) for e in records if e["hallucinated"] == faulty]
        plain = [has_new_number(*each) for each in texts]
        ours = [bool(unsupported_figures(*each)) for each in texts]
        yield row(f"Quintd: {title} texts that plain number matching flags", plain)
        limit = {"least" if faulty else "most": lambda plain: plain}
        yield row(f"Quintd: {title} texts that we flag", ours, **limit)


def row(title, hits, least=0, most=1):
    """A limit may be a function of the figure in the row before."""
    return title, hits, least, most


def split(records, is_held_out):
    return [[each for each in records if is_held_out(each) == part] for part in (False, True)]


def cell(count, total):
    return f"{count / total:.1%} ({count} of {total})"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder, started = parser.parse_args().folder, time.process_time()
    texts = read(folder / "evidence.jsonl")
    parts = [
        (run_rows, split(read(folder / "runs.jsonl.gz"), real_runs.is_held_out)),
        (conversation_rows, [read(folder / f"conversations{e}.jsonl.gz") for e in ("", "-odd")]),
        (text_rows, split(texts, lambda each: texts.index(each) % 3 == 2)),
    ]
    table, previous = [], 0
    for rows, sets in parts:
        for (title, tuned, *limits), (_, held_out, *_) in zip(*map(rows, sets), strict=True):
            least, most = (each(previous) if callable(each) else each for each in limits)
            previous = mean(tuned + held_out)
            cells = [cell(sum(each), len(each)) for each in (tuned, held_out, tuned + held_out)]
            table.append((title, cells, least <= previous <= most))
    for title, count, total, is_met in flags.rows(folder / "tool-results.jsonl"):
        table.append((title, ["", "", cell(count, total)], is_met))
    print("| On real data | Tuned on | Held out | All | Target, on all |\n|---|---|---|---|---|")
    for title, cells, is_met in table:
        print(f"| {title} | {' | '.join(cells)} | {'met' if is_met else 'MISSED'} |")
    print(f"\n{time.process_time() - started:.0f} s of CPU")
    return 0 if all(is_met for *_, is_met in table) else 1


if __name__ == "__main__":
    raise SystemExit(main())
