"""A session's log up to some moment, with what every part of the page needs to know of it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Protocol, TypeVar

from webui.insights.verdicts import Verdict, Verdicts
from webui.log import (
    Entry,
    Event,
    PendingCalls,
    SummaryDetails,
    TurnEnded,
    TurnOutcome,
    TurnStarted,
)
from webui.ui.render.i18n import t


class Fold(Protocol):
    def add(self, entry: Entry, /) -> object: ...


T = TypeVar("T", bound=Fold)


@dataclass(eq=False, slots=True)
class Turn:
    """One run of the agent. A resumption is another, with the same number."""

    number: int
    invocation_id: str
    first_seq: int
    started: float
    agent: str
    resumed: bool
    user_seq: int | None = None
    answer_seq: int | None = None
    outcome: TurnOutcome | None = None
    duration: float = 0
    tokens: int | None = None
    rewound: bool = False


def parent_call(entry: Entry) -> str | None:
    """The `AgentTool` call that the entry happened inside."""
    return entry.turnscope.parent_call_id if isinstance(entry, Event) else entry.parent_call_id


def speaker(event: Event) -> str:
    """The agent, or in a workflow the node, since its events go by the workflow's name."""
    return event.node_info.path.rpartition("/")[2].partition("@")[0] or event.author


class SessionView:
    def __init__(self, entries: Iterable[Entry] = (), *, complete: bool = True) -> None:
        self.entries: list[Entry] = []
        self.complete = complete
        """False while only the end of a long log has been read."""
        self.turns: list[Turn] = []
        self.pending = PendingCalls()
        self._revision = object()
        self._summaries: list[tuple[int, SummaryDetails]] = []
        self._folds: dict[Callable[[], Fold], tuple[Any, int]] = {}
        for entry in entries:
            self.add(entry)

    @property
    def last_seq(self) -> int:
        return self.entries[-1].seq if self.entries else 0

    @property
    def open_turn(self) -> Turn | None:
        return self.turns[-1] if self.turns and self.turns[-1].outcome is None else None

    def entry(self, seq: int | None) -> Entry | None:
        index = seq - self.entries[0].seq if seq and self.entries else -1
        return self.entries[index] if 0 <= index < len(self.entries) else None

    def turn_of(self, seq: int) -> Turn | None:
        """The turn that the entry is in, or comes after."""
        index = bisect_right(self.turns, seq, key=attrgetter("first_seq"))
        return self.turns[index - 1] if index else None

    def turns_named(self, first_seq: int, last_seq: int) -> str:
        """Such as "Turns 1–2"."""
        first, last = self.turn_of(first_seq), self.turn_of(last_seq)
        if not (first and last):
            return t("timeline.earlier_turns")
        if first.number == last.number:
            return t("timeline.turn", number=first.number)
        return t("timeline.turns", first=first.number, last=last.number)

    def verdict(self, answer_seq: int | None) -> Verdict | None:
        """None also while the earlier sources are not read yet."""
        return self.fold(Verdicts).get(answer_seq) if answer_seq and self.complete else None

    def last_result_before(self, seq: int) -> int:
        """The nearest earlier entry with an Observation, or failing that `seq` itself."""
        for earlier in range(seq, self.entries[0].seq - 1, -1):
            if isinstance(entry := self.entry(earlier), Event) and entry.turnscope.observations:
                return earlier
        return seq

    def is_summarised(self, seq: int) -> bool:
        """Whether the model now sees this entry only through a summary."""
        index = bisect_left(self._summaries, seq, key=lambda each: each[1].last_seq)
        return index < len(self._summaries) and self._summaries[index][1].first_seq <= seq

    def stamp(self, seq: int) -> object:
        """Stays the same while a running turn can change nothing about the entry. Else None."""
        recent = self.turns[-2:]
        settled = recent and seq < recent[0].first_seq and not recent[-1].resumed
        return self._revision if settled else None

    def fold(self, factory: Callable[[], T]) -> T:
        """The one fold of this kind, with every entry added."""
        fold: T
        fold, done = self._folds.get(factory) or (factory(), 0)
        for index in range(done, len(self.entries)):
            fold.add(self.entries[index])
        self._folds[factory] = fold, len(self.entries)
        return fold

    def fold_like(self, other: "SessionView") -> None:
        """Does now the folding that the page asks of `other`, so that taking its place is quick."""
        for factory in (Verdicts, *other._folds):
            self.fold(factory)

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        turn = self.open_turn
        if isinstance(entry, TurnEnded) or not (turn or isinstance(entry, TurnStarted)):
            self._revision = object()
        if isinstance(entry, Event):
            self._add_event(entry, turn)
        elif entry.parent_call_id:
            return
        elif isinstance(entry, TurnStarted):
            self.turns.append(
                Turn(
                    number=entry.number,
                    invocation_id=entry.invocation_id,
                    first_seq=entry.seq,
                    started=entry.timestamp,
                    agent=entry.author,
                    resumed=entry.resumed,
                )
            )
        elif isinstance(entry, TurnEnded) and turn:
            turn.outcome, turn.answer_seq = entry.outcome, entry.answer_seq
            if entry.outcome == "interrupted":
                return  # That is noted whenever the session is next opened, perhaps days later.
        if turn:
            turn.duration = max(turn.duration, entry.timestamp - turn.started)

    def _add_event(self, event: Event, turn: Turn | None) -> None:
        if invocation_id := event.actions.rewind_before_invocation_id:
            self._rewind(invocation_id)
        if event.turnscope.summary:
            self._summaries.append((event.seq, event.turnscope.summary))
            self._revision = object()
        if not event.turnscope.hidden:
            self.pending.add(event)
            if turn and event.author == "user" and turn.user_seq is None:
                turn.user_seq = event.seq
        if turn and (usage := event.usage_metadata):
            parts = (usage.prompt_token_count or 0) + (usage.candidates_token_count or 0)
            turn.tokens = (turn.tokens or 0) + (usage.total_token_count or parts)

    def _rewind(self, invocation_id: str) -> None:
        for turn in reversed(self.turns):
            turn.rewound = True
            if turn.invocation_id == invocation_id and not turn.resumed:
                start = turn.first_seq
                break
        else:
            start = 0
        self._summaries = [each for each in self._summaries if each[0] < start]
        for call_id in [key for key, each in self.pending.items() if each.event.seq >= start]:
            del self.pending[call_id]
