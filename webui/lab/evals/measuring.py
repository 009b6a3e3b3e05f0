"""Reads from a run's log what a table shows of it."""

from collections.abc import Iterator, Sequence

from webui.base.errors import BadRequestError, ContextFullError, ModelError, NoAnswerError
from webui.experiments.injected import injected_faults, was_held_back
from webui.experiments.setup import TurnSetup
from webui.hosting.running_turn import TurnResult
from webui.hosting.session import HostedSession
from webui.insights.calls import Calls
from webui.insights.compare import judgement_of
from webui.insights.requests import read_settings
from webui.insights.verdicts import Verdict
from webui.log import Event, Paced, Retry
from webui.log.turns import Turn

from .checks import calls_in
from .results import Flag, Measures

_OWN_DOING = (ContextFullError.__name__, NoAnswerError.__name__)
"""Failed model calls that count against the agent and its model, and not the provider."""


async def measure(
    session: HostedSession, turns: Sequence[Turn], verdict: Verdict | None, setup: TurnSetup
) -> Measures:
    """`verdict` is the last turn's, and `setup` the variant's."""
    entries = [entry for turn in turns for entry in turn.entries]
    calls, flags = Calls(entries), dict.fromkeys(_flags(turns, verdict, setup))
    if setup.temperature is not None and calls.of_agents:
        request = await session.project.store.request(session.store_key, calls.of_agents[-1].seq)
        if request and read_settings(request).get("temperature") != setup.temperature:
            flags["no_temperature"] = None
    paced = sum(entry.wait for entry in entries if isinstance(entry, Paced))
    return Measures(
        outcome=turns[-1].runs[-1].outcome,
        judgement=judgement_of(verdict),
        path=[call.name for turn in turns for call in calls_in(turn)],
        flags=[*flags],
        usage=calls.usage_by_model,
        endpoints=calls.endpoints,
        seconds=max(sum(run.duration for turn in turns for run in turn.runs) - paced, 0),
    )


def provider_failed(turn: Turn, result: TurnResult) -> bool:
    """Whether the turn ended because a live model call could not be made."""
    if result.outcome != "failed":
        return False
    for event in reversed(turn.events):  # A watched program's own exit comes after the call.
        if call := event.turnscope.model_call:
            return call.origin is None and event.error_code not in (None, *_OWN_DOING)
    return isinstance(result.error, ModelError) and not isinstance(result.error, NoAnswerError)


def swallowed_outage(turn: Turn) -> str | None:
    """Returns the error of a live model call that the provider failed and the agent passed over.

    A refused request is left out, since a program may try a feature and then do without it.
    """
    for event in _failed_calls(turn):
        is_live = event.turnscope.model_call and event.turnscope.model_call.origin is None
        if is_live and event.error_code not in (BadRequestError.__name__, *_OWN_DOING):
            return f"The agent went on after {event.error_code}: {event.error_message}"
    return None


def _failed_calls(turn: Turn) -> list[Event]:
    return [each for each in turn.events if each.turnscope.model_call and each.turnscope.failure]


def _flags(turns: Sequence[Turn], verdict: Verdict | None, setup: TurnSetup) -> Iterator[Flag]:
    if verdict and verdict.kind == "unverified":
        yield "unverified"
    elif verdict and verdict.missing:
        yield "unsupported"
    for turn in turns:
        for each in turn.observations:
            if each.outcome in ("error", "empty") and not was_held_back(each):
                yield "tool_error" if each.outcome == "error" else "tool_empty"
        if _failed_calls(turn):
            yield "model_error"
        if (answer := turn.answer) and answer.turnscope.cut:
            yield "cut"
        if any(isinstance(entry, Retry) for entry in turn.entries):
            yield "retried"
    if setup.faults:
        broken = {fault.tool for turn in turns for fault in injected_faults(turn)}
        if any(fault.tool not in broken for fault in setup.faults):
            yield "fault_missed"
