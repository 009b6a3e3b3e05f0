"""The user's corrections to the rule that flags results. They apply as the log is read."""

import hashlib
import json
from fnmatch import fnmatchcase
from typing import Annotated, Self

from pydantic import ConfigDict, model_validator

from webui.base.plain import json_opening
from webui.base.yaml_files import Keyword, NotBlank, Section

from . import Entry, Event, ToolFinished
from .classify import reason_for
from .observation import Corrected, Observation, Outcome, Reason

_OPENING = 1000
_LONGEST_PATTERN = 120


class Correction(Section):
    """Gives an outcome to those results of a tool that meet each condition that is set."""

    model_config = ConfigDict(frozen=True)

    tool: NotBlank
    reason: Annotated[Reason, Keyword] | None = None
    """Why the rule flagged them."""
    text: NotBlank | None = None
    """What they say, with `*` for any text."""
    result: NotBlank | None = None
    """The fingerprint of one result."""
    outcome: Annotated[Outcome, Keyword]

    @model_validator(mode="after")
    def _needs_a_condition(self) -> Self:
        if not (self.reason or self.text or self.result):
            raise ValueError('say which results, by `reason` or `text`; `text: "*"` is all of them')
        return self

    @classmethod
    def of_result(cls, observation: Observation, outcome: Outcome) -> Self:
        return cls(tool=observation.tool, result=_fingerprint(observation), outcome=outcome)

    @classmethod
    def of_kind(cls, observation: Observation, outcome: Outcome) -> Self:
        """For results like this one. It is narrow, so that the tool's other failures still show."""
        if (reason := _reason(observation)) in (None, "raised"):
            return cls(tool=observation.tool, text=pattern_of(observation), outcome=outcome)
        return cls(tool=observation.tool, reason=reason, outcome=outcome)

    def covers(self, observation: Observation) -> bool:
        return (
            self.tool == observation.tool
            and (not self.reason or self.reason == _reason(observation))
            and (not self.text or fnmatchcase(_words(observation), self.text.replace("[", "[[]")))
            and (not self.result or _is_result(self.result, observation))
        )


class Corrections(tuple[Correction, ...]):
    """The first that covers a result decides."""

    def find(self, observation: Observation) -> Correction | None:
        covering = (each for each in self if observation.outcome and each.covers(observation))
        return next(covering, None)

    def correct(self, entry: Entry) -> Entry:
        """The entry as the user would have it read: a copy, if that differs."""
        if not (self and any(map(self.find, observations_in(entry)))):
            return entry
        entry = entry.model_copy(deep=True)
        for each in observations_in(entry):
            if each.outcome and (found := self.find(each)) and found.outcome != each.outcome:
                each.corrected = Corrected(was=each.outcome, is_kept=not found.result)
                each.outcome, each.reason = found.outcome, None
        return entry


def observations_in(entry: Entry) -> list[Observation]:
    event = entry.response if isinstance(entry, ToolFinished) else entry
    return (event.turnscope.observations or []) if isinstance(event, Event) else []


def _reason(observation: Observation) -> Reason | None:
    """The first release stored none."""
    if observation.reason or observation.outcome == "ok":
        return observation.reason
    if observation.outcome == "error" and observation.value is None:
        return "raised"
    return reason_for(observation.outcome, observation.value, observation.args)


def _words(observation: Observation) -> str:
    """The opening of the tool's own words, which no marker changes."""
    value = observation.value
    if value is None and observation.outcome == "error":
        value = observation.text
    text = value if isinstance(value, str) else json_opening(value, _OPENING)
    return " ".join(text[:_OPENING].split()) or '""'


def pattern_of(observation: Observation) -> str:
    """The opening of its words, with `*` in place of the call's arguments."""
    pattern = _words(observation)
    for argument in map(str, observation.args.values()):
        masked = pattern.replace(argument, "*")
        if len(argument) > 1 and any(map(str.isalpha, masked)):
            pattern = masked
    return pattern if len(pattern) <= _LONGEST_PATTERN else pattern[:_LONGEST_PATTERN] + "*"


def _fingerprint(observation: Observation) -> str:
    """Of what it says, then of the call that got it."""
    return f"{_hash(observation.args, _words(observation))}-{_hash(observation.call_id)}"


def _is_result(fingerprint: str, observation: Observation) -> bool:
    """A model that is asked afresh gets the recorded result under a new call id."""
    own = _fingerprint(observation)
    if observation.origin == "replayed":
        return fingerprint.partition("-")[0] == own.partition("-")[0]
    return fingerprint == own


def _hash(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]
