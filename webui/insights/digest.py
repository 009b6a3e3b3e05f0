"""Boils a session down to what an overview of many needs."""

import re
from datetime import datetime
from typing import Literal

from pydantic import Field

from webui.base.escapes import unescaped
from webui.base.records import Record
from webui.insights.flags import pattern_of
from webui.log import (
    CompactionFailed,
    Entry,
    Event,
    Failure,
    Observation,
    Retry,
    TurnEnded,
    TurnStarted,
)
from webui.log.observation import TOOL_ERROR

from .cache import explain_miss
from .calls import Call, Calls, Usage
from .counts import Counts, fails_turn
from .requests import Request
from .verdicts import Answers, Verdict

Kind = Literal[
    "turn",
    "call",  # tool, outcome
    "timed",  # tool
    "failure",  # "tool" or "turn" or "summary", then a name; the words
    "unverified",  # reason
    "retry",  # cause
    "miss",  # cause
    "spend",  # day, model
]
Mark = tuple[Kind, str, str]
"""What an entry is counted as. The comments above say what the two strings hold."""

_MISSES_EXAMINED = 100
"""In one session. Each takes a read of the whole prompt, so the work would grow as a square."""

_CAUSE_CHARS = 120
_LAST_MOMENT = 2**35
_VARYING = re.compile(
    r"\b(?![45]\d\d\b)(?:(?=[\w-]*\d)[\w-]{12,}|\d+(?:[.:,-]\d+)*)", flags=re.ASCII
)
"""Ids and numbers, but not an HTTP status."""


class Digest(Record):
    """Of live entries only: nothing that was injected, replayed, edited or copied."""

    marks: list[tuple[Mark, list[int]]] = Field(default_factory=list)
    """Each with the sequence numbers of its entries."""
    durations: dict[str, list[float]] = Field(default_factory=dict)
    """By tool, in the order of its `timed` mark."""
    spend: list[tuple[str, str, str | None, Usage]] = Field(default_factory=list)
    """By day, model and endpoint."""
    runs: list[tuple[int, int]] = Field(default_factory=list)
    """Where each run of a turn starts, and the turn's number."""
    unverified: int = 0
    hit_rate: float | None = None
    """These two are as the session's own header has them, whether live or not."""


