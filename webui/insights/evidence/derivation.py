"""Derives a figure from amounts that an answer or the user has shown, or from a column's total.

With enough operands, some sum gives any number. So calculations are tried from the likeliest on,
and the search ends once so many results lie near the figure that a match could be chance.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import combinations, islice, permutations, product

from .calculation import Calculation, constant, derived, operand, operand_at
from .claims import Claim
from .conversions import conversion
from .figure import Figure, Term
from .passages import Passage, Sources
from .tables import Total
from .units import MONEY_WORD
from .values import MEASURE_WORD, read_values

_CHANCE = 0.06
"""Calculations may explain this share of the numbers near a figure."""
_MOST_TRIED = 1500
_MOST_OPERANDS = 12
_REACH = 48
"""Operands are taken from this many figures on either side."""
_MOST_TABLES = 20
_MOST_TOTALS = 200
_SHORT_TEXT = 30
"""A message or result with more values than this is data, and its values are not "shown"."""

_AVERAGE = re.compile(r"half|一半|average|\bmean\b|each|\bper\b|split|平均|每|人均")
_SUMS_UP = re.compile(
    r"total|\bsum\b|altogether|combined|together|comes? to|\ball\b|across|overall|\bpaid|\bspent"
    r"|\bsold|\bcosts?\b|\bfare|refund|balance|revenue|共|合计|总|加起来|花了|累计"
)
_CALCULATES = re.compile(
    rf"{_SUMS_UP.pattern}|{_AVERAGE.pattern}|differen|than|\bby\b|left|remain|makes?|=|[差比剩余]"
)
"""A number with no unit could be anything, so it is derived only beside such a word."""
_TWICE = re.compile(r"twice|double|both|half|round.trip|两倍|双倍|往返|一半")
_PARTY = re.compile(r"passenger|guest|people|person|travell?er|attendee|member|ticket|night|item")
"""A price may be multiplied by the length of a list that has such a name."""
_COUNTED = re.compile(
    rf" ?(?:[a-z-]+ ){{0,3}}?(?:[a-z]+s|people|children)\b| ?{MEASURE_WORD}| ?[x×]"
)
_AFTER_TIMES = re.compile(r"(?:×| [x*]) ?\Z")


class Deriver:
    """Searches for the working of an answer's figures. It sees each change to `figures`."""

    def __init__(
        self, figures: Sequence[Figure], sources: Sources, shown: Sequence[Figure]
    ) -> None:
        self._figures, self._sources = figures, sources
        self._shown = list(islice((each for each in shown if each.source), _REACH * 4))

    def derive(self, index: int, claim: Claim) -> Figure:
        figure = self._figures[index]
        before = self._figures[max(index - _REACH, 0) : index][::-1]
        after = self._figures[index + 1 : index + 1 + _REACH]
        for each in (*before, *after, *self._shown):
            is_same = each.value[2:] == figure.value[2:]  # They differ only in their places.
            if is_same and each.standing == "derived":
                return derived(figure, each.working)
        # A figure cannot follow from one that was derived from it.
        own = Term(figure.text)
        before, after = (
            [each for each in side if own not in each.working] for side in (before, after)
        )
        near = sorted([*before, *after], key=lambda each: abs(each.start - figure.start))
        moments = [
            each
            for each in (*near, *self._asked, *self._shown)
            if each.source and (each.value.dates or each.value.minutes)
        ]
        if terms := conversion(claim, moments[:4], self._sources):
            return derived(figure, terms)
        if not claim.value.is_amount:
            return figure
        size = abs(claim.value.amount)
        allowed = max(_CHANCE * size / claim.step, 3)
        near_misses: set[int] = set()
        for candidate in islice(self._calculations(claim, before, after, near), _MOST_TRIED):
            if candidate.gives(claim):
                return derived(figure, candidate.terms)
            if size / 2 <= abs(candidate.result) <= size * 1.5:
                near_misses.add(round(abs(candidate.result) / claim.step))
            if len(near_misses) >= allowed:
                break
        return figure

    def _calculations(
        self, claim: Claim, before: Sequence[Figure], after: Sequence[Figure], near: list[Figure]
    ) -> Iterator[Calculation]:
        unit = claim.value.unit
        above, below = _amounts(before, claim), _amounts(after, claim)
        here = _distinct(above + below)
        shown = _distinct(here + _amounts([*self._asked, *self._shown], claim))
        around = [each for each in (*near[:12], *self._asked) if each.value.is_amount]
        counts = self._counts(claim, around)
        rates = _distinct(operand(each) for each in around if _is_rate(each))[:3]

        if unit == "percent":
            wholes = (operand(each) for each in around if each.source and each.unit != "percent")
            yield from _shares(_distinct(wholes))
        elif not unit and (claim.precedes(_COUNTED) or claim.follows(_AFTER_TIMES)):
            yield from self._row_counts(self._tables[:3])
            yield from self._party_sizes
        if not (unit or _CALCULATES.search(claim.sentence)):
            return
        yield from (_sum(above[:n][::-1]) for n in range(2, len(above) + 1))
        yield from (_sum(below[:n]) for n in range(2, len(below) + 1))
        yield from _pairs(here[:4])
        yield from _multiples(here[:2] or self._only_price(unit), counts, rates)
        yield from _pairs(shown[:3])
        foreign = [each for each in around if each.source and not _is_same_currency(each, claim)]
        yield from _multiples([operand(each) for each in foreign[:2]], [], rates)
        if _AVERAGE.search(claim.sentence):
            yield from (a / n for a, n in product(shown[:3], counts))
            yield from (_sum(run) / constant(len(run)) for run in (above, below) if len(run) > 1)
        yield from self._column_totals(claim)
        if unit != "money":
            return
        # A bill may take two steps, or operands from further away.
        yield from _remainders(above, shown)
        yield from (a - b for a, b in product(shown, here[:2]))
        yield from _multiples(list(_multiples(here[:2], counts[:2], rates)), [], rates)
        yield from _multiples([*_pairs(here[:3]), *shown[:4]], counts, rates)
        yield from _pairs(shown)
        yield from _multiples(list(islice(self._column_totals(claim), 8)), counts, rates)
        for a, b, c in permutations(shown[:4], 3):
            yield from (a + b - c, a - b - c, a + b + c)
        for (a, b), n in product(permutations(shown[:4], 2), counts):
            yield from (a * n + b, a * n - b)
        yield from _multiples([*_pairs(shown[:5]), *shown], counts, rates)

    def _counts(self, claim: Claim, around: list[Figure]) -> list[Calculation]:
        """Returns the small whole numbers that an amount may be multiplied by."""
        sentence = claim.sentence
        spelt = [
            Calculation(each.amount, (Term(sentence[each.start : each.end]),), each.unit)
            for each in read_values(sentence)
            if each.incidental and each.is_amount and _COUNTED.match(sentence, each.end)
        ]
        twice = [constant(2)] if _TWICE.search(sentence) else []
        return _distinct(
            each
            for each in (*spelt, *twice, *map(operand, around), *self._party_sizes)
            if each.unit not in ("money", "percent")
            and each.result % 1 == 0
            and 1 < each.result < 400
        )[:5]

    @cached_property
    def _asked(self) -> list[Figure]:
        """The values of the user's latest messages."""
        return [
            Figure(hit.term.text.lstrip("-"), hit.value.start, 0, hit.value, "found", hit.source)
            for message in self._sources.latest("user", 4)
            for hit in message.few_values(_SHORT_TEXT)
            if hit.value.unit != "name"
        ]

    def _only_price(self, unit: str | None) -> list[Calculation]:
        """When the latest result has a single price, "with tax it is $44" need not repeat it."""
        prices = [
            operand_at(hit)
            for result in self._sources.latest("observation", 1)
            for hit in result.few_values(_SHORT_TEXT)
            if hit.value.is_amount and (hit.value.unit == "money" or MONEY_WORD.search(hit.field))
        ]
        return prices if unit == "money" and len(prices) == 1 else []

    @cached_property
    def _tables(self) -> list[Passage]:
        results = self._sources.latest("observation", _MOST_TABLES)
        return results + self._sources.latest("user", _MOST_TABLES)

    @cached_property
    def _party_sizes(self) -> list[Calculation]:
        results = (each for each in self._tables if each.kind == "observation")
        counts = self._row_counts(each for each in results if not each.delimiter)
        return _distinct(each for each in counts if _PARTY.search(each.terms[0].text))

    def _row_counts(self, passages: Iterable[Passage]) -> Iterator[Calculation]:
        for passage, total in _totals(passages):
            if total.sum is None:
                term = Term(f"count({total.name or '…'})", passage.source())
                yield Calculation(total.rows, (term,))

    def _column_totals(self, claim: Claim) -> Iterator[Calculation]:
        is_average = _AVERAGE.search(claim.sentence)
        if not (is_average or _SUMS_UP.search(claim.sentence)):
            return
        columns = [each for each in _totals(self._tables) if each[1].sum]
        if claim.value.unit == "money":
            columns = [
                each for each in columns if MONEY_WORD.search(each[1].name.lower())
            ] or columns
        across_calls: dict[tuple[str, str], list[Calculation]] = defaultdict(list)
        for passage, total in columns:
            column = Calculation(
                total.sum or 0, (Term(f"sum({total.name or '…'})", passage.source()),)
            )
            across_calls[passage.tool, total.name].append(column)
            yield from (column, column / constant(total.rows)) if is_average else (column,)
        yield from (_sum(each) for each in across_calls.values() if len(each) > 1)


