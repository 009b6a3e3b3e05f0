"""The questions that the rest of the product asks about figures."""

import re
from collections.abc import Sequence
from functools import lru_cache

from .claims import Claim, claims_in
from .derivation import Deriver
from .figure import Figure
from .matching import differing, find, found
from .passages import Passage, Sources
from .prose import fold
from .units import without_units
from .values import Value, read_values
from .written_sums import written_sums

_MOST_DERIVED = 60
"""The search for a calculation is made for this many figures of an answer."""
_SECONDS = re.compile(r":\d\d:(?!00)(\d\d)")
_HEAD = 50_000


def check_figures(
    answer: str, sources: Sequence[Passage], shown: Sequence[Figure] = ()
) -> list[Figure]:
    """Checks each figure of the answer.

    `sources` come best first, with the latest of a kind before the earlier. `shown` holds the
    figures of the last few answers, latest first, which a calculation may use.
    """
    claims = claims_in(answer)
    index = Sources(sources, lookups=len(claims))
    figures = []
    for claim in claims:
        figure = Figure(claim.written, claim.value.start, claim.value.end, claim.value)
        figures.append(found(figure, claim, hit) if (hit := find(claim, index)) else figure)

    sums = {each.result: each for each in written_sums(claims)}
    untraced = [n for n, each in enumerate(figures) if not each.source][:_MOST_DERIVED]
    deriver = Deriver(figures, index, shown)
    for _ in range(2):  # A total may come before the amounts that it is made of.
        for n in sorted({*untraced, *sums}):
            if n in sums:
                figures[n] = sums[n].check(claims, figures)
            if figures[n].standing == "untraced":
                figures[n] = deriver.derive(n, claims[n])
    return [
        differing(figure, claim, index) if figure.standing == "untraced" else figure
        for figure, claim in zip(figures, claims, strict=True)
    ]


def unsupported_figures(answer: str, sources: list[str]) -> list[str]:
    """Returns the figures that the sources do not back, as the answer writes them."""
    figures = check_figures(answer, [Passage(source) for source in sources])
    return [figure.text for figure in figures if figure.source is None]


def states_figure(answer: str, expected: str) -> bool:
    """Whether `expected` is just a date, time or amount, and the answer has it in any spelling."""
    wanted, folded = list(read_values(expected)), fold(expected)
    rest = folded
    for value in reversed(wanted):
        rest = rest[: value.start] + rest[value.end :]
    is_one = len(wanted) == 1 or [bool(each.dates) for each in wanted] == [True, False]
    if not is_one or re.sub(r"[-+\s,t]|零下|负", "", without_units(rest)):
        return False
    stated: list[Claim] = []
    for value in read_values(answer):
        if not (_is_idiom(value) or (stated and value.start < stated[-1].value.end)):
            stated.append(Claim(value, answer[value.start : value.end], ""))
    claims = (Claim(each, expected[each.start : each.end], folded) for each in wanted)
    return all(any(_is_same(claim, each) for each in stated) for claim in claims)


def _is_idiom(value: Value) -> bool:
    """The digits of a name state no amount, and "one" is seldom meant as one."""
    return value.unit == "name" or (value.incidental and value.amount == 1)


def _is_same(claim: Claim, other: Claim) -> bool:
    """Only the likeliest reading of each counts, so a bare 9:40 is not 21:40."""
    one, two = claim.value, other.value
    if one.minutes:
        seconds = [_SECONDS.findall(each.written) for each in (claim, other)]
        return one.minutes[:1] == two.minutes[:1] and seconds[0] == seconds[1]
    if one.numbers and two.numbers and one.amount != two.amount:
        return False
    return claim.matches(two) and len({one.currency, two.currency} - {None}) < 2


@lru_cache(maxsize=16)
def has_amount(text: str) -> bool:
    """Whether the text gives an amount of money."""
    return any(each.unit == "money" for each in read_values(text[:_HEAD]))
