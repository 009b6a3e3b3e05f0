"""The texts that may back an answer, and the search for one figure in them."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice, takewhile
from typing import Any, Literal

from .figures import Mention, find_mentions, fold
from .matching import exact_keys, keys_offered, rounded_keys
from .misfits import Misfit, Setting, misfit
from .probes import any_spelling, places, plain_spelling, spelt_places
from .units import currencies_in

SourceKind = Literal["observation", "tool_failure", "argument", "user", "instruction", "state"]

_READ_WHOLE = 120
"""A text this short is quicker to read than to search."""
_MOST_LOOKALIKES = 300
"""After reading this many places in one text, only a figure's plain spelling is sought there."""
_MOST_SPELT = 2000
_MARGIN = 48
_LEAD = 30
_BEFORE_BREAK = re.compile(r'.*[\n"\[{;|\t=]', re.DOTALL)
_MOST_PARTS = 20
_HEAD = 20_000
"""A text names its currency within this many characters, if it does at all."""


@dataclass(frozen=True, slots=True)
class Source:
    """Where a figure was found. With a `call_id`, the span is in that Observation's text."""

    kind: SourceKind
    seq: int
    call_id: str | None
    start: int
    end: int


@dataclass(eq=False, slots=True)
class Passage:
    """A text that may back an answer."""

    text: str
    kind: SourceKind = "observation"
    seq: int = 0
    call_id: str | None = None
    tool: str = ""
    args: Any = None
    """What the tool was called with."""
    _spelt: list[int] | None = field(default=None, repr=False)

    def source(self, start: int = 0, end: int = 0) -> Source:
        return Source(self.kind, self.seq, self.call_id, start, end)

    def spelt_places(self) -> list[int]:
        if self._spelt is None:
            self._spelt = list(islice(spelt_places(self.text), _MOST_SPELT))
        return self._spelt


@dataclass(frozen=True, slots=True)
class Hit:
    """A figure in a passage."""

    passage: Passage
    mention: Mention

    @property
    def source(self) -> Source:
        return self.passage.source(self.mention.start, self.mention.end)

    @property
    def text(self) -> str:
        return self.passage.text[self.mention.start : self.mention.end]

    def before(self, length: int) -> str:
        start = self.mention.start
        return fold(self.passage.text[max(start - length, 0) : start])


class Wanted:
    """A figure of the folded text `answer`, and the search for it."""

    def __init__(self, mention: Mention, answer: str) -> None:
        self.mention, self.answer = mention, answer

    def find(self, passages: Sequence[Passage], *, loosely: bool = False) -> Hit | None:
        """Its first exact match in `passages`, or else the first that it is a rounding of.

        `loosely` also takes one that has a `misfit`.
        """
        if not passages:
            return None

        def fitting(keys: Iterable[Hashable]) -> Iterator[Hit]:
            hits = _hits(frozenset(keys), passages)
            return (each for each in hits if loosely or self.misfit(each) is None)

        def first(keys: Iterable[Hashable]) -> Hit | None:
            return next(fitting(keys), None)

        ways = list(exact_keys(self.mention, self.answer))
        if hit := first(keys[0] for keys in ways if len(keys) == 1):
            return hit
        for key, *others in (keys for keys in ways if len(keys) > 1):
            for hit in islice(fitting([key]), _MOST_PARTS):
                if self._is_stray(hit):
                    if _stands_beside(hit, others):
                        return hit
                elif all(first([each]) for each in others):  # Such as a year that stands apart.
                    return hit
        return first(rounded_keys(self.mention, self.answer))

    def _is_stray(self, hit: Hit) -> bool:
        """A result's bare number, taken for a part of a date. Any 4 and 20 are not April 20."""
        is_part = bool(self.mention.dates) and not hit.mention.dates
        return is_part and hit.passage.kind == "observation"

    def misfit(self, hit: Hit) -> Misfit | None:
        """Why the same number in a result is not this figure."""
        start = self.mention.start
        said = Setting(self.mention, self.answer[max(start - _LEAD, 0) : start])
        is_result = hit.passage.kind == "observation"
        named = _currencies(hit.passage.text[:_HEAD]) if is_result and self.mention.currency else ()
        return misfit(said, Setting(hit.mention, hit.before(_LEAD)), named)


