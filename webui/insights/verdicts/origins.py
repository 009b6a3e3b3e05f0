"""Finds where the value of a call's argument first appeared."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import Any

from ..evidence import Passage, Source
from .history import Histories, latest

ADDRESS = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    r"|(?:https?://|www\.)[\w./:%?=&#~+-]*[\w/]"
    r"|\b[A-Z]{2}\d\d[A-Z\d]{10,30}\b",
    re.ASCII,
)
"""An email address, a web address or an IBAN."""
_CODE = re.compile(r"#?(?=.*\d)(?=.*[A-Za-z])[\w-]{5,}", re.ASCII)
_ID_NAME = re.compile(r"(?i:(?:^|_)(?:ids?|iban|account|phone|address\d?)$)|[a-z]Ids?$")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d")
_LONGEST_VALUE = 200
_MOST_VALUES = 24
_CHARS_SEARCHED = 500_000
"""How much of each kind of source is searched for one call, so that its cost has a bound."""


@dataclass(frozen=True, slots=True)
class Value:
    """One value among a call's arguments."""

    name: str
    text: str

    @property
    def is_identifier(self) -> bool:
        """Whether it is an id or an address, which a model has to copy and cannot work out."""
        is_code = _CODE.fullmatch(self.text) and not _MOMENT.match(self.text)
        return bool(is_code or ADDRESS.fullmatch(self.text) or _ID_NAME.search(self.name))


@dataclass(frozen=True, slots=True)
class Origin:
    value: Value
    source: Source | None
    """None when no source that was searched holds the value."""
    is_complete: bool
    """False when the session is so long that only its latest sources were searched."""

    @property
    def is_invented(self) -> bool:
        return self.is_complete and not self.source and self.value.is_identifier


def values_in(args: dict[str, Any]) -> list[Value]:
    """Returns the texts and numbers among the arguments, and the addresses inside each text."""
    return list(dict.fromkeys(islice(_values("", args), _MOST_VALUES)))


def _values(name: str, value: Any) -> Iterator[Value]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _values(str(key), each)
    elif isinstance(value, list):
        for each in value:
            yield from _values(name, each)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield Value(name, str(value).removesuffix(".0"))
    elif isinstance(value, str) and (text := value.strip()):
        if len(text) <= _LONGEST_VALUE:
            yield Value(name, text)
        yield from (Value(name, each[0]) for each in ADDRESS.finditer(text[:_CHARS_SEARCHED]))


def place_of(value: str, lowered: str) -> tuple[int, int] | None:
    """Returns the span of a value in a lower-case text, if it stands there as a whole."""
    wanted = re.sub(r"^(?:https?://|#)(?=.)|(?<=.)/$", "", value.lower())
    if wanted not in lowered:
        return None
    # An escaped line break, as in JSON, ends a word too.
    before = r"(?:(?<![a-z\d])(?<!\d[.,])|(?<=\\n))" if wanted[0].isascii() else ""
    after = r"(?![a-z\d])" if wanted[-1].isascii() else ""
    after = r"(?!\d|\.0*[1-9])" if wanted.isdecimal() else after
    match = re.compile(before + re.escape(wanted) + after).search(lowered, lowered.find(wanted))
    return match.span() if match else None


class ArgumentOrigins(Histories):
    """A fold that traces a call's arguments. What a model wrote earlier is no origin."""

    def of(self, seq: int, args: dict[str, Any]) -> list[Origin]:
        """Traces each value of a call whose result is the event at `seq`."""
        if not (history := self.at.get(seq)):
            return []
        passages, is_complete = list[Passage](), True
        given = history.said, history.instructions, history.state
        for kind in (*given, history.results, history.failures):
            earlier = latest(kind, seq)
            totals = accumulate(len(each.text) for each in earlier)
            kept = earlier[: sum(total <= _CHARS_SEARCHED for total in totals)]
            passages += kept
            is_complete &= not earlier or kept[-1:] == kind[:1]
        passages.sort(key=lambda each: each.seq)
        texts = [(each, each.text.lower()) for each in passages]
        return [Origin(each, _first(each.text, texts), is_complete) for each in values_in(args)]


def _first(value: str, texts: list[tuple[Passage, str]]) -> Source | None:
    for passage, lowered in texts:
        span = place_of(value, lowered)
        # A result that only repeats its own call's argument did not bring the value in.
        if span and not (passage.call_id and place_of(value, str(passage.args).lower())):
            return Source(passage.kind, passage.seq, passage.call_id, *span)
    return None
