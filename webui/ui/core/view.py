"""A session's log up to some moment, with what every part of the page needs to know of it."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

from webui.insights.verdicts import Answers, Verdict
from webui.log import (
    Entry,
    Event,
    PendingCalls,
    SummaryDetails,
)
from webui.log.turns import Turns
from webui.ui.render.i18n import t


class Fold(Protocol):
    def add(self, entry: Entry, /) -> object: ...


T = TypeVar("T", bound=Fold)


def speaker(event: Event) -> str:
    """The agent, or in a workflow the node, since its events go by the workflow's name."""
    return event.node_info.path.rpartition("/")[2].partition("@")[0] or event.author


class SessionView:
    def __init__(self, entries: Iterable[Entry] = (), *, complete: bool = True) -> None:
        self.entries: list[Entry] = []
        self.complete = complete
        """False while only the end of a long log has been read."""
        self.turns = Turns()
        self.pending = PendingCalls()
        self.verdicts: dict[int, Verdict] | None = None
        """A `Checker` fills in these verdicts. Without one, each is worked out on request."""
        self.has_checker = False
        """A replay and a live link have none, and borrow the verdicts of the whole session."""
        self.counts_are_ready = True
        """False until the answers that are likely to count as problems have been checked."""
        self.withdrawn: set[int] = set()
        """These replies were taken for answers, until their turns went on."""
        self._answer_seqs: set[int] = set()
        self._revision = object()
        self._summaries: list[tuple[int, SummaryDetails]] = []
        self._folds: dict[Callable[[], Fold], tuple[Any, int]] = {}
        for entry in entries:
            self.add(entry)

    @property
    def last_seq(self) -> int:
        return self.entries[-1].seq if self.entries else 0

    def entry(self, seq: int | None) -> Entry | None:
        index = seq - self.entries[0].seq if seq and self.entries else -1
        return self.entries[index] if 0 <= index < len(self.entries) else None

    def turns_named(self, first_seq: int, last_seq: int) -> str:
        """Names the turns that hold these entries, as in "Turns 1–2"."""
        first, last = self.turns.run_at(first_seq), self.turns.run_at(last_seq)
        if not (first and last):
            return t("timeline.earlier_turns")
        if first.number == last.number:
            return t("timeline.turn", number=first.number)
        return t("timeline.turns", first=first.number, last=last.number)

    def verdict(self, answer_seq: int | None) -> Verdict | None:
        """Returns None while the rest of the log is being read, or the answer is being checked."""
        if (
            answer_seq is None
            or answer_seq not in self._answer_seqs
            or answer_seq in self.withdrawn
        ):
            return None
        if self.verdicts is None:
            return self.fold(Answers).verdict(answer_seq) if self.complete else None
        return self.verdicts.get(answer_seq)

    @property
    def unchecked(self) -> int:
        """How many answers still wait for the `Checker`."""
        return 0 if self.verdicts is None else max(len(self._answer_seqs) - len(self.verdicts), 0)

    def add_verdicts(self, verdicts: Iterable[Verdict]) -> None:
        if self.verdicts is not None:
            self.verdicts.update((each.answer_seq, each) for each in verdicts)
            self._revision = object()

    def verdict_covering(self, seq: int) -> Verdict | None:
        """Returns the reply's verdict. For a stopped reply, that is the resumed answer's
        verdict."""
        entry = self.entry(seq)
        if isinstance(entry, Event) and entry.turnscope.is_broken_off:
            verdict = self.verdict(self.turns.holding(seq).runs[-1].answer_seq)
            return verdict if verdict and seq in dict(verdict.parts) else None
        return self.verdict(seq)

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
        """Returns a value that changes when the entry's row may, or None if it can at any time."""
        recent = [run.started for run in self.turns.runs[-2:]]
        settled = recent and seq < recent[0].seq and not recent[-1].resumed
        return self._revision if settled else None

    def fold(self, factory: Callable[[], T]) -> T:
        """Returns this view's fold of that kind, brought up to date."""
        fold: T
        fold, done = self._folds.get(factory) or (factory(), 0)
        for index in range(done, len(self.entries)):
            fold.add(self.entries[index])
        self._folds[factory] = fold, len(self.entries)
        return fold

    def fold_like(self, other: "SessionView") -> None:
        """Brings every fold that `other` has up to date here, so that this view can replace it."""
        for factory in other._folds:
            self.fold(factory)

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.turns.add(entry)
        if self.turns.open_run is None:
            self._revision = object()
        if isinstance(entry, Event):
            self._add_event(entry)
        elif (ended := self.turns.reopened_by(entry)) and ended.answer_seq:
            self.withdrawn.add(ended.answer_seq)
        elif (run := self.turns.runs[-1:]) and run[0].ended is entry and run[0].answer_seq:
            self._answer_seqs.add(run[0].answer_seq)
            self.withdrawn.discard(run[0].answer_seq)
            # A watched turn may be resumed and end with the same answer, which is checked again.
            if self.has_checker and self.verdicts:
                self.verdicts.pop(run[0].answer_seq, None)

    def _add_event(self, event: Event) -> None:
        if invocation_id := event.actions.rewind_before_invocation_id:
            self._rewind(self.turns.first_seq(invocation_id))
        if event.turnscope.summary:
            self._summaries.append((event.seq, event.turnscope.summary))
            self._revision = object()
        if not event.turnscope.hidden:
            self.pending.add(event)

    def _rewind(self, start: int) -> None:
        self._summaries = [each for each in self._summaries if each[0] < start]
        for call_id in [key for key, each in self.pending.items() if each.event.seq >= start]:
            del self.pending[call_id]
