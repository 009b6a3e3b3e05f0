"""Two sessions, side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from webui.log import Entry, TurnOutcome
from webui.log.turns import Turns

from .calls import Calls, Usage
from .transcript import Line, lines_of
from .verdicts import Verdict, Verdicts


@dataclass(slots=True)
class TurnDigest:
    number: int
    question: str = ""
    outcome: TurnOutcome | None = None
    """None while the turn runs."""
    verdict: Verdict | None = None
    seconds: float = 0
    """Waiting for the user, in a paused turn, is not counted."""
    lines: list[Line] = field(default_factory=list)

    @property
    def answer(self) -> str:
        return self.verdict.answer if self.verdict else ""

    @property
    def judgement(self) -> str | None:
        """The verdict as the chat words it: an answer with no figures is not called matched."""
        if self.verdict is None or self.verdict.kind == "none":
            return None
        reason = self.verdict.reason
        return reason if reason == "nothing_to_check" else self.verdict.kind


@dataclass(frozen=True, slots=True)
class Side:
    turns: list[TurnDigest]
    """Without those that were rewound."""
    usage: Usage
    models: list[str]

    @property
    def seconds(self) -> float:
        return sum(turn.seconds for turn in self.turns)

    @property
    def verdicts(self) -> Counter[str]:
        return Counter(turn.judgement for turn in self.turns if turn.judgement)


@dataclass(frozen=True, slots=True)
class Divergence:
    turn: int
    """An index into each side's turns."""
    left: Line | None
    right: Line | None
    """None on the side that has nothing more in that turn."""


@dataclass(frozen=True, slots=True)
class Comparison:
    left: Side
    right: Side
    divergence: Divergence | None
    """None when the same things were said and done."""

    def differing_turns(self) -> Iterator[tuple[TurnDigest | None, TurnDigest | None]]:
        for left, right in zip_longest(self.left.turns, self.right.turns):
            if not (left and right and (left.lines, left.outcome) == (right.lines, right.outcome)):
                yield left, right


def compare_sessions(left_log: Sequence[Entry], right_log: Sequence[Entry]) -> Comparison:
    left, right = _read_side(left_log), _read_side(right_log)
    return Comparison(left, right, _first_divergence(left, right))


def _first_divergence(left: Side, right: Side) -> Divergence | None:
    for index, turns in enumerate(zip_longest(left.turns, right.turns)):
        for one, other in zip_longest(*(turn.lines if turn else () for turn in turns)):
            if one != other:
                return Divergence(index, one, other)
    return None


def _read_side(log: Sequence[Entry]) -> Side:
    digests: dict[str, TurnDigest] = {}
    verdicts = Verdicts(log)
    for turn in (each for each in Turns(log) if not each.rewound):
        first = TurnDigest(turn.started.number, turn.message.text if turn.message else "")
        digest, last = digests.setdefault(turn.started.invocation_id, first), turn.runs[-1]
        digest.outcome, digest.verdict = last.outcome, verdicts.get(last.answer_seq or 0)
        digest.seconds += sum(run.duration for run in turn.runs)
        digest.lines += (line for event in turn.events for line in lines_of(event))
    calls = Calls(log)
    return Side(
        [each for each in digests.values() if each.lines], calls.usage, [*calls.usage_by_model]
    )
