"""Adds up the digests of many sessions, and leads from each sum back to its turns."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import ceil

from webui.log.storage import SessionInfo

from .calls import Usage
from .digest import Digest, Kind, Mark


@dataclass(slots=True)
class ToolFigures:
    name: str
    outcomes: Counter[str] = field(default_factory=Counter)
    durations: list[float] = field(default_factory=list)
    """Ascending."""

    @property
    def calls(self) -> int:
        return self.outcomes.total()

    def latency(self, share: float) -> float | None:
        """The time within which that share of the timed calls had ended."""
        return self.durations[ceil(share * len(self.durations)) - 1] if self.durations else None


@dataclass(frozen=True, slots=True)
class TurnBehind:
    session: SessionInfo
    start: int
    number: int
    seq: int
    """The entry that was counted: the turn's first such, or its slowest."""
    count: int
    duration: float | None


class Overview:
    """Digests come as JSON, and are parsed one at a time: thousands at once are slow to hold."""

    def __init__(self, digests: Iterable[tuple[SessionInfo, str]]) -> None:
        self._bodies = list(digests)
        self._counts: defaultdict[Mark, int] = defaultdict(int)
        self.spend: defaultdict[tuple[str, str, str | None], Usage] = defaultdict(Usage)
        """By day, model and endpoint."""
        self.usage = Usage()
        self.sessions = 0
        durations: defaultdict[str, list[float]] = defaultdict(list)
        for _, digest in self._digests():
            self.sessions += bool(digest.marks)
            for mark, seqs in digest.marks:
                self._counts[mark] += len(seqs)
            for tool, times in digest.durations.items():
                durations[tool] += times
            for day, model, endpoint, usage in digest.spend:
                self.spend[day, model, endpoint].merge(usage)
        for usage in self.spend.values():
            self.usage.merge(usage)
        tools: dict[str, ToolFigures] = {}
        for tool, outcome, count in self.groups("call"):
            tools.setdefault(tool, ToolFigures(tool)).outcomes[outcome] = count
        for tool, times in durations.items():
            tools[tool].durations = sorted(times)
        self.tools = sorted(tools.values(), key=_worst_first)

    def groups(self, kind: Kind) -> list[tuple[str, str, int]]:
        """The names, details and counts of that kind's marks, the commonest first."""
        found = [(*mark[1:], count) for mark, count in self._counts.items() if mark[0] == kind]
        return sorted(found, key=lambda group: (-group[2], group))

    def count(self, kind: Kind) -> int:
        return sum(count for mark, count in self._counts.items() if mark[0] == kind)

    def turns_behind(
        self, kind: str, name: str | None = None, detail: str | None = None
    ) -> list[TurnBehind]:
        """The newest first, or for `timed` the slowest. None stands for any name or detail."""
        wanted = {
            mark
            for mark in self._counts
            if mark[0] == kind and name in (None, mark[1]) and detail in (None, mark[2])
        }
        turns = [turn for each in self._digests() for turn in _turns_with(wanted, *each)]
        return sorted(turns, key=lambda turn: -(turn.duration or 0))

    def _digests(self) -> Iterator[tuple[SessionInfo, Digest]]:
        return ((info, Digest.model_validate_json(body)) for info, body in self._bodies)


def _worst_first(tool: ToolFigures) -> tuple[int, int, int, str]:
    return -tool.outcomes["error"], -tool.outcomes["empty"], -tool.calls, tool.name


def _turns_with(wanted: set[Mark], session: SessionInfo, digest: Digest) -> Iterator[TurnBehind]:
    starts = {number: start for start, number in reversed(digest.runs)}
    by_turn: defaultdict[int, list[tuple[int, float | None]]] = defaultdict(list)
    for mark, seqs in digest.marks:
        if mark in wanted:
            for place, seq in enumerate(seqs):
                runs = bisect_right(digest.runs, seq, key=lambda run: run[0])
                duration = digest.durations[mark[1]][place] if mark[0] == "timed" else None
                by_turn[digest.runs[runs - 1][1] if runs else 0].append((seq, duration))
    for number, found in sorted(by_turn.items(), reverse=True):
        seq, duration = min(found, key=lambda each: (-(each[1] or 0), each[0]))
        yield TurnBehind(session, starts.get(number, 0), number, seq, len(found), duration)
