"""What `turnscope eval` prints: a line for each saved test, or a table's progress and summary."""

import sys
from abc import ABC, abstractmethod
from collections import Counter
from contextlib import ExitStack
from typing import TextIO

import click

from webui.hosting.project import Project
from webui.insights.cost import Cost, PriceList
from webui.lab.evals.batch import Batch, Trial
from webui.lab.evals.cases import checks_not_applied
from webui.lab.evals.files import evals_folder
from webui.lab.evals.junit import ReportedRun, junit_xml
from webui.lab.evals.renewal import accept
from webui.lab.evals.results import EvalResult
from webui.lab.evals.runner import calls_a_model, runs_tools
from webui.lab.evals.tally import Column, Spread, Table
from webui.lab.evals.variants import LETTERS, describe

from . import terminal
from .terminal import inert

_WORDS = {
    "passed": "passed",
    "failed": "failed",
    "provider": "provider failure",
    "held_back": "held back",
    "unchecked": "unchecked",
    "error": "error",
    "stopped": "not run",
}
_FLAGS = {
    "unverified": "an unverified answer",
    "unsupported": "a figure that no source holds",
    "tool_error": "a tool error",
    "tool_empty": "an empty result",
    "model_error": "a failed model call",
    "cut": "an answer cut short",
    "retried": "a retry",
    "fault_missed": "a fault that met no call",
    "no_temperature": "a temperature that the model did not take",
}
_CHANGES = {"better": "better", "worse": "worse", "unclear": "no clear difference", None: "-"}
_CELLS_EXPLAINED = 20


class Report(ABC):
    def __init__(self, project: Project, batch: Batch, out: TextIO) -> None:
        self._project = project
        self._batch = batch
        self._out = out
        self._progress = ExitStack()

    def announce(self) -> None:
        batch = self._batch
        on_demo = self._project.scripted and not all(each.model for each in batch.variants)
        if on_demo and calls_a_model(batch.mode):
            self._say("This example runs on the demo provider: its replies are scripted.")
        if batch.command:
            self._say(f"Each message goes to the command: {batch.command}")
        if kinds := checks_not_applied(batch.cases):
            self._say(f"A case cannot pass with a check that we cannot apply: {', '.join(kinds)}.")

    @abstractmethod
    def watch(self, trial: Trial, result: EvalResult | None) -> None: ...

    def end_progress(self) -> None:
        self._progress.close()

    async def conclude(self, keeper: Project) -> bool:
        """Whether every run passed."""
        for trial in self._batch.tasks:
            if failure := trial.failure:
                self._say(f"\n{failure.traceback or failure.message}")
                break
        await self._tell_of_judges(Spread(self._batch.tasks))
        counts: Counter[str] = Counter(trial.status for trial in self._batch.tasks)
        if not runs_tools(self._project, self._batch.mode):
            self._say("\nNo tool was run: the results were recorded ones. --real-tools runs them.")
        listed = (f"{counts[status]} {word}" for status, word in _WORDS.items() if counts[status])
        self._say(f"\n{', '.join(listed)}")
        return set(counts) == {"passed"}

    async def _tell_of_judges(self, runs: Spread) -> None:
        if not runs.judges:
            return
        self._say(f"\nThe judged checks are the opinion of {', '.join(runs.judges)}.")
        if usages := runs.judge_usage.values():
            cost = (await self._project.prices.of(runs.judge_usage)).cost(runs.judge_usage)
            calls, tokens = sum(u.calls for u in usages), sum(u.prompt + u.output for u in usages)
            self._say(f"Its calls: {calls}. Reported tokens: {tokens:,}. Cost: {_money(cost)}")
        else:
            self._say("The opinions were recorded ones, so no model was asked.")

    async def junit(self, keeper: Project) -> bytes:
        cases = [
            ReportedRun.of(await self._batch.result(keeper, trial), self._suffix(trial))
            for trial in self._batch.tasks
        ]
        seen: Counter[str] = Counter()
        for index, case in enumerate(cases):  # CI servers merge cases of one name.
            seen[case.name] += 1
            if seen[case.name] > 1:
                cases[index] = case._replace(name=f"{case.name} ({seen[case.name]})")
        return junit_xml(self._project.name, cases)

    def _suffix(self, trial: Trial) -> str:
        setup = self._batch.variants[trial.variant]
        return f" [{describe(setup)}]" if setup.model or len(self._batch.variants) > 1 else ""

    def _say(self, text: str, indent: str = "") -> None:
        for line in text.split("\n") if text else ():
            click.echo(indent + inert(line), self._out)


