"""Follows the sums of an answer.

With enough operands some sum gives any number. So calculations are tried from the likeliest on,
and the search ends once so many results lie near the figure that a match could be chance.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, permutations, product

from .amounts import Amount, amount_of, constant, gives, is_number, last_place, operand, with_result
from .claims import Claim, Grounds, Term
from .doubts import is_price
from .figures import find_mentions
from .rows import named_rows, place_of
from .sources import Passage, figures_in
from .tables import Total, number_in, totals_in
from .units import MONEY_WORD
from .written_sums import written_sums

_CHANCE = 0.06
"""The share of the numbers near a figure that calculations may explain, if its sentence says that
it is computed. If not, a third of that."""
_MOST_OPERANDS = 12
_MOST_TABLES = 20
_MOST_TRIED = 1500
_MOST_SOLVED = 60
"""In one answer. Any more stay missing."""
_WIDEST_ROW = 4
_NEAR_MISS = 0.35

_SIGN = re.compile(r"[=+×(（]|等于")
_TOTAL = re.compile(
    r"total|\bsum\b|altogether|in all|combined|together|comes? to|共|合计|总|加起来"
)
_COMPUTED = re.compile(
    rf"{_TOTAL.pattern}|differen|remain|\bleft\b|\brest\b|balance|additional|extra|refund"
    r"|sav(?:e|ing)|more|less|cheaper|higher|lower|longer|shorter|warmer|colder|increase|decrease"
    r"|\brose|\bfell|\bup\b|\bdown\b|grew|drop|change|discount|\boff\b|\btax|\btip"
    r"|average|\bmean\b|each|\bper\b|both"
    r"|\bfor (?:all|the )?(?:\d|two|three|four|five)|\bowe|\bpa(?:y|id)|charge|\bdue\b|="
    r"|times|after|差|剩|余|还[需要]|多|少|贵|便宜|省|增|减|涨|降|折|税|平均|每|退|付|倍|占"
)
_TIMES = re.compile(r"×| [x*] ")
_COMPARES = re.compile(r"\bthan\b|differen|sav(?:e|ing)|比|差|省")
_SUMS_UP = re.compile(
    rf"{_TOTAL.pattern}|\ball\b|across|overall|\bpaid|\bspent|\bsold|\bcosts?\b|\bfare|refund|balance"
    r"|revenue|花了|累计"
)
_PARTY = re.compile(r"passenger|guest|people|person|travell?er|attendee|member|ticket|night|item")
"""A list whose length a price may be multiplied by."""
_TWICE = re.compile(r"twice|double|both|half|round.trip|两倍|双倍|往返|一半")
_AVERAGE = re.compile(r"half|一半|average|\bmean\b|each|\bper\b|平均|每|人均")
_COUNTED = re.compile(
    r" ?(?:[a-z-]+ ){0,3}?(?:[a-z]+s|people|children)\b| ?[个条项件张位名人家班趟行笔本次种天晚]"
)


def follow_arithmetic(
    claims: Sequence[Claim], grounds: Grounds, shown: Callable[[], Sequence[Claim]]
) -> None:
    """Settles the claims that are calculations. `shown` gives those of the latest answers."""
    if all(each.source for each in claims) and not (claims and _SIGN.search(claims[0].answer)):
        return
    numbers = [
        each
        for each in claims
        if is_number(each.mention) and not (each.hit and each.hit.mention.dates)
    ]
    written = dict(written_sums(numbers))
    open_claims = [each for each in numbers if each.standing == "missing" or each in written]
    del open_claims[_MOST_SOLVED:]
    if not open_claims:
        return
    solver = _Solver(numbers, grounds, shown())
    for _ in range(2):  # A total may come before the amounts that it is made of.
        for claim in open_claims:
            if claim in written:
                written[claim].settle(claim)
            elif claim.standing == "missing":
                solver.explain(claim)
    for claim in open_claims:
        if claim.standing == "missing" and claim not in written:
            solver.correct(claim)


def _is_count(claim: Claim) -> bool:
    return not claim.mention.unit and bool(_COUNTED.match(claim.answer, claim.mention.end))


def _is_a_factor(claim: Claim) -> bool:
    around = claim.answer[max(claim.mention.start - 3, 0) : claim.mention.end + 3]
    return not claim.mention.unit and bool(_TIMES.search(around))


def _sum(amounts: Iterable[Amount]) -> Amount:
    return reduce(Amount.__add__, amounts)


def _distinct(amounts: Iterable[Amount]) -> list[Amount]:
    first: dict[float, Amount] = {}
    for each in amounts:
        first.setdefault(each.value, each)
    return [each for each in first.values() if each.value][:_MOST_OPERANDS]


@dataclass(frozen=True, slots=True)
class _Operands:
    """What one figure may be made of. Each list has the nearest first."""

    before: list[Amount]
    after: list[Amount]
    here: list[Amount]
    """Those three are the answer's own backed figures, in the same unit."""
    shown: list[Amount]
    """Its own, then those of the latest answers."""
    observed: list[Amount]
    """Its own, then those of short results and questions."""
    counts: list[Amount]
    rates: list[Amount]