class Digester:
    """Fold entries in with `add`. Those that `earlier` covers are not judged again."""

    def __init__(self, copied: int = 0, earlier: Digest | None = None, covered: int = 0) -> None:
        earlier = earlier or Digest()
        self.last_seq = 0
        self.calls = Calls()
        self._copied, self._covered = copied, covered
        self._counts = Counts()
        self._answers = Answers()
        self._not_live: set[int] = set()
        self._tampered_turns: set[str] = set()
        self._marks = dict(earlier.marks)
        self._durations = earlier.durations
        self._spend = {(day, model, url): usage for day, model, url, usage in earlier.spend}
        self._runs = earlier.runs
        self._unverified = earlier.unverified
        self._misses = sum(len(seqs) for mark, seqs in earlier.marks if mark[0] == "miss")

    @property
    def problems(self) -> int:
        return self._counts.problems + self._unverified

    def digest(self) -> Digest:
        return Digest(
            marks=list(self._marks.items()),
            durations=self._durations,
            spend=[(*key, usage) for key, usage in self._spend.items()],
            runs=self._runs,
            unverified=self._unverified,
            hit_rate=self.calls.usage.hit_rate,
        )

    def add(self, entry: Entry) -> Call | None:
        """Returns a call that missed the cache: give `add_miss` its request and the previous."""
        self.last_seq, spent = entry.seq, len(self.calls.spent)
        self.calls.add(entry)
        self._counts.add(entry)
        answer_seq = self._answers.add(entry)
        if isinstance(entry, Event):
            self._note_origins(entry)
        if entry.seq <= self._covered:
            return None
        if answer_seq:
            self._add_verdict(self._answers.verdict(answer_seq))
        elif withdrawn := self._answers.withdrawn_by(entry):
            self._remove_verdict(withdrawn)
        if entry.seq <= self._copied:
            return None
        self._add_own(entry)
        for call in self.calls.spent[spent:]:
            self._add_spend(call)
        miss = self.calls.latest_miss
        if not miss or miss.seq != entry.seq or miss.record.origin:
            return None
        self._misses += 1
        if self._misses <= _MISSES_EXAMINED:
            return miss
        self._mark(entry.seq, "miss", "unexamined")
        return None

    def add_miss(self, call: Call, request: Request | None, previous: Request | None) -> None:
        if miss := explain_miss(self.calls, call, request, previous):
            self._mark(call.seq, "miss", miss.cause)

    def _note_origins(self, event: Event) -> None:
        call, observations = event.turnscope.model_call, event.turnscope.observations or ()
        if call and call.origin:
            self._not_live.add(event.seq)
        if any(each.origin in ("injected", "edited") for each in observations):
            self._not_live.add(event.seq)
            self._tampered_turns.add(event.invocation_id)

    def _add_verdict(self, verdict: Verdict) -> None:
        if verdict.kind != "unverified":
            return
        self._unverified += 1
        involved = {verdict.answer_seq, *(call.seq for call in verdict.failed_calls)}
        provoked = verdict.invocation_id in self._tampered_turns or involved & self._not_live
        if verdict.answer_seq > self._copied and not provoked:
            self._mark(verdict.answer_seq, "unverified", verdict.reason)

    def _remove_verdict(self, verdict: Verdict) -> None:
        if verdict.kind != "unverified":
            return
        self._unverified -= 1
        mark: Mark = ("unverified", verdict.reason, "")
        if seqs := [seq for seq in self._marks.pop(mark, ()) if seq != verdict.answer_seq]:
            self._marks[mark] = seqs

    def _add_own(self, entry: Entry) -> None:
        if isinstance(entry, TurnStarted):
            self._runs.append((entry.seq, entry.number))
            if not entry.resumed:
                self._mark(entry.seq, "turn")
        elif isinstance(entry, TurnEnded) and entry.outcome == "interrupted":
            self._mark(entry.seq, "failure", "turn:")
        elif isinstance(entry, Retry) and not entry.injected:
            self._mark(entry.seq, "retry", entry.cause)
        elif isinstance(entry, CompactionFailed):
            self._add_failure(entry.seq, "summary", entry.failure)
        elif isinstance(entry, Event):
            if fails_turn(entry) and entry.seq not in self._not_live:
                told = Failure(error_type=str(entry.error_code), message=entry.error_message or "")
                self._add_failure(entry.seq, "turn", entry.turnscope.failure or told)
            for observation in entry.turnscope.observations or ():
                self._add_observation(entry.seq, observation)

    def _add_failure(self, seq: int, place: str, failure: Failure) -> None:
        # An error with a remedy is one of ours, whose name is its cause in any provider's words.
        words = "" if failure.remedy and not failure.traceback else _cause(failure.message)
        self._mark(seq, "failure", f"{place}:{failure.error_type}", words)

    def _add_observation(self, seq: int, seen: Observation) -> None:
        if seen.origin or not seen.outcome:
            return
        self._mark(seq, "call", seen.tool, seen.outcome)
        if seen.duration is not None:
            self._mark(seq, "timed", seen.tool)
            self._durations.setdefault(seen.tool, []).append(round(seen.duration, 4))
        if seen.outcome == "error":
            pattern = unescaped(pattern_of(seen))
            words = _cause(pattern.removeprefix(f"{TOOL_ERROR} ").removeprefix(f"{seen.tool} "))
            self._mark(seq, "failure", f"tool:{seen.tool}", words)

    def _add_spend(self, call: Call) -> None:
        if not call.record.origin:
            day, record = local_time(call.ended).date().isoformat(), call.record
            self._spend.setdefault((day, record.model, record.base_url), Usage()).add(call)
            self._mark(call.seq, "spend", day, record.model)

    def _mark(self, seq: int, kind: Kind, name: str = "", detail: str = "") -> None:
        self._marks.setdefault((kind, name, detail), []).append(seq)


def local_time(timestamp: float) -> datetime:
    """A log from elsewhere may hold any number, and a calendar ends."""
    return datetime.fromtimestamp(min(max(86_400, timestamp), _LAST_MOMENT))


def _cause(words: str) -> str:
    return _VARYING.sub("*", " ".join(words[: 2 * _CAUSE_CHARS].split()))[:_CAUSE_CHARS]