class TestReport(Report):
    def __init__(self, project: Project, batch: Batch, out: TextIO, *, accept: bool) -> None:
        super().__init__(project, batch, out)
        self._accepts = accept
        self._begun: Trial | None = None
        self._requests_differ = False

    def watch(self, trial: Trial, result: EvalResult | None) -> None:
        batch = self._batch
        if result is None and batch.at_once > 1:
            return
        if trial is not self._begun:
            self._begun, name = trial, inert(batch.cases[trial.case].name)
            click.echo(f"[{trial.case + 1}/{len(batch.cases)}] {name} ", self._out, nl=False)
        if result is None:
            click.echo(".", self._out, nl=False)
            return
        colour = "red" if result.status != "passed" else "blue" if result.opinions else "green"
        status = click.style(_WORDS[result.status], fg=colour, bold=True)
        click.echo(f" {status} ({result.duration:.1f} s)", self._out)
        self._say("\n".join(filter(None, [result.report(), *self._notes(result)])), "    ")
        self._requests_differ |= any(each.kind == "request" for each in result.differences)

    def _notes(self, result: EvalResult) -> list[str]:
        notes = [
            f"Turn {each.turn}: in the opinion of {each.model}, it meets: {each.criterion}"
            for each in result.opinions
            if each.is_met
        ]
        if result.uncompared:
            notes.append(f"Requests not recorded, and so not compared: {result.uncompared}.")
        if result.is_renewed:
            notes.append("The recording is renewed.")
        elif result.is_renewed is False and not (self._accepts and result.offer):
            notes.append("The recording was not renewed.")
            if result.offer:
                notes.append("If this run is right, add --accept to renew it with these changes:")
        return notes + [f"    {each}" for each in result.offer]

    async def conclude(self, keeper: Project) -> bool:
        batch = self._batch
        for trial in batch.tasks if self._accepts else ():
            if (result := await batch.result(keeper, trial)).offer:
                path = evals_folder(self._project) / str(batch.cases[trial.case].file)
                await accept(self._project, path, result, await batch.dump(keeper, trial))
                self._say(f"{path.name} now expects what this run did, and has its recording.")
                trial.ending = "passed"
        if self._requests_differ:
            self._say(
                "\nIf a request is meant to differ, renew its recording with --record. "
                "Put text that changes by itself, such as a clock, in `ignore_in_requests`."
            )
        return await super().conclude(keeper)


