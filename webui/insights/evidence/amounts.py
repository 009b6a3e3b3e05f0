"""An amount that remembers how it was worked out."""

from dataclasses import dataclass

from .claims import Claim, Term
from .figures import Mention
from .matching import is_hedged
from .sources import Source


@dataclass(frozen=True, slots=True)
class Amount:
    """An operand, or a calculation with its result."""

    value: float
    terms: tuple[Term, ...]
    unit: str | None = None

    def __add__(self, other: "Amount") -> "Amount":
        return self._joined("+", other.terms, self.value + other.value)

    def __sub__(self, other: "Amount") -> "Amount":
        return self._joined("−", other.bracketed.terms, self.value - other.value)

    def __mul__(self, other: "Amount") -> "Amount":
        factor = other.value / 100 if other.unit == "percent" else other.value
        return self.bracketed._joined("×", other.bracketed.terms, self.value * factor)

    def __truediv__(self, other: "Amount") -> "Amount":
        quotient = self.value / other.value if other.value else float("inf")
        return self.bracketed._joined("÷", other.bracketed.terms, quotient)

    @property
    def bracketed(self) -> "Amount":
        if not any(each.text in (" + ", " − ") for each in self.terms):
            return self
        return Amount(self.value, (Term("("), *self.terms, Term(")")), self.unit)

    def _joined(self, sign: str, terms: tuple[Term, ...], value: float) -> "Amount":
        return Amount(value, (*self.terms, Term(f" {sign} "), *terms), self.unit)


def is_number(mention: Mention) -> bool:
    return bool(mention.numbers) and mention.unit != "name" and not mention.minutes


def amount_of(mention: Mention, text: str, source: Source | None) -> Amount:
    value = float(mention.numbers[0]) * (-1 if mention.negative else 1)
    return Amount(value, (Term("-" * mention.negative + text, source),), mention.unit)


def constant(value: float) -> Amount:
    return Amount(value, (Term(f"{value:,.13g}" if value % 1 == 0 else f"{value:,.6g}"),))


def operand(claim: Claim) -> Amount:
    return amount_of(claim.mention, claim.written, claim.source)


def last_place(claim: Claim) -> float:
    """The last place that the answer vouches for."""
    number = claim.mention.numbers[0]
    hedged = is_hedged(claim.mention, claim.answer)
    return 10.0 ** (number.reduced() if hedged else number).exponent


def gives(result: Amount, claim: Claim) -> bool:
    return abs(abs(result.value) - abs(operand(claim).value)) <= last_place(claim) * 0.500001


def with_result(result: Amount) -> tuple[Term, ...]:
    return *result.terms, Term(f" = {round(result.value, 4):,.12g}")