class _Solver:
    def __init__(self, claims: list[Claim], grounds: Grounds, shown: Sequence[Claim]) -> None:
        self._claims, self._grounds = claims, grounds
        self._places = {claim: index for index, claim in enumerate(claims)}
        self._shown = [each for each in shown if each.source and is_number(each.mention)]
        self._totals: dict[Passage, list[Total]] = {}
        asked = [each for each in grounds.given[:8] if each.kind == "user"][:3]
        self._asked = _few_numbers(asked)
        self._observed = _few_numbers(grounds.fresh[:_MOST_OPERANDS] or grounds.earlier[:2])

    def explain(self, claim: Claim) -> None:
        value, step = abs(operand(claim).value), last_place(claim)
        for earlier in (*self._beside(claim, -1), *self._shown):
            is_alike = earlier.standing == "computed" and earlier.mention.unit == claim.mention.unit
            if is_alike and abs(operand(earlier).value) == value:
                return claim.compute(earlier.working)
        chance = _CHANCE if _COMPUTED.search(claim.sentence) else _CHANCE / 3
        allowed = max(chance * value / step, 4 if chance == _CHANCE else 2)
        near: set[int] = set()
        for tried, result in enumerate(self._calculations(claim)):
            if gives(result, claim):
                return claim.compute(result.terms)
            if value / 2 <= abs(result.value) <= value * 1.5:
                near.add(round(abs(result.value) / step))
            if len(near) >= allowed or tried >= _MOST_TRIED:
                break
        return None

    def correct(self, claim: Claim) -> None:
        """A total that just misses the sum of what stands before it is that sum, done wrong."""
        if not _TOTAL.search(claim.clause):
            return
        value, before = operand(claim).value, self._run(claim, -1)
        observed = self._alike(claim, self._observed)
        sums = [_sum(reversed(before[:n])) for n in range(2, len(before) + 1)]
        if not sums and len(columns := list(self._column_totals(claim, self._grounds.fresh))) < 4:
            sums = columns or ([_sum(observed)] if 1 < len(observed) < 5 else [])
        best = min(sums, key=lambda each: abs(each.value - value), default=None)
        if best and abs(best.value - value) <= abs(value) * _NEAR_MISS:
            claim.refuse("wrong_sum", *with_result(best))

    def _calculations(self, claim: Claim) -> Iterator[Amount]:
        """The likeliest first, since `explain` stops when chance could have given the figure."""
        before, after = self._run(claim, -1), self._run(claim, 1)
        here = _distinct(before + after)
        operands = _Operands(
            before=before,
            after=after,
            here=here,
            shown=_distinct(here + self._alike(claim, map(operand, self._shown))),
            observed=_distinct(here + self._alike(claim, self._observed + self._asked)),
            counts=self._counts(claim),
            rates=self._rates(claim),
        )
        yield from self._by_its_form(claim)
        yield from self._of_the_answer(claim, operands)
        yield from self._of_the_results(claim, operands)
        yield from self._long_shots(claim, operands)

    def _by_its_form(self, claim: Claim) -> Iterator[Amount]:
        """A percentage is a share, and "3 flights" or "× 3" a count of rows."""
        grounds = self._grounds
        if claim.mention.unit == "percent":
            yield from _shares(_distinct(a for a in self._around(claim) if a.unit != "percent"))
        elif _is_count(claim):
            yield from self._row_counts(grounds.fresh or grounds.earlier[:2])
            yield from self._row_counts(grounds.earlier, named=_PARTY)
        elif _is_a_factor(claim):
            yield from self._row_counts(grounds.observed, named=_PARTY)

    def _of_the_answer(self, claim: Claim, of: _Operands) -> Iterator[Amount]:
        yield from (_sum(reversed(of.before[:n])) for n in range(2, len(of.before) + 1))
        yield from (_sum(of.after[:n]) for n in range(2, len(of.after) + 1))
        yield from _pairs(of.here[:4])
        yield from _pairs(of.shown[:3])
        yield from _multiples(of.here[:2], of.counts, of.rates)
        yield from self._column_totals(claim, self._grounds.fresh)
        yield from _remainders(of.before, of.shown)

    def _of_the_results(self, claim: Claim, of: _Operands) -> Iterator[Amount]:
        own = self._alike(claim, self._observed)
        if _AVERAGE.search(claim.sentence):
            wholes = _distinct(of.observed[:3] + of.shown[:2])
            yield from (a / n for a, n in product(wholes, of.counts) if a != n)
            runs = (of.before, of.after, own)
            yield from (_sum(run) / constant(len(run)) for run in runs if len(run) > 1)
        if len(own) > 1:
            yield _sum(own)
        yield from self._from_named_rows(claim, of.counts)
        yield from _pairs(of.observed[:6])
        yield from _multiples(of.observed[:6], of.counts, of.rates)

    def _long_shots(self, claim: Claim, of: _Operands) -> Iterator[Amount]:
        """Two steps, or operands from further away."""
        grounds = self._grounds
        yield from (a - b for a, b in product(of.shown, of.here[:2]))
        yield from _pairs(of.shown[:6])
        yield from _multiples([*_pairs(of.here[:3]), *of.shown[:4]], of.counts, of.rates)
        yield from self._column_totals(claim, grounds.earlier + grounds.given)
        yield from _pairs(of.shown)
        yield from _multiples([*self._column_totals(claim, grounds.observed)][:8], of.counts, [])
        for a, b, c in permutations(of.observed[:4], 3):
            yield from (a + b - c, a - b - c, a + b + c)
        for (a, b), n in product(permutations(of.observed[:4], 2), of.counts):
            yield from (a * n + b, a * n - b)
        yield from _multiples([*_pairs(of.shown[:5]), *of.shown], of.counts, of.rates)
        prices = self._few_prices() if claim.mention.unit == "money" else []
        yield from _multiples(prices, of.counts[:2], [])
        yield from _pairs(prices)

    def _beside(self, claim: Claim, direction: int) -> list[Claim]:
        """The backed figures on one side of it, nearest first."""
        index, reach = self._places[claim], _MOST_OPERANDS * 4
        if direction > 0:
            return [each for each in self._claims[index + 1 : index + reach] if each.source]
        return [each for each in self._claims[max(index - reach, 0) : index] if each.source][::-1]

    def _run(self, claim: Claim, direction: int) -> list[Amount]:
        beside = [operand(each) for each in self._beside(claim, direction)]
        return [each for each in beside if each.unit == claim.mention.unit][:_MOST_OPERANDS]

    def _alike(self, claim: Claim, amounts: Iterable[Amount]) -> list[Amount]:
        """Those in the claim's unit. A tool's bare number may be in any."""
        unit = claim.mention.unit
        return [
            each
            for each in amounts
            if each.unit == unit or (each.unit is None and each in self._observed)
        ]

    def _around(self, claim: Claim) -> list[Amount]:
        beside = self._beside(claim, -1)[:6] + self._beside(claim, 1)[:6]
        return [*map(operand, beside), *self._asked, *self._observed]

    def _counts(self, claim: Claim) -> list[Amount]:
        """What an amount may be multiplied by: a small count that the conversation holds."""
        sentence = claim.sentence
        spelt = [
            amount_of(each, sentence[each.start : each.end], None)
            for each in find_mentions(sentence)
            if each.incidental and is_number(each) and _COUNTED.match(sentence, each.end)
        ]
        spelt += [constant(2)] if _TWICE.search(sentence) else []
        rows = self._row_counts(self._grounds.observed, named=_PARTY)
        return _distinct(
            each
            for each in (*spelt, *self._around(claim), *rows)
            if each.unit not in ("money", "percent") and each.value in range(2, 100)
        )[:5]

    def _rates(self, claim: Claim) -> list[Amount]:
        """Percentages, and fractions such as a tax or an exchange rate."""
        return _distinct(
            each
            for each in self._around(claim)
            if each.unit == "percent" or (each.unit is None and each.value % 1 and each.value < 10)
        )[:3]

    def _from_named_rows(self, claim: Claim, counts: list[Amount]) -> Iterator[Amount]:
        """Down the rows that are named, as two flights' prices, or along one, as its growth."""
        is_money = claim.mention.unit == "money"
        columns: dict[str, dict[str, Amount]] = defaultdict(dict)
        for passage, label, row in named_rows(claim, self._grounds.observed):
            for column, cells in row.items():
                value = number_in(cells[0]) if len(cells) == 1 else None
                if value and (not is_money or MONEY_WORD.search(column.lower())):
                    term = place_of(label, cells[0], [passage])
                    columns[column].setdefault(label, Amount(value, (term,)))
        sums = [_sum(each.values()) for each in columns.values() if len(each) < 5]
        yield from (each for each in sums if len(each.terms) > 1)
        yield from _multiples(sums, counts[:2], [])
        along = [cell for by_row in columns.values() for cell in by_row.values()]
        if 1 < len(along) == len(columns) <= _WIDEST_ROW:
            is_share = claim.mention.unit == "percent"
            yield from _shares(along) if is_share else (_sum(along), *_pairs(along))
        if _COMPARES.search(claim.sentence):
            for by_row in columns.values():
                yield from _pairs([*by_row.values()]) if len(by_row) == 2 else ()

    def _few_prices(self) -> list[Amount]:
        """Those of the latest result, if it has so few that the answer need not say which."""
        prices = [
            amount_of(hit.mention, hit.text, hit.source)
            for passage in self._grounds.observed[:1]
            for hit in figures_in(passage, most=30) or ()
            if is_number(hit.mention) and is_price(hit)
        ]
        return _distinct(prices) if len(prices) < 5 else []

    def _tables(self, passages: list[Passage]) -> Iterator[tuple[Passage, Total]]:
        for passage in passages[:_MOST_TABLES]:
            if passage not in self._totals:
                self._totals[passage] = totals_in(passage.text)
            yield from ((passage, each) for each in self._totals[passage])

    def _row_counts(
        self, passages: list[Passage], named: re.Pattern[str] | None = None
    ) -> Iterator[Amount]:
        for passage, total in self._tables(passages):
            if total.sum is None and (named is None or named.search(total.name)):
                yield Amount(total.rows, (Term(f"count({total.name or '…'})", passage.source()),))

    def _column_totals(self, claim: Claim, passages: list[Passage]) -> Iterator[Amount]:
        averages = _AVERAGE.search(claim.sentence)
        if not (averages or _is_count(claim) or _SUMS_UP.search(claim.sentence)):
            return
        sums = [each for each in self._tables(passages) if each[1].sum is not None]
        if claim.mention.unit == "money":
            sums = [each for each in sums if MONEY_WORD.search(each[1].name.lower())] or sums
        across: dict[tuple[str, str], list[Amount]] = defaultdict(list)
        for passage, total in sums:
            if total.sum:
                amount = Amount(total.sum, (Term(f"sum({total.name or '…'})", passage.source()),))
                across[passage.tool, total.name].append(amount)
                yield amount
                yield from [amount / constant(total.rows)] if averages else []
        yield from (_sum(each) for each in across.values() if len(each) > 1)


