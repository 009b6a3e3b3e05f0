"""Reads a source once, into an index of its values.

Every value is filed under numeric keys, so that a figure is looked up as a few ranges of keys.
A source is indexed in blocks. A block keeps only its sorted keys until a lookup lands in it,
which holds a large source to eight bytes a value.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from .figure import Source, SourceKind, Term
from .prose import fold
from .tables import Total, column_at, delimiter_of, is_json, totals_in
from .units import currencies_in, units_of_field
from .values import SPELT, Date, Value, read_values

Range = tuple[float, float]

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_JSON_BLOCK = re.compile(rf"""(?:{_STRING}|[^"',]+|.){{1,1000}}""", re.DOTALL)
_JSON_CELL = re.compile(rf"""{_STRING}|[^\s"',:\[\]{{}}]+""")
_LINES_BLOCK = re.compile(r"(?s:.{1,4000}).{0,4000}\S{0,100}")
_LINE_CELL = re.compile(r"[^\r\n]+")
_PLAIN_NUMBER = re.compile(r"-?\d{1,15}(?:\.\d{1,20})?", re.ASCII)
_LABELLED_NUMBER = re.compile(
    rf"(?=\D{{0,60}}+[\d.]++(?:@|\"?\Z))(?:(?!{SPELT})[^\d.\\])*+"
    r"(\d{1,15}(?:\.\d{1,9})?)(?:@\D+|\"?)",
    re.IGNORECASE,
)
_TIMESTAMP = re.compile(r'"?(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d)(?::\d\d(?:\.\d+)?)?Z?"?')
"""These three forms fill most cells of a large table, and their keys need no full reading."""
_FIELD = re.compile(r"""(\w+)\\?["']? ?[:=：] ?\\?["']?-?\Z""")
_SHORT_CELL = 60
_HEAD = 20_000
"""A text names its currency within this many characters, if it does at all."""
_MOST_BLOCKS = 40
"""A lookup gives up on a source after this many blocks whose values only resemble the figure."""
_MANY_LOOKUPS = 40
"""From this many figures on, merging the sources' keys is quicker than asking each source."""
_LONGEST_MERGED = 50_000


def date_key(date: Date) -> float:
    """Dates and times have negative keys, since a number's key is its size."""
    year, month, day = (part or 0 for part in date)
    return -(day * 1e6 + month * 1e4 + year + 1e4)


def time_key(minutes: int) -> float:
    return -1 - minutes


def code_key(code: str) -> float:
    """The key of version 3.11.4 is 3.11, so that a lookup of 3.11 meets it."""
    head = re.match(r"\d{1,30}(?:\.\d{1,30})?", code)
    return float(head[0]) if head else 0


def keys_of(value: Value) -> list[float]:
    keys = [*map(float, value.numbers), *map(date_key, value.dates), *map(time_key, value.minutes)]
    keys += [date.year for date in value.dates if date.year]
    return [code_key(value.code)] if value.code else keys


@dataclass(eq=False)
class Passage:
    """A text that may back an answer. It keeps its index, so keep it for the next answer."""

    text: str
    kind: SourceKind = "observation"
    seq: int = 0
    call_id: str | None = None
    tool: str = ""
    args: Any = None
    """The arguments of the call that returned the text."""

    def source(self, start: int = 0, end: int = 0) -> Source:
        return Source(self.kind, self.seq, self.call_id, start, end)

    def lookup(self, ranges: Sequence[Range]) -> Iterator["Hit"]:
        """Yields the values that have a key in one of the ranges, in the order of the text."""
        blocks = (each for each in self.blocks if each.holds(ranges))
        for block in islice(blocks, _MOST_BLOCKS):
            yield from (Hit(self, value) for value in block.lookup(ranges))

    def few_values(self, most: int) -> list["Hit"]:
        """Returns all the values of a short text, and none if it has more than `most`."""
        if len(self.blocks) != 1 or len(self.blocks[0].values) > most:
            return []
        return [Hit(self, value) for value in self.blocks[0].values]

    @cached_property
    def blocks(self) -> list["Block"]:
        block, cell = (
            (_JSON_BLOCK, _JSON_CELL) if is_json(self.text) else (_LINES_BLOCK, _LINE_CELL)
        )
        if self.delimiter:
            cell = re.compile(rf'"[^"\n]*"|[^{self.delimiter}\r\n]+')
        return [Block(self.text, *each.span(), cell) for each in block.finditer(self.text)]

    @cached_property
    def delimiter(self) -> str | None:
        return delimiter_of(self.text)

    @cached_property
    def totals(self) -> list[Total]:
        return totals_in(self.text)

    @cached_property
    def currencies(self) -> set[str | None]:
        return currencies_in(fold(self.text[:_HEAD]))

    @cached_property
    def call(self) -> "Passage":
        return Passage(str(self.args or ""), "argument", self.seq)


@dataclass(eq=False)
class Block:
    """A stretch of a text. Each cell (a line, a table's cell or a JSON value) is read alone."""

    text: str
    start: int
    end: int
    cell: re.Pattern[str]

    def holds(self, ranges: Sequence[Range]) -> bool:
        keys = self.keys
        return any(bisect_left(keys, low) < bisect_right(keys, high) for low, high in ranges)

    def lookup(self, ranges: Sequence[Range]) -> list[Value]:
        return [self.values[index] for index in sorted(_within(self._filed, ranges))]

    @cached_property
    def keys(self) -> Sequence[float]:
        cells = set(self.cell.findall(self.text, self.start, self.end))
        plain = set(filter(_PLAIN_NUMBER.fullmatch, cells))
        keys = set(map(abs, map(float, plain)))
        for cell in cells - plain:
            if stamp := _TIMESTAMP.fullmatch(cell):
                keys.update(*map(_keys_of_recurring, stamp.groups()))
            elif labelled := _LABELLED_NUMBER.fullmatch(cell):
                keys.add(float(labelled[1]))
            else:
                keys.update(*map(keys_of, _read(cell)))
        return array("d", sorted(keys))

    @cached_property
    def values(self) -> list[Value]:
        return [
            value._replace(start=cell.start() + value.start, end=cell.start() + value.end)
            for cell in self.cell.finditer(self.text, self.start, self.end)
            for value in _read(cell[0])
        ]

    @cached_property
    def _filed(self) -> list[tuple[float, int]]:
        return sorted((key, n) for n, value in enumerate(self.values) for key in keys_of(value))


def _read(cell: str) -> list[Value]:
    return _read_short(cell) if len(cell) <= _SHORT_CELL else list(read_values(cell))


@lru_cache(maxsize=8192)
def _read_short(cell: str) -> list[Value]:
    """Field names, dates and categories recur from row to row."""
    return list(read_values(cell))


@lru_cache(maxsize=8192)
def _keys_of_recurring(day_or_time: str) -> list[float]:
    return [key for value in read_values(day_or_time) for key in keys_of(value)]


def _within(filed: list[tuple[float, int]], ranges: Sequence[Range]) -> set[int]:
    """Returns the numbers that a sorted list has filed under the keys in the ranges."""
    spans = (
        (bisect_left(filed, (low,)), bisect_left(filed, (high, 2**63))) for low, high in ranges
    )
    return {number for first, last in spans for _, number in filed[first:last]}


@dataclass(frozen=True, slots=True)
class Hit:
    """A value in a passage."""

    passage: Passage
    value: Value

    @property
    def source(self) -> Source:
        return self.passage.source(self.value.start, self.value.end)

    @property
    def term(self) -> Term:
        written = self.passage.text[self.value.start : self.value.end]
        return Term("-" * self.value.negative + written, self.source)

    @property
    def lead(self) -> str:
        """The folded text just before the value."""
        return fold(self.passage.text[max(self.value.start - 40, 0) : self.value.start])

    @property
    def field(self) -> str:
        """The name of the value's column or field, or an empty string."""
        if delimiter := self.passage.delimiter:
            return fold(column_at(self.passage.text, delimiter, self.value.start))
        return name[1] if (name := _FIELD.search(self.lead)) else ""

    @property
    def units(self) -> list[str]:
        """The unit that is written beside the value, or else those that its field implies."""
        return [self.value.unit] if self.value.unit else units_of_field(self.field)


class Sources:
    """The passages that one answer may rest on, best first."""

    def __init__(self, passages: Sequence[Passage], lookups: int = 1) -> None:
        self.passages = passages
        merged = {
            n
            for n, each in enumerate(passages)
            if lookups >= _MANY_LOOKUPS and len(each.text) <= _LONGEST_MERGED
        }
        self._unmerged = set(range(len(passages))) - merged
        self._filed = sorted(
            (key, n) for n in merged for block in passages[n].blocks for key in block.keys
        )

    def lookup(self, ranges: Sequence[Range], kinds: Collection[str] = ()) -> Iterator[Hit]:
        """Yields the values in the ranges, from the passages of these kinds or else from all."""
        for n in sorted(self._unmerged | _within(self._filed, ranges)) if ranges else ():
            if not kinds or self.passages[n].kind in kinds:
                yield from self.passages[n].lookup(ranges)

    def latest(self, kind: SourceKind, most: int) -> list[Passage]:
        return list(islice((each for each in self.passages if each.kind == kind), most))
