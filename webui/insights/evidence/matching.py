"""When a figure in a source backs a figure in an answer.

A source's figure offers a few keys, and an answer's figure wants one of a few.
"""

import calendar
import re
from collections.abc import Hashable, Iterator

from .figures import MONTH, Date, Mention
from .numerals import Quantity

_SOME_UNIT = "any"
_NEAREST = range(-5, 5)
_ROUNDED_PRICES_FROM = 10_000
"""Below this, a price that ends in zeros is meant exactly: $130 is not 127."""
_LEEWAY = {"over": range(10), "under": range(-9, 0), "about": range(-9, 10)}
"""How far a source may be from a figure after such a word, in tenths of its last digit."""
_HEDGE_BEFORE = re.compile(
    r"(?:(?P<over>over|above|(?:more|greater|higher) than|at least|exceed\w*|超过|逾|至少)"
    r"|(?P<under>under|below|(?:less|fewer|lower) than|nearly|almost|不到|不足|将近)"
    r"|(?P<about>about|around|roughly|approx\w*\.?|close to|some|[~≈]|约为?|大概|近))"
    r"[ *$€£¥]{0,4}\Z"
)
_HEDGE_AFTER = re.compile(r"(?P<over>[+多余])|(?P<about> or so|[^\d，。]{0,4}(?:左右|上下))")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY_BEFORE = re.compile(
    rf"\b({'|'.join(_WEEKDAYS)}|mon|tues?|wed|thu(?:rs)?|fri|sat)\.?,? (?:the )?\Z"
)
_WEEKDAY_AFTER = re.compile(
    rf" ?\(({'|'.join(_WEEKDAYS)})\)|[ (（]*(?:周|星期)([一二三四五六日天])"
)
_DAY_SUFFIX = re.compile(r"(?:st|nd|rd|th)\b| ?[日号]")
_SHORT_DATE = re.compile(r"(?<![\d./])(\d\d?)/(\d\d?)(?![\d/]|\.\d)")
_PHONE_NUMBER = re.compile(r"(?<![\d.-])\d{2,4}(?:-\d{3,8}){1,3}(?![\d-]|\.\d)")
_SPACED = re.compile(r"\d+(?: \d{3})+")
_JOINED = re.compile("[-/]")
_MONTH_NEARBY = re.compile(rf"(?<![a-z]){MONTH}|月")


