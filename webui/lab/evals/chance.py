"""How much a number of runs can show."""

from collections.abc import Iterable
from math import erfc, sqrt
from typing import NamedTuple

_Z = 1.96
"""For 95% confidence."""
FALSE_ALARMS = 0.05
"""The most tables in which, by chance alone, any column (or any cell) is called different."""


class Rate(NamedTuple):
    passed: int
    runs: int

    @property
    def share(self) -> float:
        return self.passed / self.runs

    @property
    def percent(self) -> str:
        """Only all is 100%, and only none is 0%."""
        whole = round(100 * self.share)
        return f"{min(max(whole, 1), 99) if 0 < self.passed < self.runs else whole}%"

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, which stays honest with few runs and at 0% or 100%."""
        z2, n = _Z**2, self.runs
        middle = self.passed + z2 / 2
        reach = _Z * sqrt(self.passed * (n - self.passed) / n + z2 / 4)
        return max((middle - reach) / (n + z2), 0), min((middle + reach) / (n + z2), 1)


def real_change(pairs: Iterable[tuple[Rate, Rate]], comparisons: int) -> int:
    """1 if the second of each pair passes more often than chance explains, -1 if less, or else 0.

    It is the Cochran-Mantel-Haenszel test with a continuity correction. Each case is set against
    itself, so it does no harm that cases differ, or that a provider failed on the hard ones. The
    bar rises with the number of `comparisons` that are made together (Bonferroni).
    """
    excess = variance = 0.0
    for old, new in pairs:
        runs, passed = old.runs + new.runs, old.passed + new.passed
        if old.runs and new.runs:
            excess += new.passed - new.runs * passed / runs
            variance += old.runs * new.runs * passed * (runs - passed) / (runs**2 * (runs - 1))
    if not variance:
        return 0
    by_chance = erfc(max(abs(excess) - 0.5, 0) / sqrt(2 * variance))
    return (1 if excess > 0 else -1) if by_chance * comparisons < FALSE_ALARMS else 0
