"""Decides which values a figure of an answer may stand for, allowing for rounding and spelling."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from .numerals import Quantity
from .passages import Range, date_key, keys_of, time_key
from .prose import clause_at, fold, only_prose, sentence_at
from .values import MEASURE_WORD, MONTH, Date, Value, read_values

_ROUNDED_PRICES_FROM = 10_000
"""Below this, a price that ends in zeros is meant exactly: $130 is not 127."""
_LEEWAY = {None: (0.5, 0.5), "over": (0, 0.999), "under": (0.9, 0), "about": (0.9, 0.999)}
"""How far below and above a figure its source may lie, in units of the figure's last digit."""
_HEDGE_BEFORE = re.compile(
    r"(?:(?P<over>over|above|(?:more|greater|higher) than|at least|exceed\w*|超过|逾|至少)"
    r"|(?P<under>under|below|(?:less|fewer|lower) than|nearly|almost|不到|不足|将近)"
    r"|(?P<about>about|around|roughly|approx\w*\.?|close to|some|[~≈]|约为?|大概|近))"
    r"[ *$€£¥]{0,4}\Z"
)
_HEDGE_AFTER = re.compile(
    r"(?P<over>[+多余](?![$\d]))|(?P<about> or so|[^\d，。]{0,4}(?:左右|上下))"
)
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_WEEKDAY = rf"({'|'.join(_WEEKDAYS)})(?:s|rs|[a-z]{{0,3}}day)?"
_WEEKDAY_BEFORE = re.compile(rf"\b{_WEEKDAY}\.?,? (?:the )?\Z")
_WEEKDAY_AFTER = re.compile(rf" ?\({_WEEKDAY}\)|[ (（]*(?:周|星期)([一二三四五六日天])")
_DAY_SUFFIX = re.compile(r"(?:st|nd|rd|th)\b| ?[日号]")
_MONTH_NEARBY = re.compile(rf"(?<![a-z]){MONTH}|月")
_SHORT_DATE = re.compile(r"(?<![\d./])(\d\d?)/(\d\d?)(?![\d/]|\.\d)")
_BEFORE_HOUR = re.compile(r"\b(?:at|from|to|until|till|by) \Z")
_IN_STOCK = re.compile(
    r"[a-z]+ (?:[a-z]+ ){0,2}?(?:left|remain(?:ing)?|in stock)\b"
    rf"|(?:(?<=[剩余])|(?<=剩下|余票|库存|[还仅只]有))[两二三四五六七八九十]{MEASURE_WORD}"
)
"""A small spelt number is a claim after all when it says how many are left."""


