"""Follows a figure that says in another unit what a result says: 135 minutes as 2 h 15 min."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from itertools import combinations, pairwise

from .amounts import Amount, amount_of, constant, gives, is_number, operand
from .claims import Claim, Grounds, Term
from .sources import Hit, Passage, figures_in

_SCALES: list[dict[str, float]] = [
    {"metre": 1, "km": 1000, "cm": 0.01, "mm": 0.001}
    | {"mile": 1609.344, "foot": 0.3048, "inch": 0.0254},
    {"millisecond": 0.001, "second": 1, "minute": 60, "hour": 3600, "day": 86_400},
    {"gram": 1, "kg": 1000},
    {"km_per_hour": 1, "metres_per_second": 3.6, "miles_per_hour": 1.609344},
    {"byte": 1, "megabyte": 1e6, "gigabyte": 1e9, "terabyte": 1e12},
    {"byte": 1, "megabyte": 2**20, "gigabyte": 2**30, "terabyte": 2**40},
    {"cent": 1, "money": 100},
]
"""The units of one kind, each with its size."""
_FIELD_UNITS = {
    "metre": r"_m|met(?:er|re)s|distance",
    "km": r"_km",
    "millisecond": r"_ms|millis",
    "second": r"_s|_secs?|seconds|duration",
    "minute": r"_mins?|minutes|duration",
    "gram": r"_g|grams",
    "byte": r"bytes|size",
    "cent": r"cents|amount(?:_\w+)?|_fen|total_fee",
    "celsius": r"_c|celsius|temp\w*|high|low",
    "fahrenheit": r"_f|fahrenheit",
}
"""The unit that a bare number may be in, by the end of its field's name."""
_FIELDS = {
    unit: re.compile(rf"""(?:{name})["']?: ?["']?\Z""") for unit, name in _FIELD_UNITS.items()
}
_NIGHTS = re.compile(r"[ -]?nights?\b| ?[晚夜]")
_METRES = re.compile(r" m\b(?!/)")
_HOURS_AND = re.compile(r"[ -]?(?:h|hrs?|hours?|个?小时),? ?(?:and )?")
_MINUTES = re.compile(r" ?(?:m\b|min|分)")
_UNIX_TIMES = range(10**9, 3 * 10**9)
_MOST_PASSAGES = 8
_MOST_FIGURES = 30
"""In a longer result, some number would convert to the figure by chance."""
_MOST_MOMENTS = 6
_MOST_CONVERTED = 60


def follow_conversions(claims: Sequence[Claim], grounds: Grounds) -> None:
    missing = [each for each in claims if each.standing == "missing"][:_MOST_CONVERTED]
    if not missing:
        return
    passages = (grounds.fresh or grounds.earlier)[:_MOST_PASSAGES]
    hits = [hit for each in passages for hit in figures_in(each, _MOST_FIGURES) or ()]
    for hours, minutes in pairwise(claims):
        if (hours in missing or minutes in missing) and _is_one_duration(hours, minutes):
            length = operand(hours).value * 60 + float(minutes.mention.numbers[-1])
            for each in _in_unit("minute", hits, _moments(hours, claims, hits)):
                if abs(each.value - length) < 1:
                    hours.compute(each.terms)
                    minutes.compute(each.terms)
                    break
    for claim in (each for each in missing if not each.source):
        if claim.mention.dates or claim.mention.minutes:
            _read_unix_time(claim, hits)
        elif is_number(claim.mention) and (unit := _unit_of(claim)):
            converted = _in_unit(unit, hits, _moments(claim, claims, hits))
            if result := next((each for each in converted if gives(each, claim)), None):
                claim.compute(result.terms)


def _unit_of(claim: Claim) -> str | None:
    if _NIGHTS.match(claim.answer, claim.mention.end):
        return "day"
    if _METRES.match(claim.answer, claim.mention.end):
        return "metre"
    # 1999 cents is $19.99, but an amount of 1999 is no reason to say $20.
    return (
        None if claim.mention.unit == "money" and "." not in claim.written else claim.mention.unit
    )


def _is_one_duration(hours: Claim, minutes: Claim) -> bool:
    text, last = hours.answer, minutes.mention
    return bool(
        is_number(hours.mention)
        and is_number(last)
        and _HOURS_AND.fullmatch(text, hours.mention.end, last.start)
        and _MINUTES.match(text, last.end - minutes.written.endswith("m"))
    )


def _in_unit(unit: str, hits: list[Hit], moments: list[Hit]) -> Iterator[Amount]:
    for hit in (each for each in hits if is_number(each.mention)):
        amount, field = amount_of(hit.mention, hit.text, hit.source), hit.before(30)
        named = (name for name, pattern in _FIELDS.items() if pattern.search(field))
        for own_unit in [hit.mention.unit] if hit.mention.unit else named:
            yield from _converted(amount, own_unit, unit)
    for first, last in combinations(moments, 2):
        for span in _between(first, last):
            yield from _converted(span, str(span.unit), unit)


def _converted(amount: Amount, own_unit: str, unit: str) -> Iterator[Amount]:
    if own_unit == unit:
        yield amount
    elif (own_unit, unit) == ("celsius", "fahrenheit"):
        yield amount * constant(1.8) + constant(32)
    elif (own_unit, unit) == ("fahrenheit", "celsius"):
        yield (amount - constant(32)) / constant(1.8)
    else:
        for sizes in (each for each in _SCALES if own_unit in each and unit in each):
            ratio = sizes[own_unit] / sizes[unit]
            yield amount * constant(ratio) if ratio > 1 else amount / constant(1 / ratio)


def _moments(claim: Claim, claims: Sequence[Claim], hits: list[Hit]) -> list[Hit]:
    """The times and dates that a duration may lie between: those beside it, or a short result's."""
    nearest = sorted(claims, key=lambda each: abs(each.mention.start - claim.mention.start))
    for found in ([each.hit for each in nearest if each.hit], hits):
        moments = [each for each in found if each.mention.minutes or each.mention.dates]
        if len(moments) > 1 and (found is not hits or len(moments) <= _MOST_MOMENTS * 2):
            return moments[:_MOST_MOMENTS]
    return []


def _between(first: Hit, last: Hit) -> Iterator[Amount]:
    def span(value: int, end: Hit, start: Hit, unit: str) -> Amount:
        terms = Term(end.text, end.source), Term(" − "), Term(start.text, start.source)
        return Amount(value, terms, unit)

    if first.mention.minutes and last.mention.minutes:
        minutes = last.mention.minutes[0] - first.mention.minutes[0]
        yield span(minutes % 1440, last, first, "minute")
        yield span(-minutes % 1440, first, last, "minute")
    elif (start := _day(first)) and (end := _day(last)):
        ends = (last, first) if end > start else (first, last)
        yield span(abs((end - start).days), *ends, "day")


def _day(hit: Hit) -> date | None:
    for year, month, day in hit.mention.dates:
        try:
            return date(year or 0, month or 0, day or 0)
        except ValueError:  # It has no year, or is the other reading of 25/12.
            continue
    return None


def _read_unix_time(claim: Claim, hits: list[Hit]) -> None:
    """In UTC, since the result does not say where its reader is."""
    for hit in hits:
        if hit.text.isdecimal() and len(hit.text) in (10, 13) and int(hit.text[:10]) in _UNIX_TIMES:
            moment = f"{datetime.fromtimestamp(int(hit.text[:10]), UTC):%Y-%m-%d %H:%M}"
            if claim.find([Passage(moment)]):
                return claim.compute((Term(hit.text, hit.source), Term(f" ({moment} UTC)")))
    return None
