"""What a step waits for: something that really happened in its session."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Literal

from webui.base.yaml_files import Keyword, Section
from webui.demo.script import Pattern
from webui.insights.calls import CacheResult, Calls
from webui.insights.verdicts import VerdictKind, Verdicts
from webui.log import Entry, Event, Outcome, TurnEnded, TurnOutcome, TurnStarted
from webui.log.steps import ConclusionStep


class Check(Section):
    """A step's `until`. It is met when one finished turn fits every field that is set."""

    turn: int | None = None
    """The turn's number, at the least."""
    outcome: Annotated[TurnOutcome, Keyword] | None = None
    verdict: Annotated[VerdictKind, Keyword] | None = None
    observation: Annotated[Outcome, Keyword] | None = None
    note: Literal["retry", "parameter_adapted", "notice"] | None = None
    conclusion: Literal["approved", "converged", "limit"] | None = None
    cache: Annotated[CacheResult, Keyword] | None = None
    answer: Pattern | None = None
    error: Pattern | None = None
    summary: Pattern | None = None

    def is_met(self, turns: Iterable["TurnFacts"]) -> bool:
        return any(self._fits(turn) for turn in turns)

    def _fits(self, turn: "TurnFacts") -> bool:
        if "outcome" not in turn.seen or turn.number < (self.turn or 0):
            return False
        for name, wanted in self:
            seen = turn.seen.get(name, ())
            if isinstance(wanted, str) and wanted not in seen:
                return False
            if isinstance(wanted, re.Pattern) and not any(map(wanted.search, seen)):
                return False
        return True


@dataclass(slots=True)
class TurnFacts:
    number: int
    seen: dict[str, list[str]] = field(default_factory=dict)
    """What happened, under the names of a check's fields."""


def turn_facts(log: Iterable[Entry]) -> list[TurnFacts]:
    """One for each turn and each resumption. A summary belongs to the turn before it."""
    turns: list[TurnFacts] = []
    verdicts, calls = Verdicts(), Calls()
    for entry in log:
        if isinstance(entry, TurnStarted):
            turns.append(TurnFacts(entry.number))
        facts = list(_facts(entry))
        if verdict := verdicts.add(entry):
            facts += [("verdict", verdict.kind), ("answer", verdict.answer)]
        calls.add(entry)
        if (call := calls.by_seq.get(entry.seq)) and call.agent:
            facts.append(("cache", call.result))
        for name, value in facts if turns else ():
            turns[-1].seen.setdefault(name, []).append(value)
    return turns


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
