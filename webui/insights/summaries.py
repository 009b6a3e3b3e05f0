"""The summaries of a session, and what each dropped from the events that it replaces."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import TypeVar

from webui.base.limits import SUMMARISED_FILE_CHARS
from webui.log import CompactionFailed, Entry, Event, SummaryDetails, live_events
from webui.log.history import is_under

from .evidence import Passage, Span
from .evidence.claims import Claim, claims_in
from .evidence.matching import find
from .evidence.numerals import Quantity
from .evidence.passages import Sources, keys_of
from .evidence.prose import fold, only_prose
from .evidence.values import MONTH, Value, read_values
from .transcript import Line, LineKind, lines_of
from .verdicts.admissions import admits_failure

_NOTEWORTHY_FIRST = ("user", "summary", "model", "ok")
"""What the user said cannot be looked up again, and what the model repeated mattered."""
_STATES_FACTS = ("user", "summary")
"""Elsewhere, one fact is put in too many ways to tell "4 guests" from "4 people"."""

_FAILURE = re.compile(r"(?<![a-z])(?:fail|error)|失败|错误", re.IGNORECASE)
_COUNTED = re.compile(
    r"[ -](people|children|night|week|[a-z]{4,}(?=s\b))| ?个?([人晚周月张间次件辆])"
)
_Counted = dict[tuple[Quantity, ...], set[str]]
"""For each number, the things that it counts."""
_CAPITALISED = r"[A-ZÀ-Þ][A-Za-zÀ-ÿ]++(?:-[A-Za-zÀ-ÿ]++){0,3}(?!_|-?\d)"
_NAME = re.compile(rf"(?<![\dA-Za-zÀ-ÿ'’_-]){_CAPITALISED}(?: {_CAPITALISED}){{0,5}}")
"""A name with digits, such as TP1353, is left to be listed as a figure."""
_SENTENCE_START = re.compile(r"(?:\A|[.!?:|\n])[\s\"“'(*_#>-]*\Z")
_WORD = re.compile(r"[a-zà-ÿ]{2,}")
_IDENTIFIER = re.compile(r"[A-Za-z\d_-]+")
_EXCERPTS, _EXCERPT_CHARS = 3, 160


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


L = TypeVar("L", bound=Loss)


@dataclass(frozen=True, slots=True)
class LostFigure(Loss):
    value: Hashable
    claim: Claim
    """The claim is kept so that a later summary can be searched for it."""
    rivals: frozenset[str] = frozenset()
    """What else the same number counts: "4 days" in a summary does not keep "4 people"."""


@dataclass(frozen=True, slots=True)
class Audit:
    originals: list[Original]
    figures: list[LostFigure]
    names: list[Loss]
    failures: list[Line]
    files: list[Line]
    """Attachments that no summariser reads in full: pictures, PDFs and very long texts."""

    @property
    def excerpts(self) -> list[Original]:
        """The first few lines that lost figures, each once, with those standing close together."""
        excerpts: list[Original] = []
        for figure in self.figures:
            excerpt = next((each for each in excerpts if each.line is figure.line), None)
            if not excerpt and len(excerpts) < _EXCERPTS:
                excerpts.append(Original(figure.line, [figure.span]))
            elif excerpt and figure.span.end - excerpt.lost[0].start <= _EXCERPT_CHARS:
                excerpt.lost.append(figure.span)
        return excerpts

    @property
    def other_figures(self) -> list[LostFigure]:
        quoted = [span for each in self.excerpts for span in each.lost]
        return [each for each in self.figures if each.span not in quoted]

    @property
    def loss_count(self) -> int:
        return len(self.figures) + len(self.names) + len(self.failures) + len(self.files)


def summary_text(event: Event) -> str:
    return event.actions.compaction.compacted_content.text if event.actions.compaction else ""


@dataclass
class Summary:
    event: Event
    details: SummaryDetails
    replaced: list[Event]
    """What the summariser read. For a rolling summary, the first is the previous summary."""
    previous: "Summary | None" = field(default=None, repr=False, compare=False)
    """The summary that this one rolls in."""
    rewound: bool = False

    @property
    def seq(self) -> int:
        return self.event.seq

    @property
    def text(self) -> str:
        return summary_text(self.event)

    @cached_property
    def audit(self) -> Audit:
        """All that the model no longer has: also what the summaries rolled into this one lost."""
        chain = [self]
        while previous := chain[-1].previous:
            chain.append(previous)
        steps = [each._own_audit for each in reversed(chain)]
        kept = _Kept(self.text)
        figures = _once([each for step in steps for each in step.figures], attrgetter("value"))
        names = _once([each for step in steps for each in step.names], attrgetter("span.text"))
        return Audit(
            self._own_audit.originals,
            [each for each in figures if not kept.has_figure(each)],
            [each for each in names if not kept.has_name(each.span)],
            _lost_failures([each for step in steps for each in step.failures], self.text),
            [each for step in steps for each in step.files],
        )

    @cached_property
    def _own_audit(self) -> Audit:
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
            while self._live_summaries and self._live_summaries[-1].seq > end:
                self._live_summaries.pop().rewound = True
        else:
            if details := entry.turnscope.summary:
                previous = self._rolled_in(entry, details)
                replaced = self._replaced(entry, details, previous)
                summary = Summary(entry, details, replaced, previous)
                self.attempts.append(summary)
                self._live_summaries.append(summary)
                self.texts.add(summary.text)
            self._live.append(entry)

    def _rolled_in(self, summary: Event, details: SummaryDetails) -> Summary | None:
        if details.trigger in ("tokens", "context_full"):
            for each in reversed(self._live_summaries):
                is_in_view = each.details.shared or each.event.branch == summary.branch
                if is_in_view and each.details.first_seq == details.first_seq:
                    return each
        return None

    def _replaced(
        self, summary: Event, details: SummaryDetails, previous: Summary | None
    ) -> list[Event]:
        rolled = [previous.event] if previous else []
        first = previous.details.last_seq + 1 if previous else details.first_seq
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


class _Kept:
    """What a summary's text holds."""

    def __init__(self, text: str) -> None:
        self._sources = Sources([Passage(text)])
        self._words = set(_WORD.findall(text.lower()))
        claims = claims_in(text)
        self._counted = _things_counted([text])
        self._roundings = [(*span, each) for each in claims for span in each.rounded_ranges]

    def has_figure(self, figure: LostFigure) -> bool:
        value = figure.claim.value
        counted = self._counted.get(value.numbers)
        if counted and counted <= figure.rivals:
            return False
        return find(figure.claim, self._sources) is not None or any(
            low <= key <= high and claim.matches(value, rounded=True)
            for key in keys_of(value)
            for low, high, claim in self._roundings
        )

    def has_name(self, name: Span) -> bool:
        return not self._words.isdisjoint(_WORD.findall(name.text.lower()))