def _few_numbers(passages: list[Passage]) -> list[Amount]:
    """The numbers of those passages that have so few that any may be an operand."""
    return [
        amount_of(hit.mention, hit.text, hit.source)
        for passage in reversed(passages)
        for hit in figures_in(passage, most=8) or ()
        if is_number(hit.mention)
    ]


def _pairs(amounts: list[Amount]) -> Iterator[Amount]:
    for a, b in combinations(amounts, 2):
        yield from (a + b, a - b if a.value > b.value else b - a)


def _remainders(before: list[Amount], wholes: list[Amount]) -> Iterator[Amount]:
    """What is left of a larger amount after the several that were just listed."""
    for count in range(2, len(before) + 1):
        paid = _sum(reversed(before[:count]))
        larger = [each for each in wholes if each.value > paid.value]
        yield from (each - paid for each in larger[:2])


def _shares(amounts: list[Amount]) -> Iterator[Amount]:
    """Each as a percentage of another, or as a change from it. The first two come first."""
    for size in range(2, min(len(amounts), 6) + 1):
        for other in amounts[: size - 1]:
            a, b = sorted((other, amounts[size - 1]), key=lambda each: each.value)
            for ratio in ((b - a) / a, (b - a) / b, a / b):
                yield Amount(ratio.value * 100, ratio.terms)


def _multiples(
    amounts: list[Amount], counts: list[Amount], rates: list[Amount]
) -> Iterator[Amount]:
    for amount, rate in product(amounts, rates):
        if amount != rate:
            yield from (amount * rate, amount + amount * rate, amount - amount * rate)
    yield from (amount * count for count, amount in product(counts, amounts) if amount != count)