class TableReport(Report):
    def announce(self) -> None:
        super().announce()
        batch = self._batch
        self._total = sum(each.is_owed for each in batch.tasks) or batch.size
        self._done = 0
        shape = f"{len(batch.cases)} cases x {len(batch.variants)} columns x {batch.repeat} repeats"
        left = f"{self._total:,} of " if batch.tasks else ""
        self._say(f"{left}{batch.size:,} runs ({shape}). {self._what_runs()}")
        bar = click.progressbar(
            length=self._total, show_pos=True, file=sys.stderr, hidden=not sys.stderr.isatty()
        )
        self._bar = self._progress.enter_context(bar)

    def _what_runs(self) -> str:
        batch, info = self._batch, self._project.info
        if not runs_tools(self._project, batch.mode):
            return "No tool runs."
        if batch.session_id and not batch.variants[0].allow_live:
            return "Tools give their recorded results."
        return (
            f"Tools really run: {', '.join(info.tools)}."
            if info and info.tools
            else "Any tools really run."
        )

    def watch(self, trial: Trial, result: EvalResult | None) -> None:
        if result:
            self._done += 1
            self._bar.update(1)
            # A log gets no bar, but a line at each tenth.
            if self._bar.hidden and self._done * 10 % self._total < 10:
                click.echo(f"[{self._done}/{self._total}]", err=True)

    def end_progress(self) -> None:
        super().end_progress()
        if owed := sum(each.is_owed for each in self._batch.tasks):
            left = f"{owed:,} runs were stopped, or failed at the provider."
            click.echo(f"{left} `--resume` makes them.", err=True)

    async def conclude(self, keeper: Project) -> bool:
        table = Table(self._batch)
        await self._explain_failures(keeper, table)
        prices = await self._project.prices.of(table.routes)
        head = [
            "",
            "Variant",
            "Passed",
            "Rate (95% interval)",
            "Tokens",
            "Time",
            "Cost",
            "Against A",
        ]
        rows = [head, *(self._summary(at, each, prices) for at, each in enumerate(table.columns))]
        self._say("\n" + terminal.table(rows))
        self._say(
            "Tokens and time are the median of a run. Cost is for all runs; ~$ is an estimate."
        )
        for letter, column in zip(LETTERS, table.columns, strict=False):
            self._remark(letter, column)
        return await super().conclude(keeper)

    async def _explain_failures(self, keeper: Project, table: Table) -> None:
        """The first run of each cell that did not pass."""
        cells = [
            (cell, [t for t in cell.trials if t.status != "passed"])
            for row in table.rows
            for cell in row
        ]
        failing = [(cell, trials[0]) for cell, trials in cells if trials]
        for cell, trial in failing[:_CELLS_EXPLAINED]:
            result = await self._batch.result(keeper, trial)
            counts = ", ".join(f"{n} {_WORDS[status]}" for status, n in cell.statuses.items())
            self._say(f"\n{result.name} [{LETTERS[trial.variant]}]: {counts}")
            self._say(result.report()[:1000], "    ")
        if more := failing[_CELLS_EXPLAINED:]:
            self._say(f"\n{len(more)} more cells did not pass. --csv writes every run.")

    def _summary(self, index: int, column: Column, prices: PriceList) -> list[str]:
        rate, tokens, seconds, cost = (
            column.rate,
            column.tokens,
            column.seconds,
            prices.cost(column.usage),
        )
        return [
            LETTERS[index],
            describe(self._batch.variants[index], self._batch.variants),
            f"{rate.passed}/{rate.runs}",
            "{} ({:.0%} to {:.0%})".format(rate.percent, *rate.interval) if rate.runs else "-",
            f"{tokens.median:,.0f}" if tokens else "-",
            f"{seconds.median:.2f} s" if seconds else "-",
            _money(cost),
            _CHANGES[column.change],
        ]

    def _remark(self, letter: str, column: Column) -> None:
        if apart := [f"{count} {_WORDS[kind]}" for kind, count in column.unjudged.items()]:
            self._say(f"{letter}: not counted in the rate: {', '.join(apart)}.")
        if flags := [f"{count} with {_FLAGS[flag]}" for flag, count in column.flags.items()]:
            self._say(f"{letter}: {', '.join(flags)}.")
        for how, cases in (("more", column.gained), ("less", column.lost)):
            if names := [self._batch.cases[each].name for each in cases]:
                shown = "; ".join(names[:5]) + (f"; and {len(names) - 5} more" if names[5:] else "")
                self._say(f"{letter}: passed {how} often than A, perhaps by chance, on: {shown}")

    def _suffix(self, trial: Trial) -> str:
        setup = self._batch.variants[trial.variant]
        used = ", ".join(trial.measures.usage) if trial.measures else ""
        named = setup.model_copy(update={"model": setup.model or used})
        return f" [{describe(named, self._batch.variants)}] #{trial.round + 1}"


def _money(cost: Cost) -> str:
    """The user's prices may be in any currency, so the two amounts are not added."""
    own = [] if cost.own is None else [f"{cost.own:.4f}"]
    estimated = [] if cost.estimated is None else [f"~${cost.estimated:.4f}"]
    amounts = " + ".join(own + estimated)
    return f"{amounts} + unknown" if amounts and cost.unpriced_calls else amounts or "-"
