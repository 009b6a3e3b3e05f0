"""Derives a figure that says in another unit what a result says: 135 minutes as 2 h 15 min."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from itertools import combinations, islice

from .calculation import Calculation, constant, operand_at
from .claims import Claim
from .figure import Figure, Term
from .passages import Sources
from .units import conversions_to
from .values import Value

_NIGHTS = re.compile(r"[ -]?nights?\b| ?[晚夜]")
_METRES = re.compile(r" m\b(?!/)")
_HOURS_AND_MINUTES = re.compile(
    r"(\d\d?)[ -]?(?:h|hrs?|hours?|个?小时),? ?(?:and )?(\d\d?) ?(?:m\b|min|分)"
)
_DAY = 86_400
_MOST_LOOKALIKES = 50


def conversion(claim: Claim, moments: Sequence[Figure], sources: Sources) -> tuple[Term, ...]:
    """Returns the working, or nothing. `moments` are the times and dates shown near the figure."""
    if claim.value.dates:
        return _from_unix_time(claim, sources)
    if not claim.value.is_amount:
        return ()
    unit = "metre" if claim.precedes(_METRES) else claim.value.unit
    unit = "day" if claim.precedes(_NIGHTS) else unit
    amount, step = claim.value.amount, claim.step
    if duration := claim.inside(_HOURS_AND_MINUTES):
        unit, amount, step = "minute", int(duration[1]) * 60 + int(duration[2]), 1
    if not unit or (unit == "money" and "." not in claim.written):  # 1999 is no reason to say $20.
        return ()
    for other, factor, offset in [*conversions_to(unit), (unit, 1, 0)]:
        low, high = ((amount + each * step - offset) / factor for each in (-0.500001, 0.500001))
        hits = sources.lookup([(low, high), (max(-high, 0), -low)], ["observation"])
        measured = (
            operand_at(hit)
            for hit in islice(hits, _MOST_LOOKALIKES)
            if hit.value.is_amount and (duration or other != unit) and other in hit.units
        )
        spans = (each for each in _spans(moments) if each.unit == other)
        for each in (*measured, *spans):
            if low <= each.result <= high:
                return _converted(each, factor, offset).terms
    return ()


def _converted(amount: Calculation, factor: float, offset: float) -> Calculation:
    if offset < 0:
        return (amount - constant(round(-offset / factor))) / constant(1 / factor)
    if factor != 1:
        amount = amount * constant(factor) if factor > 1 else amount / constant(1 / factor)
    return amount + constant(offset) if offset else amount


def _spans(moments: Sequence[Figure]) -> Iterator[Calculation]:
    """Yields the minutes between each two times, and the days between each two dates."""
    for pair in combinations(moments, 2):
        first, last = sorted(pair, key=lambda each: each.start)
        terms = Term(last.text, last.source), Term(" − "), Term(first.text, first.source)
        if first.value.minutes and last.value.minutes:
            minutes = (last.value.minutes[0] - first.value.minutes[0]) % 1440
            yield Calculation(minutes, terms, "minute")
        elif (start := _day(first.value, last.value)) and (end := _day(last.value, first.value)):
            yield Calculation(abs((end - start).days), terms, "day")


def _day(value: Value, other: Value) -> date | None:
    """A date with no year takes that of `other`, or else any common year."""
    usual_year = next((each.year for each in other.dates if each.year), 2001)
    for year, month, day in value.dates:
        try:
            return date(year or usual_year, month or 0, day or 0)
        except ValueError:  # It has no day, or is the other reading of 25/12.
            continue
    return None


def _from_unix_time(claim: Claim, sources: Sources) -> tuple[Term, ...]:
    """Unix time is read in UTC, since the result does not say where its reader is."""
    day = _day(claim.value, claim.value)
    if not day or day.year <= 2001:  # Earlier times have few enough digits to be other things.
        return ()
    start = datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()
    ranges = [(start * each, (start + _DAY) * each - 1) for each in (1, 1000)]
    for hit in sources.lookup(ranges, ["observation"]):
        return hit.term, Term(f" ({day} UTC)")
    return ()
