"""How one run of a case went."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field

from webui.base.records import Record
from webui.insights.calls import Usage
from webui.insights.requests import as_line
from webui.log import TurnOutcome
from webui.log.storage.dump import SessionDump

from ..judge import Opinion

DifferenceKind = Literal[
    "outcome",
    "calls",
    "forbidden_call",
    "tool_failure",
    "answer",
    "forbidden_text",
    "pattern",
    "assertion",
    "judge",
    "trajectory_score",
    "response_score",
    "verdict",
    "earlier",
    "unverified",
    "unsupported",
    "tokens",
    "tokens_unreported",
    "request",
    "no_reply",
    "unused_replies",
    "no_result",
    "not_asked",
]

_SENTENCES: dict[DifferenceKind, str] = {
    "outcome": "expected the outcome {expected}, got {actual}",
    "calls": "expected the calls {expected}, got {actual}",
    "forbidden_call": "it must not call {actual}",
    "tool_failure": "{actual} failed",
    "answer": "the answer does not hold {expected}",
    "forbidden_text": "the answer holds {expected}",
    "pattern": "the answer does not match {expected}",
    "assertion": "the answer fails {expected}",
    "judge": "in the opinion of {actual}, it does not meet: {expected}",
    "trajectory_score": "the calls differ; tool_trajectory_avg_score is {actual}, below {expected}",
    "response_score": "the answer differs; response_match_score is {actual}, below {expected}",
    "verdict": "expected the verdict {expected}, got {actual}",
    "earlier": "the earlier answer to {actual} should have {expected}",
    "unverified": "the answer is unverified",
    "unsupported": "no source holds {actual}",
    "tokens": "it took {actual} tokens, and the limit is {expected}",
    "tokens_unreported": "no token count was reported, so the limit of {expected} is not checked",
    "request": "a request of {actual} differs from the recording",
    "no_reply": "{actual} called the model more often than in the recording",
    "unused_replies": "{actual} called the model less often than in the recording",
    "no_result": "the recording has no result for {actual}",
    "not_asked": "the test holds a reply to {actual}, which did not wait for one",
}

Status = Literal["passed", "failed", "error", "provider", "held_back", "unchecked"]
"""Only the first two judge the agent. In the others the case could not be run, the provider
failed, a call had no recorded result and was not allowed to run, or a check cannot be applied."""

Flag = Literal[
    "unverified",
    "unsupported",
    "tool_error",
    "tool_empty",
    "model_error",
    "cut",
    "retried",
    "fault_missed",
    "no_temperature",
]
"""The last two: the variant's fault met no call; its temperature did not reach the model."""


@dataclass(frozen=True, slots=True)
class Difference:
    """One check that a run failed."""

    turn: int
    """Counted from 1."""
    kind: DifferenceKind
    expected: str = ""
    actual: str = ""
    detail: str = ""
    """A diff, an answer or an error."""

    def __str__(self) -> str:
        sentence = _SENTENCES[self.kind].format(expected=self.expected, actual=self.actual)
        return "\n    ".join([f"Turn {self.turn}: {sentence}.", *self.detail.splitlines()])


@dataclass(frozen=True, slots=True)
class NewExpectation:
    """A change to a test's file with which a run would have passed."""

    turn: int
    key: str
    old: Any
    new: Any

    def __str__(self) -> str:
        return f"Turn {self.turn}, {self.key}: {as_line(self.old)} -> {as_line(self.new)}"


class Measures(Record):
    """What a run did, in few enough bytes that a batch can hold this for every run."""

    outcome: TurnOutcome | None = None
    judgement: str | None = None
    """The last verdict, as the chat words it."""
    path: list[str] = Field(default_factory=list)
    """The tools that were called, in order."""
    flags: list[Flag] = Field(default_factory=list)
    usage: dict[str, Usage] = Field(default_factory=dict)
    endpoints: dict[str, str | None] = Field(default_factory=dict)
    """Both are by model."""
    seconds: float = 0
    """Without the waits for `LLM_RPM`."""

    @property
    def tokens(self) -> int | None:
        """None unless every call reported them."""
        if not self.usage or any(each.unreported_calls for each in self.usage.values()):
            return None
        return sum(each.prompt + each.output for each in self.usage.values())


@dataclass(slots=True)
class EvalResult:
    name: str
    differences: list[Difference] = field(default_factory=list)
    error: str | None = None
    """Why the test could not be run."""
    unjudged: Literal["provider", "held_back"] | None = None
    not_applied: list[str] = field(default_factory=list)
    """The checks of the case that cannot be applied here, and so keep it from passing."""
    swallowed: str | None = None
    """The error of a failed model call after which the agent went on."""
    uncompared: int = 0
    """How many recorded replies came without a request to compare."""
    duration: float = 0
    message: str = ""
    answer: str = ""
    """The message and the answer are those of the last turn that was played."""
    measures: Measures = field(default_factory=Measures)
    opinions: list[Opinion] = field(default_factory=list)
    """What a judge said, if a check asked for one."""
    is_renewed: bool | None = None
    """None unless the run was to renew the recording."""
    offer: list[NewExpectation] = field(default_factory=list)
    """What stands between this run and a renewed recording, if that is only expectations."""
    session: SessionDump | None = None
    """The run, which is in no database."""

    @property
    def status(self) -> Status:
        if self.error:
            return "error"
        if self.unjudged:
            return self.unjudged
        return "failed" if self.differences else "unchecked" if self.not_applied else "passed"

    @property
    def judged_by(self) -> str:
        """The models whose opinion the status rests on. It is empty if no judge was asked."""
        return ", ".join(dict.fromkeys(each.model for each in self.opinions if not each.problem))

    def report(self) -> str:
        unchecked = (f"This check cannot be applied: {each}" for each in self.not_applied)
        lines = (self.error, self.swallowed, *self.differences, *unchecked)
        return "\n".join(str(each) for each in lines if each)
