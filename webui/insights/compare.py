"""Two sessions, side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal, NamedTuple

from webui.log import Entry, TurnOutcome
from webui.log.turns import Turns

from .calls import Call, Calls, Usage
from .requests import INSTRUCTION_ROLES, Request, as_json, read_messages, read_settings, read_tools
from .transcript import Line, lines_of
from .verdicts import Verdict, Verdicts


@dataclass(slots=True)
class TurnDigest:
    number: int
    question: str = ""
    outcome: TurnOutcome | None = None
    """None while the turn runs."""
    verdict: Verdict | None = None
    last_seq: int = 0
    seconds: float = 0
    """Waiting for the user, in a paused turn, is not counted."""
    lines: list[Line] = field(default_factory=list)

    @property
    def answer(self) -> str:
        return self.verdict.answer if self.verdict else ""

    @property
    def judgement(self) -> str | None:
        return judgement_of(self.verdict)


def judgement_of(verdict: Verdict | None) -> str | None:
    """The verdict as the chat words it: what no tool result confirms is not called matched."""
    if verdict is None or verdict.kind == "none":
        return None
    return (
        verdict.reason if verdict.reason in ("nothing_to_check", "weakly_found") else verdict.kind
    )


@dataclass(frozen=True, slots=True)
class Side:
    turns: list[TurnDigest]
    """Without those that were rewound."""
    usage: Usage
    models: list[str]
    calls: list[Call]
    """Those that its agents made, in the turns that stand."""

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

    def calls_to_compare(self) -> list[tuple[Call, Call]]:
        """Each agent's last call on each side, by the end of the turn in which they diverge."""
        left, right = self._last_calls(self.left), self._last_calls(self.right)
        if len(left) == len(right) == 1:  # It may have been renamed.
            return [*zip(left.values(), right.values(), strict=True)]
        return [(call, right[agent]) for agent, call in left.items() if agent in right]

    def _last_calls(self, side: Side) -> dict[str, Call]:
        turns = side.turns[: self.divergence.turn + 1] if self.divergence else side.turns
        end = turns[-1].last_seq if turns else 0
        return {call.agent: call for call in side.calls if call.seq <= end}


class SetupChange(NamedTuple):
    agent: str
    what: Literal["model", "instruction", "tools", "temperature"]
    left: str
    right: str


def setup_changes(
    calls: tuple[Call, Call], requests: Sequence[Request | None]
) -> list[SetupChange]:
    """What two calls were given differently. With a request missing, only what the log holds."""
    one, other = calls
    found = [SetupChange(other.agent, "model", one.record.model, other.record.model)]
    left, right = requests
    if left is None or right is None:
        found.append(SetupChange(other.agent, "instruction", one.instruction, other.instruction))
    else:
        found += (
            SetupChange(other.agent, "instruction", _instruction(left), _instruction(right)),
            SetupChange(other.agent, "tools", _tools(left), _tools(right)),
            SetupChange(other.agent, "temperature", _temperature(left), _temperature(right)),
        )
    return [each for each in found if each.left != each.right]


def _instruction(request: Request) -> str:
    messages = read_messages(request)
    return "\n\n".join(each.text for each in messages if each.role in INSTRUCTION_ROLES)


def _tools(request: Request) -> str:
    return "\n".join(sorted(map(as_json, read_tools(request))))


def _temperature(request: Request) -> str:
    value = read_settings(request).get("temperature")
    return f"{value:g}" if isinstance(value, int | float) else ""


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
    kept = [turn for turn in Turns(log) if not turn.rewound]
    for turn in kept:
        first = TurnDigest(turn.started.number, turn.message.text if turn.message else "")
        digest, last = digests.setdefault(turn.started.invocation_id, first), turn.runs[-1]
        digest.outcome, digest.verdict = last.outcome, verdicts.get(last.answer_seq or 0)
        digest.last_seq = turn.entries[-1].seq
        digest.seconds += sum(run.duration for run in turn.runs)
        digest.lines += (line for event in turn.events for line in lines_of(event))
    calls, turns = Calls(log), [each for each in digests.values() if each.lines]
    standing = {event.seq for turn in kept for event in turn.events}
    made = [call for call in calls.of_agents if call.seq in standing]
    return Side(turns, calls.usage, [*calls.usage_by_model], made)