def _stands_beside(hit: Hit, keys: list[Hashable]) -> bool:
    text, start, end = hit.passage.text, hit.mention.start, hit.mention.end
    around = [Passage(text[max(start - _MARGIN, 0) : start]), Passage(text[end : end + _MARGIN])]
    return all(any(_hits(frozenset([key]), around)) for key in keys)


@lru_cache(maxsize=32)
def _currencies(text: str) -> set[str | None]:
    return currencies_in(fold(text))


def _hits(keys: frozenset[Hashable], passages: Iterable[Passage]) -> Iterator[Hit]:
    for passage in passages if keys else ():
        if len(passage.text) <= _READ_WHOLE:
            mentions: Iterable[Mention] = (
                mention for mention, offered in _read(passage.text) if not keys.isdisjoint(offered)
            )
        else:
            near = (each for at in _places(keys, passage) for each in mentions_at(passage.text, at))
            mentions = (each for each in near if not keys.isdisjoint(keys_offered(each)))
        for mention in mentions:
            hit = Hit(passage, mention)
            # What a failure only repeats of its own call is the model's guess.
            if not (passage.kind == "tool_failure" and is_echo(hit)):
                yield hit


def _places(keys: frozenset[Hashable], passage: Passage) -> Iterator[int]:
    loose, plain = _patterns(keys)
    lookalikes = places(loose, passage.text) if loose else iter(())
    yield from islice(lookalikes, _MOST_LOOKALIKES)
    if plain and next(lookalikes, None) is not None:
        yield from islice(places(plain, passage.text), _MOST_LOOKALIKES)
    yield from passage.spelt_places()


@lru_cache(maxsize=256)
def _patterns(keys: frozenset[Hashable]) -> tuple[str, str]:
    return any_spelling(keys), plain_spelling(keys)


@lru_cache(maxsize=2048)
def _read(text: str) -> list[tuple[Mention, frozenset[Hashable]]]:
    return [(each, frozenset(keys_offered(each))) for each in find_mentions(fold(text))]


def mentions_at(text: str, place: int) -> Iterator[Mention]:
    """The figures that cover one place of a text. Only its surroundings are read."""
    start, end = max(place - _MARGIN, 0), place + _MARGIN
    window = fold(text[start:end])
    if start:  # A comma at a cut makes what is left of a row read as cells.
        window = f",{window[1:]}"
    for each in _covering(window, place - start):
        yield replace(each, start=each.start + start, end=each.end + start)


@lru_cache(maxsize=1024)
def _covering(window: str, place: int) -> list[Mention]:
    before = _BEFORE_BREAK.match(window, 0, place)
    mentions = find_mentions(window, before.end() - 1 if before else 0)
    return [
        each for each in takewhile(lambda each: each.start <= place, mentions) if each.end > place
    ]


def is_echo(hit: Hit) -> bool:
    """Whether a tool's result holds this figure because its call did."""
    text = fold(hit.text)
    mention = replace(hit.mention, start=0, end=len(text), currency=None)
    return (
        Wanted(mention, text).find([Passage(f"{hit.passage.tool} {hit.passage.args}")]) is not None
    )


def figures_in(passage: Passage, most: int) -> list[Hit] | None:
    """Every figure of a short passage, or None if there are more than `most`."""
    if len(passage.text) > most * 200:
        return None
    mentions = (each for each in find_mentions(fold(passage.text)) if not each.incidental)
    hits = [Hit(passage, each) for each in islice(mentions, most + 1)]
    return hits if len(hits) <= most else None
