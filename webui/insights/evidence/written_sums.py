"""Checks a calculation that the answer writes out, such as "$121 + $86 = $207"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .amounts import Amount, gives, operand, with_result
from .claims import Claim
from .prose import clause_at

_OPERATOR = re.compile(
    r"(?:[^\d\n=+×*/÷()−-]{0,24}|[^\d\n=(]{0,12}\([^\d\n()]{1,30}\) ?)"
    r"(?P<sign>[+×÷]|(?<= )[-x*/–](?= )|(?<=\d)[*/x])[ $€£¥]{0,3}"
)
_EQUALS = re.compile(r"[^\d\n=+×/]{0,30}(?:=|等于)[ *$€£¥]{0,6}")
_OPENS = re.compile(r"[^\d\n(（]{0,20}[(（=][ $€£¥]{0,3}")
_CLOSES = re.compile(r"[^\d\n+×(]{0,24}[)）](?! ?[x×*/+-] )")
_SIGNS = {"x": "×", "*": "×", "/": "÷", "-": "−", "–": "−"}


@dataclass(frozen=True, slots=True)
class WrittenSum:
    operands: list[Claim]
    signs: list[str]

    def result(self) -> Amount:
        products, adding = [operand(self.operands[0])], []
        for sign, term in zip(self.signs, map(operand, self.operands[1:]), strict=True):
            last = products[-1]
            if sign in "×÷":
                products[-1] = last * term if sign == "×" else last / term
            else:
                adding.append(sign)
                is_share = term.unit == "percent" and last.unit != "percent"  # 80 + 10%
                products.append(last * term if is_share else term)
        result = products[0]
        for sign, each in zip(adding, products[1:], strict=True):
            result = result + each if sign == "+" else result - each
        return result

    def comes_to(self, claim: Claim) -> bool:
        result = self.result()
        as_percentage = Amount(result.value * 100, ())
        return gives(result, claim) or (
            claim.mention.unit == "percent" and gives(as_percentage, claim)
        )

    def settle(self, claim: Claim) -> None:
        if not self.comes_to(claim):
            claim.refuse("wrong_sum", *with_result(self.result()))
        elif not claim.source and all(each.source for each in self.operands):
            claim.compute(self.result().terms)


def written_sums(claims: list[Claim]) -> Iterator[tuple[Claim, WrittenSum]]:
    """Each result whose working the answer gives: `a + b = c`, or `c (a + b)`."""

    def gap(pattern: re.Pattern[str], index: int) -> re.Match[str] | None:
        if not 0 <= index < len(claims) - 1:
            return None
        left, right = claims[index], claims[index + 1]
        return pattern.fullmatch(left.answer, left.mention.end, right.mention.start)

    first = 0
    while first < len(claims):
        signs: list[str] = []
        while operator := gap(_OPERATOR, first + len(signs)):
            signs.append(_SIGNS.get(operator["sign"], operator["sign"]))
        last, text = first + len(signs), claims[first].answer
        written = WrittenSum(claims[first : last + 1], signs)
        if signs and gap(_EQUALS, last) and not gap(_OPERATOR, last + 1):
            result = claims[last + 1]
            if written.comes_to(result) or _is_whole(written, result):
                yield result, written
        elif {"+", "×"} & {*signs} and gap(_OPENS, first - 1):
            result = claims[first - 1]
            is_amount = result.mention.unit == "money" or not result.source
            is_closed = _CLOSES.match(text, claims[last].mention.end)
            if is_closed and (
                written.comes_to(result) or (is_amount and _one_unit(written, result))
            ):
                yield result, written
        first = last + 1


def _is_whole(written: WrittenSum, result: Claim) -> bool:
    """Whether we have read all of it, unlike in "2 bags at $50 + $20" or "Gate 4 - $50 + $20"."""
    first = written.operands[0]
    text, (start, end) = first.answer, (first.mention.start, first.mention.end)
    lead = re.split("[:：=]", text[clause_at(text, start, end)[0] : start])[-1]
    is_label = written.signs[0] == "−" and first.mention.unit != written.operands[1].mention.unit
    return not (is_label or re.search(r"\d|[+×(] ?\W?\Z", lead)) and _one_unit(written, result)


def _one_unit(written: WrittenSum, result: Claim) -> bool:
    """Otherwise the result may have been converted, as from minutes to hours."""
    if "×" in written.signs and result.mention.unit == "money":
        return True
    return len({each.mention.unit for each in (result, *written.operands)} - {None, "percent"}) <= 1