@dataclass(eq=False)
class Claim:
    """A value that a text states, with the words around it."""

    value: Value
    written: str
    text: str
    """The whole text, folded."""

    @property
    def sentence(self) -> str:
        return sentence_at(self.text, self.value.start, self.value.end)

    @property
    def clause(self) -> str:
        return clause_at(self.text, self.value.start, self.value.end)

    def follows(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.search(self.text, max(self.value.start - 40, 0), self.value.start)

    def precedes(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.value.end)

    def inside(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        start, end = self.value.start, self.value.end
        nearby = pattern.finditer(self.text, max(start - 24, 0), end + 24)
        return next((each for each in nearby if each.start() <= start < each.end()), None)

    def matches(self, other: Value, *, rounded: bool = False) -> bool:
        """Whether the two agree in size and unit. Signs and currencies are compared elsewhere."""
        value = self.value
        if other.code or value.code:
            return f"{other.code}.".startswith(f"{self.written}.")
        if any(self._is_date(own, each) for own in self.dates for each in other.dates):
            return True
        if set(self.minutes) & set(other.minutes):
            return True
        if other.unit == "name":
            fits = value.unit in (None, "name") and not (other.incidental or rounded)
        else:
            fits = value.unit in (None, other.unit) or not (other.unit or other.incidental)
        sizes = self.rounded_ranges if rounded else [(each, each) for each in self._sizes]
        return fits and any(a <= float(each) <= b for each in other.numbers for a, b in sizes)

    @cached_property
    def exact_ranges(self) -> list[Range]:
        keys = [*keys_of(self.value._replace(dates=())), *map(time_key, self.minutes)]
        ranges = [(key, key) for key in keys]
        for _, month, day in (each for each in self.dates if each.month or each.day):
            for each in [day] if day else range(32):
                first, last = Date(0, month or 1, each), Date(9999, month or 12, each)
                year = self.dates[0].year
                if year and month:
                    keys = [date_key(first), date_key(Date(year, month, each))]
                    ranges += [(key, key) for key in keys]
                else:
                    ranges.append((date_key(last), date_key(first)))
        return ranges

    @cached_property
    def rounded_ranges(self) -> list[Range]:
        """The sizes that the figure may be a rounding of."""
        if not self.value.is_amount or self._is_year:
            return []
        below, above = _LEEWAY[self.hedge]
        ranges = []
        for number in (
            each for reading in self.value.numbers for each in self._precisions(reading)
        ):
            size, step = float(number), 10.0**number.exponent * 1.000001
            limit = size / 4 if number.exponent > 0 else step  # "About 100" is not 60.
            ranges.append(
                (max(size - min(below * step, limit), 0), size + min(above * step, limit))
            )
        return ranges

    @cached_property
    def hedge(self) -> str | None:
        word = self.follows(_HEDGE_BEFORE) or self.precedes(_HEDGE_AFTER)
        return word.lastgroup if word else None

    @cached_property
    def step(self) -> float:
        """The size of the last digit that the text vouches for."""
        number = self.value.numbers[0]
        return 10.0 ** (number.reduced() if self.hedge else number).exponent

    @cached_property
    def dates(self) -> tuple[Date, ...]:
        """A bare number may be part of a date too: 2021, "the 7th", or either half of 12/25."""
        value = self.value
        if value.unit or not self.written.isdecimal() or value.code:
            return value.dates
        if self._is_year:
            return (Date(int(self.written), None, None),)
        if short := self.inside(_SHORT_DATE):
            first, second = map(int, short.groups())
            return Date(None, first, second), Date(None, second, first)
        near_month = _MONTH_NEARBY.search(self.text, max(value.start - 20, 0), value.end + 16)
        is_day = 0 < value.amount < 32 and (near_month or self.precedes(_DAY_SUFFIX))
        return (Date(None, None, int(self.written)),) if is_day else ()

    @cached_property
    def minutes(self) -> tuple[int, ...]:
        """A bare number may be an hour too, as in "closes at 5"."""
        is_small = self.written.isdecimal() and len(self.written) < 3 and not self.value.unit
        if is_small and (hour := int(self.written)) <= 24 and self.follows(_BEFORE_HOUR):
            return hour % 24 * 60, (hour % 12 + 12) * 60
        return self.value.minutes

    @property
    def _sizes(self) -> Iterator[float]:
        return map(float, self.value.numbers)

    @property
    def _is_year(self) -> bool:
        return not self.value.unit and bool(re.fullmatch(r"(?:1[5-9]|20)\d\d", self.written))

    def _precisions(self, number: Quantity) -> Iterator[Quantity]:
        """Trailing zeros may stand for rounding, as in 8,850. But a bare 20 is not 17."""
        yield number
        if self.value.unit == "money" and not self.hedge and float(number) < _ROUNDED_PRICES_FROM:
            return
        while number.digits and number.digits % 10 == 0 and number.exponent >= 0:
            number = Quantity(number.digits // 10, number.exponent + 1)
            if self.hedge or number.digits >= 10:
                yield number

    def _is_date(self, own: Date, other: Date) -> bool:
        """Whether `other` has the parts of `own`. Only its year may be left out."""
        year = other.year or (own.year if own.day else None)
        if any(a and a != b for a, b in zip(own, (year, other.month, other.day), strict=True)):
            return False
        named = self.follows(_WEEKDAY_BEFORE) or self.precedes(_WEEKDAY_AFTER)
        if not (named and own.day and other.year and other.month and other.month <= 12):
            return True
        said = _WEEKDAYS.index(named[1]) if named[1] else min("一二三四五六日天".index(named[2]), 6)
        return (calendar.weekday(other.year, other.month, 1) + own.day - 1) % 7 == said


def claims_in(text: str) -> list[Claim]:
    """Returns the figures that the text states, in order and without overlap."""
    prose = only_prose(text)
    folded = fold(prose)
    claims: list[Claim] = []
    for value in read_values(prose):
        is_inside_last = claims and value.start < claims[-1].value.end
        is_stated = not value.incidental or (
            _IN_STOCK.match(folded, value.start) and value.amount > 1
        )
        if is_stated and not is_inside_last:
            claims.append(Claim(value, text[value.start : value.end], folded))
    return claims
