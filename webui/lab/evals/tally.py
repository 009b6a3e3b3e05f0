"""Adds a batch's runs up into its cells and columns."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import Literal, NamedTuple

from webui.insights.calls import Usage
from webui.insights.cost import Route

from .batch import Batch, Trial
from .chance import Rate, real_change
from .results import Flag, Measures

Change = Literal["better", "worse", "unclear"]
_CHANGES: dict[int, Change] = {1: "better", -1: "worse", 0: "unclear"}


class Range(NamedTuple):
    least: float
    median: float
    most: float


@dataclass
class Spread:
    """Some runs: a cell's, or a column's."""

    trials: list[Trial] = field(default_factory=list)
    change: Change | None = None
    """Against the baseline. None for the baseline itself, and with nothing to compare."""

    @cached_property
    def statuses(self) -> Counter[str]:
        return Counter(trial.status for trial in self.trials)

    @property
    def rate(self) -> Rate:
        """Of the runs that judge the agent."""
        passed = self.statuses["passed"]
        return Rate(passed, passed + self.statuses["failed"])

    @property
    def unjudged(self) -> dict[str, int]:
        kinds = ("provider", "held_back", "unchecked", "error")
        return {kind: self.statuses[kind] for kind in kinds if self.statuses[kind]}

    @property
    def flags(self) -> Counter[Flag]:
        return Counter(flag for each in self._judged for flag in each.flags)

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(each.outcome for each in self._judged if each.outcome)

    @property
    def verdicts(self) -> Counter[str]:
        return Counter(
            each.judgement or "none" for each in self._judged if each.outcome != "failed"
        )

    @property
    def paths(self) -> Counter[tuple[str, ...]]:
        return Counter(tuple(each.path) for each in self._judged)

    @property
    def tokens(self) -> Range | None:
        return _range([each.tokens for each in self._judged if each.tokens is not None])

    @property
    def seconds(self) -> Range | None:
        return _range([each.seconds for each in self._judged])

    @cached_property
    def usage(self) -> dict[Route, Usage]:
        """Of all the runs, judged or not."""
        by_route: defaultdict[Route, Usage] = defaultdict(Usage)
        for each in self._measured:
            for model, usage in each.usage.items():
                by_route[model, each.endpoints.get(model)].merge(usage)
        return by_route

    @property
    def judges(self) -> list[str]:
        """The models whose opinions these runs rest on."""
        return list(dict.fromkeys(each.model for trial in self.trials for each in trial.judged))

    @cached_property
    def judge_usage(self) -> dict[Route, Usage]:
        by_route: defaultdict[Route, Usage] = defaultdict(Usage)
        for opinion in (each for trial in self.trials for each in trial.judged):
            if opinion.usage:
                by_route[opinion.route].merge(opinion.usage)
        return by_route

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(model for model, _ in self.usage))

    @cached_property
    def _measured(self) -> list[Measures]:
        return [each.measures for each in self.trials if each.measures and each.state == "done"]

    @cached_property
    def _judged(self) -> list[Measures]:
        judged = (each for each in self.trials if each.status in ("passed", "failed"))
        return [each.measures for each in judged if each.measures]


@dataclass
class Column(Spread):
    gained: list[int] = field(default_factory=list)
    lost: list[int] = field(default_factory=list)
    """The cases that passed more often, and less often, than in the baseline; perhaps by chance."""


class Table:
    def __init__(self, batch: Batch, baseline: int = 0) -> None:
        self.columns = [Column() for _ in batch.variants]
        self.rows = [[Spread() for _ in batch.variants] for _ in batch.cases]
        for trial in batch.tasks:
            self.columns[trial.variant].trials.append(trial)
            self.rows[trial.case][trial.variant].trials.append(trial)
        for index in range(len(self.columns)):
            if index != baseline:
                self._compare(baseline, index)

    @property
    def routes(self) -> set[Route]:
        return {route for column in self.columns for route in column.usage | column.judge_usage}

    def _compare(self, baseline: int, index: int) -> None:
        column, others, pairs = self.columns[index], len(self.columns) - 1, []
        for case, row in enumerate(self.rows):
            old, new = row[baseline].rate, row[index].rate
            if old.runs and new.runs:
                pairs.append((old, new))
                row[index].change = _CHANGES[real_change([(old, new)], others * len(self.rows))]
                if new.share != old.share:
                    (column.gained if new.share > old.share else column.lost).append(case)
        if pairs:
            column.change = _CHANGES[real_change(pairs, others)]


def _range(values: list[float]) -> Range | None:
    return Range(min(values), median(values), max(values)) if values else None
