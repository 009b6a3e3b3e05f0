"""Holds a turn against what its test expects."""

from collections.abc import Iterator
from typing import Any

from webui.hosting.running_turn import TurnResult
from webui.insights.requests import as_line
from webui.insights.verdicts import Verdict
from webui.log.content import FunctionCall
from webui.log.pending import REQUEST_CONFIRMATION, REQUEST_INPUT
from webui.log.turns import Turn

from .case import Expectation, ExpectedCall
from .results import Difference


def check_turn(
    number: int, expect: Expectation, turn: Turn, result: TurnResult, verdict: Verdict | None
) -> Iterator[Difference]:
    if result.outcome != expect.outcome:
        yield Difference(number, "outcome", expect.outcome, result.outcome, str(result.error or ""))
    made = calls_in(turn)
    if expect.calls is not None and not _calls_match(expect.calls, made, expect.any_order):
        expected = [FunctionCall(name=each.tool, args=each.args) for each in expect.calls]
        yield Difference(number, "calls", describe_calls(expected), describe_calls(made))
    if verdict is None and result.outcome != expect.outcome:
        return  # That there is no answer has been said.
    answer = verdict.answer if verdict else ""
    for text in expect.answer_contains:
        if _folded(text) not in _folded(answer):
            yield Difference(number, "answer", as_line(text), detail=answer)
    if expect.verdict and not (verdict and verdict.is_one_of(expect.verdict)):
        kind = verdict.kind if verdict else "-"
        yield Difference(number, "verdict", " / ".join(expect.verdict), kind, answer)


def calls_in(turn: Turn) -> list[FunctionCall]:
    """The calls that models made, and not the runtime's questions to the user."""
    calls = (call for event in turn.events for call in event.get_function_calls())
    return [call for call in calls if call.name not in (REQUEST_CONFIRMATION, REQUEST_INPUT)]


def describe_calls(calls: list[FunctionCall]) -> str:
    def arguments(args: dict[str, Any]) -> str:
        return ", ".join(f"{name}={as_line(value)}" for name, value in args.items())

    return "[" + ", ".join(f"{call.name}({arguments(call.args)})" for call in calls) + "]"


def _calls_match(expected: list[ExpectedCall], made: list[FunctionCall], any_order: bool) -> bool:
    if len(expected) != len(made):
        return False
    if not any_order:
        return all(map(_fits, expected, made))
    taken_by: dict[int, ExpectedCall] = {}

    def place(wanted: ExpectedCall, tried: set[int]) -> bool:
        """Takes a call that fits, moving an earlier, looser expectation aside if need be."""
        for index, call in enumerate(made):
            if index not in tried and _fits(wanted, call):
                tried.add(index)
                if index not in taken_by or place(taken_by[index], tried):
                    taken_by[index] = wanted
                    return True
        return False

    return all(place(wanted, set()) for wanted in expected)


def _fits(expected: ExpectedCall, call: FunctionCall) -> bool:
    """Arguments that the test does not list may be anything."""
    return expected.tool == call.name and all(
        name in call.args and call.args[name] in (value, as_line(value))
        for name, value in expected.args.items()
    )


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