def _audit(text: str, replaced: list[Event]) -> Audit:
    """One step's losses. Every failure is listed, since a later summary may yet drop it."""
    originals = [Original(line) for event in replaced for line in _lines(event)]
    kept = _Kept(text)
    figures: list[LostFigure] = []
    names: list[Loss] = []
    counted = _things_counted(
        each.line.text for each in originals if each.line.kind in _STATES_FACTS
    )
    for original in (each for each in originals if each.line.kind in _NOTEWORTHY_FIRST):
        for figure in _figures(original.line, counted):
            if not kept.has_figure(figure):
                figures.append(figure)
                original.lost.append(figure.span)
        taken = {index for span in original.lost for index in (span.start, span.end - 1)}
        for span in _names(original.line.text):
            if taken.isdisjoint(range(span.start, span.end)) and not kept.has_name(span):
                names.append(Loss(span, original.line))
                original.lost.append(span)
        original.lost.sort(key=lambda span: span.start)
    failures = [each.line for each in originals if each.line.kind in ("empty", "error")]
    files = [line for event in replaced for line in _unread_files(event)]
    return Audit(originals, figures, names, failures, files)


def _once(losses: list[L], key: Callable[[L], Hashable]) -> list[L]:
    """Each loss once, where it matters most."""
    first: dict[Hashable, L] = {}
    for loss in sorted(losses, key=lambda each: _NOTEWORTHY_FIRST.index(each.line.kind)):
        first.setdefault(key(loss), loss)
    return list(first.values())


