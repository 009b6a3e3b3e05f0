"""Says of each final answer whether anything stands behind it, with no model call."""

from collections.abc import Iterable

from webui.log import Entry

from .answers import Answers
from .failures import cause_of
from .origins import ArgumentOrigins
from .verdict import Excerpt, Problem, Reason, Verdict, VerdictKind

__all__ = [
    "Answers",
    "ArgumentOrigins",
    "Excerpt",
    "Problem",
    "Reason",
    "Verdict",
    "VerdictKind",
    "Verdicts",
    "cause_of",
    "last_verdict",
]


class Verdicts(dict[int, Verdict]):
    """The verdicts of a session, by the answer's sequence number. Fold entries in with `add`."""

    def __init__(self, log: Iterable[Entry] = ()) -> None:
        super().__init__()
        self._answers = Answers()
        for entry in log:
            self.add(entry)

    def add(self, entry: Entry) -> Verdict | None:
        """Returns the verdict, when the entry ends a turn that has an answer."""
        if seq := self._answers.add(entry):
            self[seq] = self._answers.verdict(seq)
            return self[seq]
        return None


def last_verdict(log: Iterable[Entry]) -> Verdict | None:
    """The verdict of the last turn, or None if that turn gave no answer."""
    return Answers(log).last_verdict()
