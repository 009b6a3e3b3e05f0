"""Reads back from a turn the faults and edits that were put into it."""

from itertools import groupby

from webui.log import Entry, Event, Observation, ParameterAdapted, Retry
from webui.log.turns import Turn

from .faults import BREAKAGES, EditedArguments, Fault


def injected_faults(turn: Turn) -> list[Fault]:
    """Faults that would break the same calls again. A result that the user edited counts."""
    observations = [
        each
        for each in turn.observations
        if (each.outcome or is_tampered(each)) and not was_held_back(each)
    ]
    by_tool = groupby(sorted(observations, key=lambda each: each.tool), lambda each: each.tool)
    return [*(f for _, calls in by_tool for f in _tool_faults([*calls])), *_model_faults(turn)]


def edited_arguments(turn: Turn) -> list[EditedArguments]:
    return [
        EditedArguments(tool=each.tool, args=each.edited_from, to=each.args)
        for each in turn.observations
        if each.edited_from is not None
    ]


def was_held_back(observation: Observation) -> bool:
    return observation.injection == "held_back"


def is_tampered(observation: Observation) -> bool:
    """An "edited" result with a traceback is the app's own: its error callback gave it."""
    by_user = observation.origin == "edited" and observation.traceback is None
    return by_user or observation.origin == "injected"


def _tool_faults(calls: list[Observation]) -> list[Fault]:
    if all(each.origin == "injected" and each.outcome == calls[0].outcome for each in calls):
        first, *rest = map(_fault_behind, calls)
        if all(each == first for each in rest):
            return [first]
    return [
        _fault_behind(each).model_copy(update={"once": True, "args": each.args if index else None})
        for index, each in enumerate(calls)
        if is_tampered(each)
    ]


def _fault_behind(observation: Observation) -> Fault:
    tool = observation.tool
    if observation.injection in BREAKAGES:
        return Fault(tool=tool, kind=observation.injection)
    value = observation.value
    return Fault(tool=tool, kind="text", text=value if isinstance(value, str) else observation.text)


def _model_faults(turn: Turn) -> list[Fault]:
    fired = [fault for entry in turn.entries if (fault := _model_fault_behind(entry))]
    if fired and any(map(_failed_by_injection, turn.events)):
        return [fired[-1].model_copy(update={"once": False})]
    return fired


def _model_fault_behind(entry: Entry) -> Fault | None:
    if isinstance(entry, ParameterAdapted) and entry.injected:
        return Fault(kind="temperature", once=True)
    if isinstance(entry, Retry) and entry.injected:
        return Fault(kind="rate_limit" if entry.cause == "rate_limit" else "cut_stream", once=True)
    if isinstance(entry, Event) and _failed_by_injection(entry):
        if entry.error_code == "BadRequestError":
            return Fault(kind="temperature")
        return Fault(kind="rate_limit" if entry.error_code == "RateLimitError" else "cut_stream")
    return None


def _failed_by_injection(event: Event) -> bool:
    call = event.turnscope.model_call
    return bool(event.error_code and call and call.origin == "injected")
