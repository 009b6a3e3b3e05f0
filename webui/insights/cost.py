"""What calls cost, at the user's prices or else at list prices."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from .calls import Usage
from .context import Price

Route = tuple[str, str | None]
"""A model, and the endpoint that served it."""


@dataclass(slots=True)
class Cost:
    """The two amounts are never added, since the user's prices may be in any currency."""

    own: float | None = None
    estimated: float | None = None
    """In US dollars."""
    unpriced_calls: int = 0
    """Those with no price, or no reported usage."""


class ListPrice(Protocol):
    """A provider's prices for one model, in US dollars."""

    @property
    def current(self) -> Price:
        """What an ordinary call costs at this moment."""

    def cost(self, usage: Usage) -> float:
        """Prices each call by its time and by its prompt's length."""


@dataclass(frozen=True, slots=True)
class PriceList:
    own: Mapping[str, Price]
    listed: Mapping[Route, ListPrice]

    def cost(self, usages: Mapping[Route, Usage]) -> Cost:
        cost = Cost()
        for route, usage in usages.items():
            own, listed = self.own.get(route[0]), self.listed.get(route)
            if usage.unreported_calls == usage.calls or not (own or listed):
                cost.unpriced_calls += usage.calls
                continue
            cost.unpriced_calls += usage.unreported_calls
            if own:
                cost.own = (cost.own or 0) + own.cost(usage)
            elif listed:
                cost.estimated = (cost.estimated or 0) + listed.cost(usage)
        return cost
