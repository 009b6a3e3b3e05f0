"""Adds the guesses to an Observation as it is read. The stored entry is never changed."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from webui.log import Entry, Event, ToolFinished
from webui.log.classify import declared, outcome_of
from webui.log.envelope import Envelope, opened
from webui.log.observation import Observation, Outcome, Reason

from ..acting import acts_by_name
from .guesses import guess

AnyEntry = TypeVar("AnyEntry", bound=Entry)


class Flag(NamedTuple):
    outcome: Outcome
    reason: Reason | None
    is_guess: bool


def flag_of(value: Any, args: Mapping[str, Any]) -> Flag:
    """Returns what a result declares or, if that is nothing, what its wording suggests."""
    result = Envelope(value, args)
    fact = declared(result)
    reason = fact or guess(result)
    return Flag(outcome_of(reason), reason, is_guess=reason != fact)


def flagged(observation: Observation) -> Observation:
    """Returns the Observation as it is to be shown and judged: a copy, if that differs."""
    if observation.corrected or not _rests_on_value(observation):
        return observation
    flag = flag_of(observation.value, observation.args)
    if flag.outcome == "empty" and not flag.is_guess and observation.outcome == "ok":
        flag = Flag("ok", "blank", observation.is_guess)  # The tool's annotation allowed a blank.
    elif flag.reason == "blank" and _is_silent_action(observation):
        flag = Flag("ok", "blank", is_guess=observation.acts is None)
    if flag == (observation.outcome, observation.reason, observation.is_guess):
        return observation
    return observation.model_copy(update=flag._asdict())


def with_flags(entry: AnyEntry, read: Callable[[Observation], Observation] = flagged) -> AnyEntry:
    """Returns the entry with each Observation passed through `read`: a copy, if that differs."""
    if isinstance(entry, ToolFinished):
        response = with_flags(entry.response, read)
        is_same = response is entry.response
        return entry if is_same else entry.model_copy(update={"response": response})
    stored = observations_in(entry)
    shown = [read(each) for each in stored]
    if not isinstance(entry, Event) or all(a is b for a, b in zip(stored, shown, strict=True)):
        return entry
    details = entry.turnscope.model_copy(update={"observations": shown})
    return entry.model_copy(update={"turnscope": details})


def observations_in(entry: Entry) -> list[Observation]:
    event = entry.response if isinstance(entry, ToolFinished) else entry
    return (event.turnscope.observations or []) if isinstance(event, Event) else []


def _rests_on_value(observation: Observation) -> bool:
    """Whether the flag follows from the stored value alone, so that today's rule may read it."""
    outcome, reason, value = observation.outcome, observation.reason, observation.value
    if outcome is None or reason in ("raised", "protocol", "own_rule"):
        return False
    if outcome != "ok" and (reason is None or observation.shortened_from):
        return False
    # Prose has no status field, so such a flag came from the protocol.
    return not (reason == "failed_status" and isinstance(opened(value), str))


def _is_silent_action(observation: Observation) -> bool:
    """Whether a blank comes from a tool that does something, and so has nothing to bring back."""
    if observation.origin == "injected" or isinstance(opened(observation.value), list):
        return False
    return acts_by_name(observation.tool) if observation.acts is None else observation.acts
