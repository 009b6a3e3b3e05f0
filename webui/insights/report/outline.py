"""Outlines a session's turns within a budget. Values are cut first, and then rows are left out."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby

from .quoting import name_of, quoted
from .rows import Row, rows_of
from .turns import SessionReport, TurnReport

_VALUE_CHARS = (8000, 4000, 2000, 1000, 500, 250, 120, 60)
"""The outline takes the first of these lengths at which every row fits."""
_MESSAGE_FACTOR = 5
"""A user's message, an instruction and an answer may be this many times as long as other values."""
_GAP_BYTES = 90
"""This much is set aside for each line that counts the rows left out."""
_NAMES_LISTED = 4
_STEPS_NAMED = 3


class _Rank(IntEnum):
    """When not all rows fit, those of the lower ranks are kept."""

    LAST_TURN = 0
    TROUBLE = 1
    EARLIER_TURN = 2
    ORDINARY = 3


@dataclass(frozen=True, slots=True)
class _Line:
    row: Row
    rank: _Rank
    step: str = ""
    distance: int = 0
    """How far the row is from the nearer end of its turn. The middle is left out first."""

    def text(self, chars: int) -> str:
        row = self.row
        if row.kind == "turn":
            return " ".join([row.label, *(quoted(each, 200) for each in row.values.values())])
        chars *= _MESSAGE_FACTOR if row.kind in ("user", "instruction", "answer") else 1
        values = (quoted(each, chars) for each in row.values.values() if each or row.observation)
        joint = " → " if row.observation else " "
        return f"  #{row.seq} {self.step}{row.label} {joint.join(values)}".rstrip()


def size_of(lines: Iterable[str]) -> int:
    return sum(len(line.encode(errors="replace")) + 1 for line in lines)


def outline(report: SessionReport, budget: int) -> list[str]:
    lines = [line for each in report.turns for line in _lines_of(each, each is report.turns[-1])]
    others = (row for entry in report.other_entries for row in rows_of(entry))
    if outside := [_Line(row, _Rank.EARLIER_TURN) for row in others if row.kind != "note"]:
        lines += [_Line(Row(0, "turn", "Outside the turns", {}), _Rank.EARLIER_TURN), *outside]
    for chars in _VALUE_CHARS:
        if _fit(lines, chars, budget):
            return [line.text(chars) for line in lines]
    return list(_abridged(lines, _VALUE_CHARS[-1], budget))


def _fit(lines: list[_Line], chars: int, budget: int) -> bool:
    return all((budget := budget - size_of([line.text(chars)])) >= 0 for line in lines)


def _lines_of(report: TurnReport, is_last: bool) -> Iterator[_Line]:
    turn, verdict = report.turn, report.verdict
    frame = _Rank.LAST_TURN if is_last else _Rank.EARLIER_TURN
    label, values = f"Turn {report.number}: {report.outcome}", {}
    if verdict:
        label += f"; verdict {verdict.label}: {verdict.summary}"
        if missing := ", ".join(dict.fromkeys(each.text for each in verdict.missing)):
            label, values = f"{label}; figures without a source:", {"figures": missing}
    yield _Line(Row(turn.started.seq, "turn", label, values), frame)

    # A call is shown on the line of its result, unless it has none.
    unanswered = {each.seq for each in report.calls if each.result is None}
    answered = {(each.seq, each.call.id) for each in report.calls}
    rows = [
        row
        for entry in turn.entries
        for row in rows_of(entry)
        if row.kind != "note"
        and (row.kind != "call" or row.seq in unanswered)
        and (not row.observation or (row.seq, row.observation.call_id) in answered)
    ]
    for place, row in enumerate(rows):
        if verdict and row.kind == "said" and row.seq == verdict.answer_seq:
            row = Row(row.seq, "answer", row.label.replace(" said", " answered"), row.values)
        if row.kind == "answer" or (turn.message and row.seq == turn.message.seq):
            rank = frame
        else:
            rank = _Rank.TROUBLE if is_last and _is_trouble(row) else _Rank.ORDINARY
        path = [name_of(title) for title in report.step_path(row.seq)[-_STEPS_NAMED:]]
        step = f"[{' > '.join(path)}] " if path else ""
        distance = min(place, len(rows) - 1 - place) if is_last else len(rows)
        yield _Line(row, rank, step, distance if rank == _Rank.ORDINARY else 0)


def _is_trouble(row: Row) -> bool:
    outcome = row.observation and row.observation.outcome
    return row.kind in ("error", "notice", "call", "asks") or outcome in ("error", "empty")


def _abridged(lines: list[_Line], chars: int, budget: int) -> Iterator[str]:
    kept: set[int] = set()
    order = sorted(range(len(lines)), key=lambda at: (lines[at].rank, lines[at].distance, -at))
    for at in order:
        new_gaps = 1 - len(kept & {at - 1, at + 1})
        budget -= size_of([lines[at].text(chars)]) + new_gaps * _GAP_BYTES
        if budget < 0 and lines[at].rank != _Rank.LAST_TURN:
            break
        kept.add(at)
    for is_kept, run in groupby(enumerate(lines), key=lambda each: each[0] in kept):
        if is_kept:
            yield from (line.text(chars) for _, line in run)
        else:
            yield _gap([line.row for _, line in run])


def _gap(rows: list[Row]) -> str:
    names = Counter(name_of(r.observation.tool) if r.observation else r.kind for r in rows)
    listed = [f"{name} ×{count}" for name, count in names.most_common(_NAMES_LISTED)]
    listed += ["others"] * (len(names) > _NAMES_LISTED)
    trouble = sum(map(_is_trouble, rows))
    seqs = [row.seq for row in rows if row.seq] or [0]
    told = f"  … #{min(seqs)} to #{max(seqs)} left out: {', '.join(listed)}"
    return f"{told}; {trouble} failed, empty or unanswered" if trouble else told
