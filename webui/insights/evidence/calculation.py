"""Arithmetic that remembers its working, so that the page can show it."""

from dataclasses import dataclass, replace

from .claims import Claim
from .figure import Figure, Term
from .passages import Hit


@dataclass(frozen=True, slots=True)
class Calculation:
    """A result and its terms. An operand is a calculation of one term."""

    result: float
    terms: tuple[Term, ...]
    unit: str | None = None

    def __add__(self, other: "Calculation") -> "Calculation":
        return self._joined("+", other, self.result + other.result)

    def __sub__(self, other: "Calculation") -> "Calculation":
        return self._joined("−", other._bracketed(), self.result - other.result)

    def __mul__(self, other: "Calculation") -> "Calculation":
        if self.unit == "percent" and other.unit != "percent":
            return other * self
        factor = other.result / 100 if other.unit == "percent" else other.result
        return self._bracketed()._joined("×", other._bracketed(), self.result * factor)

    def __truediv__(self, other: "Calculation") -> "Calculation":
        divisor = other.result / 100 if other.unit == "percent" != self.unit else other.result
        quotient = self.result / divisor if divisor else float("inf")
        return self._bracketed()._joined("÷", other._bracketed(), quotient)

    def gives(self, claim: Claim) -> bool:
        """Signs are ignored, since a difference is stated either way round."""
        return abs(abs(self.result) - abs(claim.value.amount)) <= claim.step * 0.500001

    def _bracketed(self) -> "Calculation":
        if not any(each.text in (" + ", " − ") for each in self.terms):
            return self
        return replace(self, terms=(Term("("), *self.terms, Term(")")))

    def _joined(self, sign: str, other: "Calculation", result: float) -> "Calculation":
        return Calculation(result, (*self.terms, Term(f" {sign} "), *other.terms), self.unit)


def operand(figure: Figure) -> Calculation:
    term = Term("-" * figure.value.negative + figure.text, figure.source)
    return Calculation(figure.value.amount, (term,), figure.unit)


def operand_at(hit: Hit) -> Calculation:
    return Calculation(hit.value.amount, (hit.term,), hit.value.unit)


def constant(number: float) -> Calculation:
    return Calculation(number, (Term(f"{number:,.13g}" if number % 1 == 0 else f"{number:,.6g}"),))


def derived(figure: Figure, terms: tuple[Term, ...]) -> Figure:
    """Returns the figure as derived from the terms, unless none of them has a source."""
    sources = [each.source for each in terms if each.source]
    if not sources:
        return figure
    source = next((each for each in sources if each.kind == "observation"), sources[0])
    return replace(figure, standing="derived", source=source, working=terms, reason=None)
