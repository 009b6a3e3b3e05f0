"""Holds a turn against what its test expects."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from webui.base.escapes import unescaped
from webui.base.patterns import is_found
from webui.hosting.running_turn import TurnResult
from webui.insights.calls import Calls
from webui.insights.requests import as_line
from webui.insights.verdicts import Verdict
from webui.log import Entry
from webui.log.content import FunctionCall
from webui.log.pending import QUESTIONS
from webui.log.turns import Turn

from .case import Expectation, ExpectedCall
from .judging import Question, RunJudge, reasons_of
from .matching import holds
from .results import Difference


@dataclass(frozen=True, slots=True)
class PlayedTurn:
    """Everything that a check may read of a turn."""

    number: int
    turn: Turn
    result: TurnResult
    verdict: Verdict | None
    earlier: list[tuple[str, Verdict]]
    """The answers before the last, as `earlier_answers` gives them."""
    log: Sequence[Entry]
    """The whole session so far."""

    @property
    def question(self) -> Question:
        """The turn as a judge is asked about it."""
        return Question(self.number, self.log, self.verdict.answer if self.verdict else "")


async def check_turn(expect: Expectation, played: PlayedTurn, judge: RunJudge) -> list[Difference]:
    """A check that cannot be made raises a `TurnscopeError`, which makes the run an error."""

    def apply_rules() -> list[Difference]:
        return [
            *_check_last(expect, played),
            *_check_earlier(played.number, expect, played.earlier),
        ]

    differences = await asyncio.to_thread(apply_rules)
    if played.result.outcome != expect.outcome:
        return differences
    opinions = {each: await judge.opinion(played.question, each) for each in expect.criteria}
    unmet = [(each, each) for each in expect.judge if not opinions[each].is_met]
    answer, met = played.question.answer, [key for key, each in opinions.items() if each.is_met]
    if assertions := expect.promptfoo:
        for failed in await asyncio.to_thread(assertions.failed, answer, met):
            if failed.is_judged:
                unmet.append((failed.value, str(failed)))
            else:
                differences.append(Difference(played.number, "assertion", str(failed), "", answer))
    for criterion, wanted in unmet:
        opinion = opinions[criterion]
        detail = reasons_of(opinion)
        differences.append(Difference(played.number, "judge", wanted, opinion.model, detail))
    return differences


def _check_last(expect: Expectation, played: PlayedTurn) -> Iterator[Difference]:
    number, turn, result, verdict = played.number, played.turn, played.result, played.verdict
    if result.outcome != expect.outcome:
        yield Difference(number, "outcome", expect.outcome, result.outcome, result.error_text)
    yield from _check_calls(number, expect, turn)
    if verdict is None and result.outcome != expect.outcome:
        return  # That there is no answer has been said.
    yield from _check_answer(number, expect, verdict)
    if expect.max_tokens is not None:
        calls = Calls(turn.entries).answered
        used = sum((call.prompt or 0) + (call.output or 0) for call in calls)
        if used > expect.max_tokens:
            yield Difference(number, "tokens", str(expect.max_tokens), str(used))
        elif any(call.prompt is None for call in calls):
            yield Difference(number, "tokens_unreported", str(expect.max_tokens))


def earlier_answers(turn: Turn, verdicts: Mapping[int, Verdict]) -> list[tuple[str, Verdict]]:
    """Each with its message. Only a run of a watched program has any."""
    if not turn.started.conversation:
        return []
    asked = {run.invocation_id: run.opener.text for run in turn.runs if run.opener}
    return [
        (asked.get(run.invocation_id, ""), verdict)
        for run in turn.runs[:-1]
        if run.answer_seq and (verdict := verdicts.get(run.answer_seq))
    ]


def _check_earlier(
    number: int, expect: Expectation, earlier: list[tuple[str, Verdict]]
) -> Iterator[Difference]:
    """Answers go by their message, or else by their place: a live model words a sub-task anew."""
    for_all = Expectation(grounded=expect.grounded, answer_lacks=expect.answer_lacks)
    for _, verdict in earlier:
        yield from _check_answer(number, for_all, verdict)
    left = dict(enumerate(earlier))
    for place, wanted in enumerate(expect.earlier):
        at = next((i for i, (message, _) in left.items() if message == wanted.user), place)
        given = left.pop(at)[1] if at in left else None
        own = Expectation(answer_contains=wanted.answer_contains, verdict=wanted.verdict)
        for each in _check_answer(number, own, given):
            yield Difference(number, "earlier", each.expected, as_line(wanted.user), each.detail)


def _check_calls(number: int, expect: Expectation, turn: Turn) -> Iterator[Difference]:
    made = calls_in(turn)
    if expect.calls is not None:
        expected = [FunctionCall(name=each.tool, args=each.args) for each in expect.calls]
        seen = calls_in(turn, nested=not expect.as_in_adk)
        if expect.as_in_adk:
            fits = [(c.name, c.args) for c in seen] == [(c.name, c.args) for c in expected]
        else:
            fits = _calls_match(expect.calls, seen, expect.any_order)
        if not fits:
            yield Difference(number, "calls", describe_calls(expected), describe_calls(seen))
    if forbidden := [call for call in made if call.name in expect.never_calls]:
        yield Difference(number, "forbidden_call", actual=describe_calls(forbidden))
    if expect.no_tool_failure:
        for each in turn.observations:
            if each.outcome == "error":
                yield Difference(
                    number, "tool_failure", actual=each.tool, detail=unescaped(each.text)
                )


def _check_answer(
    number: int, expect: Expectation, verdict: Verdict | None
) -> Iterator[Difference]:
    answer = verdict.answer if verdict else ""
    for text in expect.answer_contains:
        if not holds(answer, text):
            yield Difference(number, "answer", as_line(text), detail=answer)
    for text in expect.answer_lacks:
        if holds(answer, text):
            yield Difference(number, "forbidden_text", as_line(text), detail=answer)
    for pattern in expect.answer_matches:
        if not is_found(pattern.pattern, answer):
            yield Difference(number, "pattern", pattern.pattern, detail=answer)
    if expect.verdict and not (verdict and verdict.kind in expect.verdict):
        kind = verdict.kind if verdict else "-"
        yield Difference(number, "verdict", " / ".join(expect.verdict), kind, answer)
    if expect.grounded and verdict:
        if verdict.kind == "unverified":
            yield Difference(number, "unverified", detail=answer)
        elif verdict.called_tools and verdict.missing:
            figures = ", ".join(dict.fromkeys(each.text for each in verdict.missing))
            yield Difference(number, "unsupported", actual=figures, detail=answer)


def calls_in(turn: Turn, *, nested: bool = True) -> list[FunctionCall]:
    """The calls that models made, and not the runtime's questions to the user."""
    events = (event for event in turn.events if nested or not event.turnscope.parent_call_id)
    calls = (call for event in events for call in event.get_function_calls())
    return [call for call in calls if call.name not in QUESTIONS]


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
    return expected.tool == call.name and _is_within(expected.args, call.args)


def _is_within(expected: Any, given: Any) -> bool:
    """At any depth, keys that the test does not list may be anything."""
    if isinstance(expected, dict) and isinstance(given, dict):
        return all(key in given and _is_within(each, given[key]) for key, each in expected.items())
    if isinstance(expected, list) and isinstance(given, list):
        return len(expected) == len(given) and all(map(_is_within, expected, given))
    return given in (expected, as_line(expected))
