"""How a test went."""

from dataclasses import dataclass, field
from typing import Literal

from webui.log.storage.dump import SessionDump

DifferenceKind = Literal[
    "outcome",
    "calls",
    "answer",
    "verdict",
    "request",
    "no_reply",
    "unused_replies",
    "no_result",
    "not_asked",
]

_SENTENCES: dict[DifferenceKind, str] = {
    "outcome": "expected the outcome {expected}, got {actual}",
    "calls": "expected the calls {expected}, got {actual}",
    "answer": "the answer does not hold {expected}",
    "verdict": "expected the verdict {expected}, got {actual}",
    "request": "a request of {actual} differs from the recording",
    "no_reply": "{actual} called the model more often than in the recording",
    "unused_replies": "{actual} called the model less often than in the recording",
    "no_result": "the recording has no result for {actual}",
    "not_asked": "the test holds a reply to {actual}, which did not wait for one",
}


@dataclass(frozen=True, slots=True)
class Difference:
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


@dataclass(slots=True)
class EvalResult:
    name: str
    differences: list[Difference] = field(default_factory=list)
    error: str | None = None
    """Why the test could not be run."""
    uncompared: int = 0
    """How many recorded replies came without a request to compare."""
    duration: float = 0
    session: SessionDump | None = None
    """The run, which is in no database."""

    @property
    def status(self) -> Literal["passed", "failed", "error"]:
        return "error" if self.error else "failed" if self.differences else "passed"

    def report(self) -> str:
        return "\n".join(str(each) for each in (self.error, *self.differences) if each)