def _lines(event: Event) -> Iterator[Line]:
    if event.actions.compaction:
        yield Line(event.seq, "summary", "", summary_text(event))
        return
    yield from lines_of(event)
    for name, text in _attachments(event):
        if text:
            kind: LineKind = "user" if event.author == "user" else "model"
            yield Line(event.seq, kind, name, text[:SUMMARISED_FILE_CHARS])


def _unread_files(event: Event) -> Iterator[Line]:
    for name, text in _attachments(event):
        if text is None or len(text) > SUMMARISED_FILE_CHARS:
            yield Line(event.seq, "user", name, "")


def _attachments(event: Event) -> Iterator[tuple[str, str | None]]:
    """Each file's name, and its text if it has one."""
    for part in event.content.parts if event.content else ():
        if blob := part.inline_data:
            yield blob.display_name or blob.mime_type, blob.as_text()
        elif file := part.file_data:
            yield file.display_name or file.file_uri, None


def _figures(line: Line, counted: _Counted) -> Iterator[LostFigure]:
    """Each figure of the line, as it would be listed if it were lost."""
    end = 0
    for claim in claims_in(line.text):
        span, value = _whole_span(claim, line.text), claim.value
        if span.start < end:
            continue  # It is another part of the same identifier.
        end = span.end
        key = span.text if value.unit == "name" else tuple(keys_of(value)[:1])
        thing = _thing(value, claim.text) if line.kind in _STATES_FACTS else ""
        rivals = frozenset(counted.get(value.numbers, set()) - {thing, ""} if thing else ())
        yield LostFigure(span, line, key, claim, rivals)


def _whole_span(claim: Claim, text: str) -> Span:
    """The digits of a name are listed with its letters."""
    start, end = claim.value.start, claim.value.end
    if claim.value.unit == "name" and (name := claim.inside(_IDENTIFIER)):
        start, end = name.start(), max(name.end(), end)
    return Span(text[start:end], start, end)


def _things_counted(texts: Iterable[str]) -> _Counted:
    counted: _Counted = defaultdict(set)
    for text in map(fold, texts):
        for value in (each for each in read_values(text) if each.numbers):
            counted[value.numbers].add(_thing(value, text))
    return counted


def _thing(value: Value, text: str) -> str:
    """What a number counts or measures, if the word after it says."""
    word = _COUNTED.match(text, value.end)
    return value.unit or (word[1] or word[2] if word else "")


def _names(text: str) -> Iterator[Span]:
    """Yields the capitalised names, leaving out months and each sentence's first word."""
    prose = only_prose(text)
    for match in _NAME.finditer(prose):
        start, end = match.span()
        if _SENTENCE_START.search(prose, max(start - 12, 0), start):
            start += len(match[0].partition(" ")[0]) + 1
        if start < end and not re.fullmatch(MONTH, text[start:end].lower()):
            yield Span(text[start:end], start, end)


def _lost_failures(failures: list[Line], summary: str) -> list[Line]:
    """A summary keeps a failure by speaking of one, and naming the tool if several failed."""
    if not (admits_failure(summary) or _FAILURE.search(summary)):
        return failures
    if len({each.name for each in failures}) == 1:
        return []
    words = summary.lower().replace("_", " ")
    return [each for each in failures if each.name.lower().replace("_", " ") not in words]
