"""Holds a replayed turn against its recording."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from webui.base.keys import redact
from webui.base.patterns import without_matches
from webui.experiments.injected import was_held_back
from webui.experiments.recording import RecordedReply, Recording
from webui.experiments.replay import AskedRequest, Replay
from webui.insights.requests import Request, unified_diff
from webui.log.content import FunctionCall
from webui.log.turns import Turn
from webui.runtime.agents.loop.tool_step import AWAITING_APPROVAL

from .case import EvalCase
from .checks import describe_calls
from .results import Difference, DifferenceKind, EvalResult


def without_approval_prompts(recording: Recording) -> Recording:
    """`require_confirmation` asks by itself. Replaying its question would hide that it is gone."""

    results = [each for each in recording.results if each.response != AWAITING_APPROVAL]
    return recording.model_copy(update={"results": results})


@dataclass(frozen=True, slots=True)
class ReplayCheck:
    case: EvalCase
    result: EvalResult
    number: int

    def of(self, turn: Turn, replay: Replay, *, may_fail: bool) -> Iterator[Difference]:
        diff = ""
        for asked in replay.asked:
            agent = asked.agent or "the summariser"
            if asked.reply is None:
                if not may_fail:
                    yield self._difference("no_reply", agent)
            elif diff:  # One changed line is in every later request too.
                continue
            elif (expected := asked.reply.expected()) is None:
                self.result.uncompared += 1
            elif diff := self._diff(expected, asked.reply, asked):
                yield self._difference("request", agent, diff)
        if held_back := [each for each in turn.observations if was_held_back(each)]:
            calls = [FunctionCall(name=each.tool, args=each.args) for each in held_back]
            yield self._difference("no_result", describe_calls(calls))
        if unused := replay.unused_replies:
            yield self._difference("unused_replies", unused[0].agent or "the summariser")

    def _diff(self, recorded: Request, reply: RecordedReply, asked: AskedRequest) -> str:
        recorded, diffs = self._masked(recorded), []
        for form in chain([asked.request], asked.adapted_forms):
            diffs.append(unified_diff(recorded, self._masked(reply.form_of(form))))
            if not diffs[-1]:
                return ""
        return "--- recorded\n+++ now\n" + min(diffs, key=len).split("\n", 2)[2]

    def _masked(self, request: Request) -> Request:
        messages = [dict(message) for message in request["messages"]]
        for message in messages:
            message["content"] = redact(message["content"])  # A recording holds no key.
            for pattern in self.case.ignore_in_requests:
                message["content"] = without_matches(pattern.pattern, message["content"])
        return request | {"messages": messages}

    def _difference(self, kind: DifferenceKind, actual: str, detail: str = "") -> Difference:
        return Difference(self.number, kind, "", actual, detail)
