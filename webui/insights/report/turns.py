"""Reads a log into the turns of a report, each with its calls, its verdict and its problems."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from webui.log import Entry, Observation
from webui.log.content import FunctionCall
from webui.log.pending import QUESTIONS
from webui.log.storage import SessionInfo
from webui.log.turns import Turn, Turns

from ..calls import Calls
from ..steps import Steps
from ..verdicts import Verdict, Verdicts
from .problems import (
    ReportedProblem,
    problems_of_verdict,
    problems_without_answer,
    recorded_problems,
)


@dataclass(frozen=True, slots=True)
class ReportedCall:
    seq: int
    """The row of its result, or of the call itself if it has none."""
    agent: str
    call: FunctionCall
    result: Observation | None

    def to_json(self) -> dict[str, Any]:
        result = self.result
        return {
            "row": self.seq,
            "agent": self.agent,
            "tool": result.tool if result else self.call.name,
            "arguments": result.args if result else self.call.args,
            "outcome": result and result.outcome,
            "is_guess": bool(result and result.is_guess),
            "seconds": result and result.duration,
            "result": result and result.text,
        }


@dataclass(frozen=True)
class TurnReport:
    turn: Turn
    verdict: Verdict | None
    steps: Steps

    def step_path(self, seq: int) -> list[str]:
        """Returns the titles of the steps that lead to the row. A turn of one agent has none."""
        return [step.title for step in self.steps.by_seq[seq].path]

    @property
    def number(self) -> int:
        return self.turn.started.number

    @property
    def outcome(self) -> str:
        return self.turn.runs[-1].outcome or "running"

    @cached_property
    def calls(self) -> list[ReportedCall]:
        """The tool calls in the order in which they were made, those of sub-agents included."""
        made = [(e, call) for e in self.turn.events for call in e.get_function_calls()]
        calls = [ReportedCall(event.seq, event.author, call, None) for event, call in made]
        places: dict[str | None, list[int]] = {}
        for place, (_, call) in enumerate(made):
            places.setdefault(call.id, []).append(place)
        for run in self.turn.tool_runs():
            earlier = [at for at in places.get(run.call.id, ()) if made[at][0].seq <= run.seq]
            answered = ReportedCall(run.seq, run.event.author, run.call, run.observation)
            known = calls[earlier[-1]].result if earlier else None
            if earlier and not (known and known.outcome):
                calls[earlier[-1]] = answered  # It may replace a placeholder for an approval.
            else:
                calls.append(answered)
        return [each for each in calls if each.call.name not in QUESTIONS]

    @cached_property
    def problems(self) -> list[ReportedProblem]:
        results = {(each.seq, each.call.id): each.result for each in self.calls if each.result}
        judged = (
            problems_of_verdict(self.verdict, results)
            if self.verdict
            else problems_without_answer(results)
        )
        return [*recorded_problems(self.turn.entries), *judged]

    def to_json(self) -> dict[str, Any]:
        verdict, message = self.verdict, self.turn.message
        return {
            "number": self.number,
            "row": message.seq if message else self.turn.started.seq,
            "user": message.text if message else "",
            "answer": verdict and verdict.answer,
            "answer_row": verdict and verdict.answer_seq,
            "outcome": self.outcome,
            "verdict": verdict and verdict.kind,
            "verdict_label": verdict and verdict.label,
            "verdict_summary": verdict and verdict.summary,
            "figures_without_source": [each.text for each in verdict.missing] if verdict else [],
            "problems": [each.to_json() for each in self.problems],
            "calls": [each.to_json() | {"step": self.step_path(each.seq)} for each in self.calls],
        }


class SessionReport:
    """The turns that no rewind hides. A turn that was resumed after later ones is one turn."""

    def __init__(self, log: Sequence[Entry], info: SessionInfo | None = None) -> None:
        self.info = info
        self.models = list(Calls(log).models)
        every, verdicts, steps = Turns(log), Verdicts(log), Steps(log)
        whole: dict[str, Turn] = {}
        for part in (each for each in every if not each.rewound):
            turn = whole.setdefault(part.started.invocation_id, Turn())
            turn.runs += part.runs
            turn.entries += part.entries
        self.turns = [
            TurnReport(turn, verdicts.get(turn.runs[-1].answer_seq or 0), steps)
            for turn in whole.values()
        ]
        self.rewound_turns = sum(each.rewound and not each.started.resumed for each in every)
        in_turns = {entry.seq for turn in every for entry in turn.entries}
        self.other_entries = [entry for entry in log if entry.seq not in in_turns]
        self.other_problems = recorded_problems(self.other_entries)

    def to_json(self) -> dict[str, Any]:
        info = self.info
        return {
            "id": info and info.id,
            "user_id": info and info.user_id,
            "title": info and info.name,
            "models": self.models,
            "turns": [each.to_json() for each in self.turns],
            "rewound_turns": self.rewound_turns,
            "problems_outside_turns": [each.to_json() for each in self.other_problems],
        }