def keys_offered(mention: Mention) -> Iterator[Hashable]:
    """What a figure in a source is filed under."""
    for number in mention.numbers:
        for sign in (1, -1) if mention.negative else (1,):
            for unit in (mention.unit, _SOME_UNIT) if mention.unit else (None,):
                yield _exactly(number, sign), unit
                digits, exponent = number
                while digits:
                    yield ("starts", sign * digits, exponent), unit
                    digits, exponent = digits // 10, exponent + 1
    for year, month, day in mention.dates:
        yield "whole", Date(year, month, day)
        for part in ((year, month, day), (year, month, None), (None, month, day)):
            yield Date(*part)
        for weekday in _possible_weekdays(year, month, day):
            yield from ((Date(year, month, day), weekday), (Date(None, month, day), weekday))
        yield from (Date(year, None, None), Date(None, month, None), Date(None, None, day))
    for minutes in mention.minutes:
        yield "time", minutes
        if minutes % 60 == 0:  # 17:00 backs "closes at 5".
            for hour in (minutes // 60, minutes // 60 % 12):
                yield _exactly(Quantity(hour), 1), _SOME_UNIT
    if mention.code:
        yield mention.code
        yield ".".join(mention.code.split(".")[:2])


def keys_wanted(mention: Mention, text: str) -> Iterator[tuple[Hashable, ...]]:
    """The ways to back a figure of the answer `text`, best first. Each needs all of its keys."""
    yield from exact_keys(mention, text)
    yield from ((key,) for key in rounded_keys(mention, text))


def rounded_keys(mention: Mention, text: str) -> Iterator[Hashable]:
    """The keys of the figures that this one may be a rounding of."""
    if mention.unit != "name":
        keys = _rounded(mention, text, -1 if mention.negative else 1)
        yield from ((key, unit) for key in keys for unit in _units(mention))


def _units(mention: Mention) -> tuple[str | None, ...]:
    return (None, _SOME_UNIT) if mention.unit in (None, "name") else (mention.unit, None)


def exact_keys(mention: Mention, text: str) -> Iterator[tuple[Hashable, ...]]:
    sign = -1 if mention.negative else 1
    for number in mention.numbers:
        yield from (((_exactly(number, sign), unit),) for unit in _units(mention))
    written = text[mention.start : mention.end]
    yield (mention.code or written,)
    for date in mention.dates:
        weekday = _weekday(mention, text)
        yield ((date, weekday) if weekday else date,)
    for year, month, day in mention.dates:
        if year and day:
            yield ("whole", Date(None, month, day)), Date(year, None, None)
            yield ("whole", Date(None, month, day)), _bare(year)
        # A source may give a date in separate fields, or with a month's name that we cannot read.
        parts = (year, day) if year and day else (year, month, day)
        yield tuple(_bare(part) for part in parts if part is not None)
    for minutes in mention.minutes:
        yield (("time", minutes),)
    if _SPACED.fullmatch(written):  # Perhaps it is several numbers.
        yield tuple(_bare(int(each)) for each in written.split())
    if mention.numbers:
        yield from ((date,) for date in _as_part_of_date(mention, text))
        if phone_number := _around(_PHONE_NUMBER, mention, text):
            yield (_bare(int(phone_number[0].replace("-", ""))),)


def is_hedged(mention: Mention, text: str) -> bool:
    return _hedge(mention, text) is not None


def _hedge(mention: Mention, text: str) -> re.Match[str] | None:
    before = _HEDGE_BEFORE.search(text, max(mention.start - 20, 0), mention.start)
    return before or _HEDGE_AFTER.match(text, mention.end)


def _weekday(mention: Mention, text: str) -> str | None:
    """The day of the week that stands beside a date."""
    before = _WEEKDAY_BEFORE.search(text, max(mention.start - 16, 0), mention.start)
    if not (match := before or _WEEKDAY_AFTER.match(text, mention.end)):
        return None
    if match[1]:
        return next(each for each in _WEEKDAYS if each.startswith(match[1]))
    return _WEEKDAYS[min("一二三四五六日天".index(match[2]), 6)]


def _possible_weekdays(year: int | None, month: int | None, day: int | None) -> tuple[str, ...]:
    if year and month and day and month <= 12:
        return (_WEEKDAYS[(calendar.weekday(year, month, 1) + day - 1) % 7],)
    return _WEEKDAYS


def _exactly(number: Quantity, sign: int) -> Hashable:
    digits, exponent = number.reduced()
    return "is", sign * digits, exponent


def _bare(whole: int) -> Hashable:
    return _exactly(Quantity(whole), 1), None


def _is_year(mention: Mention) -> bool:
    digits, exponent = mention.numbers[0]
    return mention.end - mention.start == 4 and exponent == 0 and 1500 <= digits <= 2100


def _as_part_of_date(mention: Mention, text: str) -> Iterator[Date]:
    digits, exponent = mention.numbers[0]
    if _is_year(mention):
        yield Date(digits, None, None)
    elif short_date := _around(_SHORT_DATE, mention, text):
        first, second = map(int, short_date.groups())
        yield from (Date(None, first, second), Date(None, second, first))
    elif (exponent, mention.unit) == (0, None) and (
        _DAY_SUFFIX.match(text, mention.end)
        or _MONTH_NEARBY.search(text, max(mention.start - 20, 0), mention.end + 16)
    ):
        yield Date(None, None, digits)


def _around(pattern: re.Pattern[str], mention: Mention, text: str) -> re.Match[str] | None:
    """The match that the figure is a part of."""
    if not _JOINED.search(text, max(mention.start - 1, 0), mention.end + 1):
        return None
    nearby = pattern.finditer(text, max(mention.start - 32, 0), mention.end + 32)
    return next((each for each in nearby if each.start() <= mention.start < each.end()), None)


def _rounded(mention: Mention, text: str, sign: int) -> Iterator[Hashable]:
    hedge = _hedge(mention, text)
    leeway = _LEEWAY[str(hedge.lastgroup)] if hedge else _NEAREST
    for number in mention.numbers:
        yield from _rounding_to(number, sign, leeway)
        if mention.unit == "money" and not hedge and float(number) < _ROUNDED_PRICES_FROM:
            continue
        # Zeros may stand for rounding, but a bare 20 is not 17, and 2020 is not 2023.
        while number.digits and number.digits % 10 == 0 and number.exponent >= 0:
            number = Quantity(number.digits // 10, number.exponent + 1)
            if hedge or (number.digits >= 10 and not _is_year(mention)):
                yield from _rounding_to(number, sign, leeway)


def _rounding_to(number: Quantity, sign: int, leeway: range) -> Iterator[Hashable]:
    tenths, exponent = number.digits * 10, number.exponent - 1
    for step in sorted(leeway, key=abs):
        # "About 100" is not 60, however few digits it has.
        if tenths + step > 0 and (exponent < 0 or abs(step) <= tenths / 4):
            yield "starts", sign * (tenths + step), exponent
    if leeway is _NEAREST:  # A half may be rounded either way.
        yield _exactly(Quantity(tenths + 5, exponent), sign)
