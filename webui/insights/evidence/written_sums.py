"""Checks a calculation that the answer writes out, such as "$121 + $86 = $207"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .calculation import Calculation, derived, operand
from .claims import Claim
from .figure import Figure, Term

_MOST_OPERANDS = 50
_LABEL = r"(?:[^\d\n=+×*/÷()-]{0,24}|[^\d\n=+×(]{0,12}\([^\d\n()]{1,40}\) ?)"
_OPERATOR = re.compile(rf"{_LABEL}(?P<sign>[+×÷]|(?<= )[-x*/](?= )|(?<=\d)[*/x])[ $€£¥]{{0,3}}")
_EQUALS = re.compile(rf"{_LABEL}\**(?: ?=|等于)[ *$€£¥-]{{0,6}}")
_OPENS = re.compile(r"[^\d\n(（]{0,20}[(（][ $€£¥]{0,3}")
_CLOSES = re.compile(r"[^\d\n+×(]{0,24}[)）](?! ?[x×*/+=-] )")
_SIGNS = {"x": "×", "*": "×", "/": "÷", "-": "−"}
_BEGINS_EARLIER = re.compile(
    r"(?:\d[^\n:：=,，;；.。]*|(?:[+×÷/^√(]|\S [-x*]|\b(?:of|log|ln|sin|cos|tan|sqrt)) ?[$€£¥]?)\Z"
)
_GOES_ON = re.compile(r"[a-z^²³!(]|[^\d\n]{0,12}(?:[+×÷]| [-x*/] )[ $€£¥(]{0,3}\d")
_ONLY_SIGNS = re.compile(r"[-\d\s.,+×÷*/=$€£¥%()（）]*")
_ALGEBRA = re.compile(r"\d[a-z^²³!]\W|[a-z]\^")
_NOT_MEANT = re.compile(
    r"\b(?:not|wrong|incorrect|false|mistake|error|mod|binary|plus|minus|after|including|with)\b"
    r"|n't|[错误不含]|进制"
)
"""With such a word, the answer may be quoting a mistake, or adding something that has no figure."""


@dataclass(frozen=True, slots=True)
class WrittenSum:
    """A sum, given by the positions of its operands and its result among the answer's figures."""

    operands: range
    signs: list[str]
    result: int

    def check(self, claims: Sequence[Claim], figures: Sequence[Figure]) -> Figure:
        """Returns the result's figure, as derived or different if the sum shows either."""
        claim, figure = claims[self.result], figures[self.result]
        operands = [operand(figures[index]) for index in self.operands]
        total = self._evaluate(operands)
        as_percentage = replace(total, result=total.result * 100)
        if total.gives(claim) or (figure.unit == "percent" and as_percentage.gives(claim)):
            # A plain count, such as the 2 of "2 × $50", needs no source.
            is_backed = all(figures[n].source or not figures[n].unit for n in self.operands)
            is_product = "×" in self.signs or "÷" in self.signs
            has_sources = all(figures[n].source for n in self.operands)
            if not figure.confirms and (has_sources or (is_backed and is_product)):
                return derived(figure, total.terms)
        elif self._is_plain(claims) and not self._may_be_rounding(claims, operands, total):
            working = (*total.terms, Term(f" = {round(total.result, 4):,.12g}"))
            return replace(figure, standing="different", reason="sum", source=None, working=working)
        return figure

    def _evaluate(self, operands: list[Calculation]) -> Calculation:
        products, adding = [operands[0]], []
        for sign, term in zip(self.signs, operands[1:], strict=True):
            last = products[-1]
            if sign in "×÷":
                products[-1] = last * term if sign == "×" else last / term
            else:
                adding.append(sign)
                is_share = term.unit == "percent" and last.unit != "percent"  # 80 + 10% is 88.
                products.append(last * term if is_share else term)
        total = products[0]
        for sign, each in zip(adding, products[1:], strict=True):
            total = total + each if sign == "+" else total - each
        return total

    def _is_plain(self, claims: Sequence[Claim]) -> bool:
        """Whether we have read the whole sum, and it can mean only one thing."""
        parts = [claims[index] for index in sorted([*self.operands, self.result])]
        first, last, result = parts[0], parts[-1], claims[self.result]
        written = first.text[first.value.start : last.value.end].replace("等于", "=")
        if (claims[self.operands[0]] is first and first.follows(_BEGINS_EARLIER)) or last.precedes(
            _GOES_ON
        ):
            return False
        if _ALGEBRA.search(written) or _NOT_MEANT.search(result.sentence):
            return False
        units = {each.value.unit for each in parts}
        if len({each.value.currency for each in parts} - {None}) > 1:
            return False
        if _ONLY_SIGNS.fullmatch(written.replace(" x ", "×")):
            is_label = (
                self.signs[0] == "−" and first.value.unit != parts[1].value.unit
            )  # Gate 4 - $5
            return not is_label and len(units - {None, "percent"}) <= 1
        is_price = "×" in self.signs and result.value.unit == "money"
        return is_price or (len(units) == 1 and None not in units)

    def _may_be_rounding(
        self, claims: Sequence[Claim], operands: list[Calculation], total: Calculation
    ) -> bool:
        """Whether rounded operands explain the gap, as in 33.3 × 3 = 100, or 7 ÷ 2 = 4 cars."""
        claim = claims[self.result]
        slack = claim.step * (1 if "÷" in self.signs or claim.hedge else 0.5)
        for n, (index, each) in enumerate(zip(self.operands, operands, strict=True)):
            if (step := claims[index].step) != 1 or each.unit == "percent":
                nudged = replace(each, result=each.result + step / 2)
                moved = self._evaluate([*operands[:n], nudged, *operands[n + 1 :]])
                slack += abs(moved.result - total.result)
        if any(low <= abs(total.result) <= high for low, high in claim.rounded_ranges):
            return True
        scales = (1, 100) if claim.value.unit == "percent" else (1,)
        sizes = [float(each) for each in claim.value.numbers]
        return any(
            not abs(abs(total.result) * scale - size) > slack * scale
            for scale in scales
            for size in sizes
        )


def written_sums(claims: Sequence[Claim]) -> Iterator[WrittenSum]:
    """Yields each sum of the form `a + b = c` or `c (a + b)`."""

    def gap(pattern: re.Pattern[str], index: int) -> re.Match[str] | None:
        if not 0 <= index < len(claims) - 1:
            return None
        left, right = claims[index], claims[index + 1]
        if not (left.value.is_amount and right.value.is_amount):
            return None
        return pattern.fullmatch(left.text, left.value.end, right.value.start)

    first = 0
    while first < len(claims):
        signs: list[str] = []
        while operator := gap(_OPERATOR, first + len(signs)):
            signs.append(_SIGNS.get(operator["sign"], operator["sign"]))
        last = first + len(signs)
        if 0 < len(signs) < _MOST_OPERANDS:
            is_bracketed = gap(_OPENS, first - 1) and claims[last].precedes(_CLOSES)
            if gap(_EQUALS, last) and not gap(_OPERATOR, last + 1):
                yield WrittenSum(range(first, last + 1), signs, last + 1)
            elif is_bracketed and claims[first - 1].value.unit == "money":
                yield WrittenSum(range(first, last + 1), signs, first - 1)
        first = last + 1