def _totals(passages: Iterable[Passage]) -> Iterator[tuple[Passage, Total]]:
    return ((each, total) for each in passages for total in each.totals[:_MOST_TOTALS])


def _is_rate(figure: Figure) -> bool:
    """Whether the figure is a percentage, or a fraction such as a tax or an exchange rate."""
    amount = figure.value.amount
    return figure.unit == "percent" or (not figure.unit and amount % 1 != 0 and amount < 10)


def _is_same_currency(figure: Figure, claim: Claim) -> bool:
    return len({figure.value.currency, claim.value.currency} - {None}) < 2


def _amounts(figures: Iterable[Figure], claim: Claim) -> list[Calculation]:
    """Returns the traced figures that are in the claim's unit and currency."""
    alike = (
        each
        for each in figures
        if each.source and each.value.is_amount and not each.value.incidental
        if each.unit == claim.value.unit and _is_same_currency(each, claim)
    )
    return [operand(each) for each in islice(alike, _MOST_OPERANDS)]


def _distinct(amounts: Iterable[Calculation]) -> list[Calculation]:
    first: dict[float, Calculation] = {}
    for each in amounts:
        first.setdefault(each.result, each)
    return [each for each in first.values() if each.result][:_MOST_OPERANDS]


def _sum(amounts: Iterable[Calculation]) -> Calculation:
    return reduce(Calculation.__add__, amounts)


