"""What a step waits for: something that really happened in its session."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Literal

from webui.base.yaml_files import Keyword, Section
from webui.demo.script import Pattern
from webui.insights.calls import CacheResult, Calls
from webui.insights.verdicts import VerdictKind, Verdicts
from webui.insights.verdicts.verdict import ProblemKind
from webui.log import Entry, Event, Outcome, TurnEnded, TurnOutcome
from webui.log.steps import ConclusionStep
from webui.log.turns import Run, Turns

Facts = dict[str, list[str]]
"""What happened in one run, under the names of a check's fields."""


class Check(Section):
    """A step's `until`. It is met when one finished turn fits every field that is set."""

    turn: int | None = None
    """The turn's number, at the least."""
    outcome: Annotated[TurnOutcome, Keyword] | None = None
    verdict: Annotated[VerdictKind, Keyword] | None = None
    problem: ProblemKind | None = None
    observation: Annotated[Outcome, Keyword] | None = None
    note: Literal["retry", "parameter_adapted", "notice"] | None = None
    conclusion: Literal["approved", "converged", "limit"] | None = None
    cache: Annotated[CacheResult, Keyword] | None = None
    answer: Pattern | None = None
    error: Pattern | None = None
    summary: Pattern | None = None

    def is_met(self, runs: Mapping[Run, Facts]) -> bool:
        ended = (run for run in runs if run.ended and run.number >= (self.turn or 0))
        return any(self._fits(runs[run]) for run in ended)

    def _fits(self, facts: Facts) -> bool:
        for name, wanted in self:
            seen = facts.get(name, ())
            if isinstance(wanted, str) and wanted not in seen:
                return False
            if isinstance(wanted, re.Pattern) and not any(map(wanted.search, seen)):
                return False
        return True


def facts_by_run(log: Iterable[Entry]) -> dict[Run, Facts]:
    """A summary counts towards the run before it."""
    found: dict[Run, Facts] = defaultdict(dict)
    turns, verdicts, calls = Turns(), Verdicts(), Calls()
    for entry in log:
        turns.add(entry)
        facts = list(_facts(entry))
        if verdict := verdicts.add(entry):
            facts += [("verdict", verdict.kind), ("answer", verdict.answer)]
            facts += [("problem", problem.kind) for problem in verdict.problems]
        calls.add(entry)
        if (call := calls.by_seq.get(entry.seq)) and call.agent:
            facts.append(("cache", call.result))
        for name, value in facts if turns else ():
            found[turns.runs[-1]].setdefault(name, []).append(value)
    return found


def _facts(entry: Entry) -> Iterator[tuple[str, str]]:
    if isinstance(entry, TurnEnded):
        yield "outcome", entry.outcome
    if not isinstance(entry, Event):
        yield "note", entry.kind
        return
    details = entry.turnscope
    for observation in details.observations or ():
        if observation.outcome:
            yield "observation", observation.outcome
    if details.failure:
        yield "error", f"{details.failure.error_type}: {details.failure.message}"
    if isinstance(details.step, ConclusionStep):
        yield "conclusion", details.step.because
    if entry.actions.compaction:
        yield "summary", entry.actions.compaction.compacted_content.text
