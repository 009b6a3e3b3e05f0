"""Gathers what went wrong: a verdict's problems, and the failures that the log records itself."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from webui.base.escapes import unescaped
from webui.log import CompactionFailed, Entry, Event, Failure, Notice, Observation, TurnEnded
from webui.log.notes import ProgramEnded

from ..counts import fails_turn
from ..verdicts import Excerpt, Problem, Verdict, cause_of


@dataclass(frozen=True, slots=True)
class ReportedProblem:
    kind: str
    message: str
    evidence: tuple[Excerpt, ...]
    remedy: str | None = None
    traceback: str | None = None
    tool: str | None = None

    def to_json(self) -> dict[str, object]:
        rows = [{"row": each.seq, "text": each.text} for each in self.evidence]
        words = {"message": self.message, "remedy": self.remedy, "traceback": self.traceback}
        return {"kind": self.kind, "tool": self.tool, "evidence": rows, **words}


Results = Mapping[tuple[int, str | None], Observation]
"""A turn's tool results, by row and call id."""


def problems_of_verdict(verdict: Verdict, results: Results) -> Iterator[ReportedProblem]:
    for problem in verdict.problems:
        evidence = problem.evidence
        if problem.kind == "different":
            different = (each for each in verdict.figures if each.standing == "different")
            pairs = ((each.text, "".join(t.text for t in each.working)) for each in different)
            evidence = tuple(
                Excerpt(f"{text}, against {source}" if source else text, verdict.answer_seq)
                for text, source in pairs
            )
        yield _reported(problem, evidence, results)


def problems_without_answer(results: Results) -> Iterator[ReportedProblem]:
    """With no answer there is no verdict, so every failed or empty call is listed, by tool."""
    by_tool: dict[str, list[tuple[int, Observation]]] = {}
    for (seq, _), seen in results.items():
        if seen.outcome in ("error", "empty"):
            by_tool.setdefault(seen.tool, []).append((seq, seen))
    for tool, failed in by_tool.items():
        rows = tuple(
            Excerpt(unescaped(seen.text) or "∅", seq, seen.call_id) for seq, seen in failed
        )
        remedy = Problem("failed_call", cause=cause_of(failed[-1][1])).remedy
        message = f"{tool} failed or gave nothing."
        yield ReportedProblem("failed_call", message, rows, remedy, _traceback(rows, results), tool)


def recorded_problems(entries: Iterable[Entry]) -> list[ReportedProblem]:
    """A problem that recurs is listed once, with all its rows."""
    rows: dict[ReportedProblem, list[Excerpt]] = {}
    for problem in _each_recorded(entries):
        rows.setdefault(replace(problem, evidence=()), []).extend(problem.evidence)
    return [replace(problem, evidence=tuple(found)) for problem, found in rows.items()]


def _each_recorded(entries: Iterable[Entry]) -> Iterator[ReportedProblem]:
    for entry in entries:
        match entry:
            case Event() if fails_turn(entry):
                told = Failure(error_type=str(entry.error_code), message=entry.error_message or "")
                what = "A model call" if entry.turnscope.model_call else "The agent"
                yield _failed("failure", f"{what} failed.", entry, entry.turnscope.failure or told)
            case Event() if entry.turnscope.cut in ("length", "provider"):
                by = "the token limit" if entry.turnscope.cut == "length" else "the provider"
                row = Excerpt(f"…{entry.text[-80:]}", entry.seq)
                remedy = "Raise the model's output limit, or ask for a shorter reply."
                is_limit = entry.turnscope.cut == "length"
                message = f"A reply was cut short by {by}."
                yield ReportedProblem("cut", message, (row,), remedy if is_limit else None)
            case Event(interrupted=None | False) if entry.turnscope.cut == "program":
                row = Excerpt(f"…{entry.text[-80:]}", entry.seq)
                message = "The program stopped reading a reply before its end."
                yield ReportedProblem("cut", message, (row,), None)
            case TurnEnded(outcome="interrupted"):
                message = "The turn was interrupted: its process ended before it did."
                row = Excerpt("interrupted", entry.seq)
                yield ReportedProblem("interrupted", message, (row,), "Run it again.")
            case CompactionFailed():
                yield _failed("summary_failed", "A summary failed.", entry, entry.failure)
            case Notice():
                row = Excerpt(entry.message, entry.seq)
                yield ReportedProblem("notice", "A warning was logged.", (row,))
            case ProgramEnded() if entry.status and entry.output:
                row = Excerpt(f"exit status {entry.status}", entry.seq)
                message = f"The program exited with status {entry.status}."
                yield ReportedProblem(
                    "exit", message, (row,), traceback=(entry.output or "")[-4000:] or None
                )


def _reported(problem: Problem, rows: tuple[Excerpt, ...], results: Results) -> ReportedProblem:
    trace, tool = _traceback(rows, results), problem.tool or None
    return ReportedProblem(problem.kind, problem.message, rows, problem.remedy, trace, tool)


def _traceback(rows: tuple[Excerpt, ...], results: Results) -> str | None:
    found = filter(None, (results.get((row.seq, row.call_id)) for row in reversed(rows)))
    return next((e.traceback for e in found if e.traceback and e.origin != "injected"), None)


def _failed(kind: str, message: str, entry: Entry, failure: Failure) -> ReportedProblem:
    row = Excerpt(f"{failure.error_type}: {failure.message}", entry.seq)
    return ReportedProblem(kind, message, (row,), failure.remedy, failure.traceback)
