"""Rows arranged under the steps that they belong to. The chat and the timeline share this."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Generic, TypeVar

from webui.insights.steps import Step, Steps
from webui.log import (
    CompactionFailed,
    Entry,
    Event,
    Notice,
    Observation,
    ParameterAdapted,
    Retry,
)
from webui.log.notes import ApiCall
from webui.log.turns import Turns

_CHANGED = ("injected", "edited")


@dataclass(eq=False, slots=True)
class TreeRow:
    entry: Entry
    step: Step
    seq: int
    index: int = 0
    """This tells apart the rows of one entry."""
    is_pinned: bool = False
    """A pinned row stays in view when its step is folded."""


Row = TypeVar("Row", bound=TreeRow)


class Outline(Generic[Row]):
    """A tree as one list, in which a step stands for its heading.

    Only the last turn can change, so only that one is arranged again.
    """

    def __init__(self, tree: "StepTree[Row]", arrange: Callable[[Step], list[Row | Step]]) -> None:
        self.tree = tree
        self._arrange = arrange
        self._rows: list[Row | Step] = []
        self._resume_at = 0, 0
        self._entries = 0

    def rows(self) -> Sequence[Row | Step]:
        steps = self.tree.steps
        if self._entries != len(steps.by_seq):
            self._entries, (first, kept) = len(steps.by_seq), self._resume_at
            del self._rows[kept:]
            for index in range(first, len(steps.turns)):
                self._resume_at = index, len(self._rows)
                self._rows += self._arrange(steps.turns[index])
        return self._rows


@dataclass(slots=True)
class _Walk(Generic[Row]):
    is_open: Callable[[Step], bool]
    keeps: Callable[[Row | Step], bool]
    skipped: Row | None
    rows: list[Row | Step] = field(default_factory=list)


class StepTree(Generic[Row]):
    """A fold whose subclass makes the rows of each entry, in `_add_rows`."""

    def __init__(self) -> None:
        self.steps = Steps()
        self._turns = Turns()
        self.by_seq: dict[int, Row] = {}
        """The first row that shows each entry."""
        self.lifted: dict[Step, Row] = {}
        """By turn: a row that is shown outside its step."""
        self._items: dict[Step, list[Row | Step]] = {}
        self._unfolded = Outline(self, lambda turn: self.arrange(turn, lambda _: True))

    @property
    def rows(self) -> Sequence[Row | Step]:
        """All the rows, for a browser that folds them by itself."""
        return self._unfolded.rows()

    def add(self, entry: Entry) -> None:
        step = self.steps.add(entry)
        self.items_of(step)
        self._turns.add(entry)
        if (ended := self._turns.reopened_by(entry)) and ended.answer_seq:
            self._withdraw_answer(step, ended.seq, ended.answer_seq)
        self._add_rows(entry, step)

    def items_of(self, step: Step) -> list[Row | Step]:
        """The step's own rows and the steps inside it, in the order in which they began."""
        if step not in self._items:
            self._items[step] = []
            if step.parent:
                self.items_of(step.parent).append(step)
        return self._items[step]

    def arrange(self, turn: Step, is_open: Callable[[Step], bool]) -> list[Row | Step]:
        """The turn's rows, without those that a folded step hides."""
        return self._arrange(turn, _Walk(is_open, is_pinned, self.lifted.get(turn)), shown=True)

    def search(self, turn: Step, matches: Callable[[Row | Step], bool]) -> list[Row | Step]:
        """The turn's rows that match, under the headings of their steps."""
        walk = _Walk(lambda _: False, matches, self.lifted.get(turn))
        return self._arrange(turn, walk, shown=False)

    def _add_rows(self, entry: Entry, step: Step) -> None:
        raise NotImplementedError

    def _withdraw_answer(self, turn: Step, end_seq: int, answer_seq: int) -> None:
        """The turn goes on, so its end is dropped and its answer is one more reply of a step."""
        if end := self.by_seq.pop(end_seq, None):
            self._items[end.step].remove(end)
        if answer := self.by_seq.get(answer_seq):
            answer.is_pinned = stands_out(answer.entry)
        self.lifted.pop(turn, None)

    def _append(self, row: Row) -> None:
        self._items[row.step].append(row)
        self.by_seq.setdefault(row.seq, row)

    def _arrange(self, turn: Step, walk: _Walk[Row], *, shown: bool) -> list[Row | Step]:
        items = [each for each in self._outermost(turn) if each is not walk.skipped]
        items += filter(None, [walk.skipped])
        items.sort(key=attrgetter("seq"))
        self._walk(items, walk, shown=shown, skipped=None)
        return walk.rows

    def _outermost(self, step: Step) -> Iterator[Row | Step]:
        for item in self._items[step]:
            if isinstance(item, Step) and item.is_whole_turn:
                yield from self._outermost(item)
            else:
                yield item

    def _walk(
        self, items: list[Row | Step], walk: _Walk[Row], *, shown: bool, skipped: Row | None
    ) -> None:
        rows = walk.rows
        for item in items:
            if isinstance(item, Step):
                rows.append(item)
                is_open = shown and walk.is_open(item)
                self._walk(self._items[item], walk, shown=is_open, skipped=walk.skipped)
                if not shown and rows[-1] is item and not walk.keeps(item):
                    rows.pop()
            elif item is not skipped and (shown or walk.keeps(item)):
                rows.append(item)


def key_of(step: Step) -> str:
    """Names a step within its session, in the page's state and in the HTML."""
    return f"{step.seq}.{step.depth}"


def tree_attributes(item: TreeRow | Step, path: Sequence[Step]) -> dict[str, object]:
    """What CSS indents a row by, and what `exported.js` folds it by. `path` encloses the row."""
    return {
        "data-depth": len(path),
        "style": f"--depth: {min(len(path), 6)}",
        "data-within": " ".join(map(key_of, path)) or None,
        "data-pinned": "" if path and is_pinned(item) else None,
    }


def is_pinned(item: TreeRow | Step) -> bool:
    return item.failure is not None if isinstance(item, Step) else item.is_pinned


def result_stands_out(observation: Observation) -> bool:
    """Whether the result is flagged, cut or tampered with."""
    is_changed = observation.origin in _CHANGED or observation.edited_from is not None
    is_flagged = observation.outcome in ("error", "empty")
    return is_changed or is_flagged or bool(observation.shortened_from)


def stands_out(entry: Entry) -> bool:
    """Whether the entry tells of a problem, or of an experiment's change."""
    if isinstance(entry, Event):
        details, call = entry.turnscope, entry.turnscope.model_call
        is_unreadable = details.step is not None and details.step.kind == "unreadable"
        if entry.error_code or details.cut or is_unreadable or (call and call.origin in _CHANGED):
            return True
        return any(map(result_stands_out, details.observations or ()))
    if isinstance(entry, ApiCall):
        return entry.problem is not None
    return isinstance(entry, Retry | ParameterAdapted | CompactionFailed | Notice)
