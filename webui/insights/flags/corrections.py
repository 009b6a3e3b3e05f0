"""The user's corrections to flags and verdicts. They apply as the log is read."""

import hashlib
import json
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, model_validator

from webui.base.plain import json_opening
from webui.base.yaml_files import Keyword, NotBlank, Section
from webui.log import Entry, Event
from webui.log.classify import outcome_of
from webui.log.observation import Corrected, Observation, Outcome, Reason

from .reading import flag_of, flagged, observations_in, with_flags

_OPENING = 1000
_LONGEST_PATTERN = 120

Finding = Literal["obeyed_order", "claimed_deed", "promise"]
"""The guesses of a verdict that the user can dismiss."""


class Correction(Section):
    """Gives an outcome to those results of a tool that meet each condition that is set."""

    model_config = ConfigDict(frozen=True)

    tool: NotBlank
    reason: Annotated[Reason, Keyword] | None = None
    """The reason for which the results are flagged."""
    text: NotBlank | None = None
    """What the results say, with `*` for any text."""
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
        """Covers only results like this one, so that the tool's other failures still show."""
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


class StandIn(Section):
    """Says that a result of `tool` makes up for a failure of another tool."""

    model_config = ConfigDict(frozen=True)

    tool: NotBlank
    stands_in_for: NotBlank
    result: NotBlank | None = None
    """The fingerprint of the one failure that it holds for. None means every failure."""

    def covers(self, observation: Observation) -> bool:
        is_this_result = not self.result or _is_result(self.result, observation)
        return self.stands_in_for == observation.tool and is_this_result


class Dismissal(Section):
    """Says that a finding about one answer is wrong."""

    model_config = ConfigDict(frozen=True)

    finding: Annotated[Finding, Keyword]
    result: NotBlank
    """The fingerprint of the answer."""

    @classmethod
    def of(cls, answer: Event, finding: Finding) -> Self:
        return cls(finding=finding, result=f"{_hash(answer.text)}-{_hash(answer.id)}")

    def covers(self, event: Event) -> bool:
        """A saved test or a fork replays the answer as another event."""
        words, _, identity = self.result.partition("-")
        call = event.turnscope.model_call
        is_replayed = call is not None and call.origin == "replayed"
        return (is_replayed or identity == _hash(event.id)) and words == _hash(event.text)


Decision = Correction | StandIn | Dismissal


class Corrections(tuple[Decision, ...]):
    """All that the user has decided. Of the corrections that cover a result, the first counts."""

    def find(self, observation: Observation) -> Correction | None:
        flags = (each for each in self if observation.outcome and isinstance(each, Correction))
        return next((each for each in flags if each.covers(observation)), None)

    def correct(self, entry: Entry) -> Entry:
        """Returns the entry with guesses and corrections applied: a copy, if that differs."""
        entry = with_flags(entry, lambda each: self._with_stand_ins(self._corrected(each)))
        if isinstance(entry, Event) and (found := self._dismissals(entry)):
            dismissed = tuple(each.finding for each in found)
            details = entry.turnscope.model_copy(update={"dismissed": dismissed})
            return entry.model_copy(update={"turnscope": details})
        return entry

    def about(self, log: Iterable[Entry]) -> "Corrections":
        """Returns the decisions that bear on a log, narrowed so that they bear on no other."""
        found: list[Decision] = []
        for entry in log:
            for stored in observations_in(entry):
                if (shown := self._corrected(stored)).corrected and shown.outcome:
                    found.append(Correction.of_result(stored, shown.outcome))
                found += [
                    StandIn(tool=tool, stands_in_for=stored.tool, result=_fingerprint(stored))
                    for tool in self._with_stand_ins(shown).stand_ins
                ]
            found += self._dismissals(entry) if isinstance(entry, Event) else []
        return Corrections(dict.fromkeys(found))

    def _dismissals(self, event: Event) -> list[Dismissal]:
        return [each for each in self if isinstance(each, Dismissal) and each.covers(event)]

    def _with_stand_ins(self, shown: Observation) -> Observation:
        stand_ins = (each for each in self if shown.outcome != "ok" and isinstance(each, StandIn))
        tools = tuple(each.tool for each in stand_ins if each.covers(shown))
        return shown.model_copy(update={"stand_ins": tools}) if tools else shown

    def _corrected(self, observation: Observation) -> Observation:
        shown, found = flagged(observation), self.find(observation)
        if not (found and shown.outcome) or found.outcome == shown.outcome:
            return shown
        corrected = Corrected(was=shown.outcome, is_kept=not found.result)
        changes = {"outcome": found.outcome, "reason": None, "is_guess": False}
        return shown.model_copy(update={**changes, "corrected": corrected})


def _reason(observation: Observation) -> Reason | None:
    """Returns why the result is flagged. The first release stored a flag without its reason."""
    shown = flagged(observation)
    if shown.reason or shown.outcome == "ok":
        return shown.reason
    if shown.outcome == "error" and shown.value is None:
        return "raised"
    reason = flag_of(shown.value, shown.args).reason
    return reason if outcome_of(reason) == shown.outcome else "own_rule"


def _words(observation: Observation) -> str:
    """The opening of the tool's own words, which no marker changes."""
    value = observation.value
    if value is None and observation.outcome == "error":
        value = observation.text
    text = value if isinstance(value, str) else json_opening(value, _OPENING)
    return " ".join(text[:_OPENING].split()) or '""'


def pattern_of(observation: Observation) -> str:
    """Returns the opening of a result, with `*` in place of the call's arguments."""
    pattern = _words(observation)
    for argument in map(str, observation.args.values()):
        masked = pattern.replace(argument, "*")
        if len(argument) > 1 and any(map(str.isalpha, masked)):
            pattern = masked
    return pattern if len(pattern) <= _LONGEST_PATTERN else pattern[:_LONGEST_PATTERN] + "*"


def _fingerprint(observation: Observation) -> str:
    """Hashes what the result says, and then the call that got it."""
    return f"{_hash(observation.args, _words(observation))}-{_hash(observation.call_id)}"


def _is_result(fingerprint: str, observation: Observation) -> bool:
    """A model that is asked afresh gets the recorded result under a new call id."""
    own = _fingerprint(observation)
    if observation.origin == "replayed":
        return fingerprint.partition("-")[0] == own.partition("-")[0]
    return fingerprint == own


def _hash(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]
