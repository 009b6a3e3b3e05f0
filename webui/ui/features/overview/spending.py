"""The rows of the table of tokens and cost."""

from collections import defaultdict
from dataclasses import dataclass, field

from webui.insights.calls import Usage
from webui.insights.cost import Cost, PriceList, Route
from webui.insights.overview import Overview


@dataclass(frozen=True, slots=True)
class Spent:
    day: str | None
    model: str | None
    """None stands for all."""
    usage: Usage
    cost: Cost


@dataclass(slots=True)
class Spending:
    total: Spent
    by_model: list[Spent] = field(default_factory=list)
    by_day: list[Spent] = field(default_factory=list)
    """And by model within a day. The newest come first."""


def spending(overview: Overview, prices: PriceList) -> Spending:
    groups: defaultdict[tuple[str | None, str | None], defaultdict[Route, Usage]]
    groups = defaultdict(lambda: defaultdict(Usage))
    for (day, model, endpoint), usage in overview.spend.items():
        for group in ((day, model), (None, model), (None, None)):
            groups[group][model, endpoint].merge(usage)
    result = Spending(Spent(None, None, overview.usage, prices.cost(groups.pop((None, None), {}))))
    for (on_day, on_model), usages in groups.items():
        row = Spent(on_day, on_model, Usage(), prices.cost(usages))
        for usage in usages.values():
            row.usage.merge(usage)
        (result.by_day if on_day else result.by_model).append(row)
    for rows in (result.by_day, result.by_model):
        rows.sort(key=lambda row: (row.day or "", row.usage.prompt), reverse=True)
    return result
