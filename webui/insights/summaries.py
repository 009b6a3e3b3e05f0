"""The summaries of a session, and what each dropped from the events that it replaces."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from webui.log import CompactionFailed, Entry, Event, SummaryDetails, live_events
from webui.log.history import is_under

from .evidence import Evidence, Passage, Span, unknown_names
from .figures import MONTH, find_mentions, fold
from .matching import keys_offered, keys_wanted
from .prose import admits_failure, only_prose
from .transcript import Line, lines_of

_NOTEWORTHY_FIRST = ("user", "summary", "model", "ok")
"""What the user said cannot be looked up again, and what the model repeated mattered."""

_FAILURE = re.compile(r"(?<![a-z])(?:fail|error)|失败|错误", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Original:
    """A line that the summary stands for."""

    line: Line
    lost: list[Span] = field(default_factory=list)
    """In order, and never overlapping."""


@dataclass(frozen=True, slots=True)
class Loss:
    span: Span
    line: Line


@dataclass(frozen=True, slots=True)
class Audit:
    originals: list[Original]
    figures: list[Loss]
    names: list[Loss]
    failures: list[Line]

    @property
    def loss_count(self) -> int:
        return len(self.figures) + len(self.names) + len(self.failures)


def summary_text(event: Event) -> str:
    return event.actions.compaction.compacted_content.text if event.actions.compaction else ""


@dataclass
class Summary:
    event: Event
    details: SummaryDetails
    replaced: list[Event]
    """What the summariser read. For a rolling summary, the first is the previous summary."""

    @property
    def seq(self) -> int:
        return self.event.seq

    @property
    def text(self) -> str:
        return summary_text(self.event)

    @cached_property
    def audit(self) -> Audit:
        return _audit(self.text, self.replaced)


class Summaries:
    """A session's summaries and its failures to make one. Fold entries in with `add`."""

    def __init__(self, log: Iterable[Entry] = ()) -> None:
        self.attempts: list[Summary | CompactionFailed] = []
        self.texts: set[str] = set()
        self.failures = 0
        self._live: list[Event] = []
        self._live_summaries: list[Summary] = []
        for entry in log:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        if isinstance(entry, CompactionFailed):
            self.attempts.append(entry)
            self.failures += 1
        elif not isinstance(entry, Event) or entry.turnscope.hidden:
            return
        elif entry.actions.rewind_before_invocation_id:
            self._live = live_events([*self._live, entry])
            end = self._live[-1].seq if self._live else 0
            self._live_summaries = [each for each in self._live_summaries if each.seq <= end]
        else:
            if details := entry.turnscope.summary:
                summary = Summary(entry, details, self._replaced(entry, details))
                self.attempts.append(summary)
                self._live_summaries.append(summary)
                self.texts.add(summary.text)
            self._live.append(entry)

    def _replaced(self, summary: Event, details: SummaryDetails) -> list[Event]:
        rolled, first = [], details.first_seq
        if details.trigger in ("tokens", "context_full"):
            earlier = reversed(self._live_summaries)
            if previous := next((e for e in earlier if e.details.first_seq == first), None):
                rolled, first = [previous.event], previous.details.last_seq + 1
        start, end = (
            bisect_left(self._live, seq, key=attrgetter("seq"))
            for seq in (first, details.last_seq + 1)
        )
        return rolled + [
            event
            for event in self._live[start:end]
            if not event.actions.compaction
            and (details.shared or is_under(summary.branch, event.branch))
        ]


def _audit(text: str, replaced: list[Event]) -> Audit:
    """Each loss is listed once, where it matters most."""
    originals = [Original(line) for event in replaced for line in _lines(event)]
    evidence, kept = Evidence([Passage(text)]), _keys_of_summary(text)
    figures: dict[Hashable, Loss] = {}
    names: dict[str, Loss] = {}
    for kind in _NOTEWORTHY_FIRST:
        for original in (each for each in originals if each.line.kind == kind):
            for key, span in _lost_figures(original.line.text, evidence, kept):
                figures.setdefault(key, Loss(span, original.line))
                original.lost.append(span)
            taken = {index for span in original.lost for index in (span.start, span.end - 1)}
            for span in unknown_names(original.line.text, evidence):
                if taken.isdisjoint(range(span.start, span.end)) and not _is_month(span):
                    names.setdefault(span.text, Loss(span, original.line))
                    original.lost.append(span)
            original.lost.sort(key=lambda span: span.start)
    failures = _lost_failures(originals, text)
    return Audit(originals, list(figures.values()), list(names.values()), failures)


def _lines(event: Event) -> Iterable[Line]:
    if event.actions.compaction:
        return [Line(event.seq, "summary", "", summary_text(event))]
    return lines_of(event)


def _keys_of_summary(text: str) -> set[Hashable]:
    """The keys of every figure that one in the summary may be a rounding of."""
    text = fold(text)
    mentions = (each for each in find_mentions(text) if not each.incidental)
    return {keys[0] for each in mentions for keys in keys_wanted(each, text) if len(keys) == 1}


def _lost_figures(
    original: str, summary: Evidence, kept: set[Hashable]
) -> Iterator[tuple[Hashable, Span]]:
    text = fold(only_prose(original))
    for mention in find_mentions(text):
        keys = list(keys_offered(mention))
        if not mention.incidental and kept.isdisjoint(keys) and not summary.find(mention, text):
            value = next(iter([*(each.reduced() for each in mention.numbers), *keys]))
            yield value, Span(original[mention.start : mention.end], mention.start, mention.end)


def _is_month(name: Span) -> bool:
    return re.fullmatch(MONTH, name.text.lower()) is not None


def _lost_failures(originals: list[Original], summary: str) -> list[Line]:
    """A summary keeps a failure by speaking of one, and naming the tool if several failed."""
    failures = [each.line for each in originals if each.line.kind in ("empty", "error")]
    if not (admits_failure(summary) or _FAILURE.search(summary)):
        return failures
    if len({each.name for each in failures}) == 1:
        return []
    words = summary.lower().replace("_", " ")
    return [each for each in failures if each.name.lower().replace("_", " ") not in words]