def _pairs(amounts: list[Calculation]) -> Iterator[Calculation]:
    for a, b in combinations(amounts, 2):
        yield from (a + b, a - b if a.result > b.result else b - a)


def _remainders(listed: list[Calculation], wholes: list[Calculation]) -> Iterator[Calculation]:
    """Yields what is left of a larger amount after the several that were just listed."""
    for count in range(2, len(listed) + 1):
        paid = _sum(listed[:count][::-1])
        yield from islice((each - paid for each in wholes if each.result > paid.result), 2)


def _shares(amounts: list[Calculation]) -> Iterator[Calculation]:
    """Yields each amount as a percentage of another, and as a change from it."""
    for pair in combinations(amounts[:5], 2):
        a, b = sorted(pair, key=lambda each: each.result)
        if a.unit == b.unit or None in (a.unit, b.unit):
            for ratio in ((b - a) / a, (b - a) / b, a / b):
                yield Calculation(ratio.result * 100, ratio.terms)


def _multiples(
    amounts: list[Calculation], counts: list[Calculation], rates: list[Calculation]
) -> Iterator[Calculation]:
    for amount, rate in product(amounts, rates):
        if amount != rate:
            yield from (amount * rate, amount + amount * rate, amount - amount * rate)
    yield from (amount * count for count, amount in product(counts, amounts) if amount != count)
