"""`turnscope eval`"""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from .options import data_dir_option
from .terminal import ExitStatus
from .text_files import decoded_for_command, encoding_option

if TYPE_CHECKING:
    from webui.experiments.setup import TurnSetup
    from webui.hosting.project import Project
    from webui.lab.evals.batch import Batch
    from webui.lab.evals.cases import Case
    from webui.lab.evals.runner import Mode

_FILE = click.Path(dir_okay=False, path_type=Path)
_GIVEN_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_CHANGES = ("model", "temperature", "instruction", "fault")


@click.command("eval")
@click.argument("app_dir", type=click.Path(path_type=Path))
@click.argument("names", nargs=-1)
@click.option("--recorded", is_flag=True, help="Replay the model and the tools. The default.")
@click.option("--real-tools", is_flag=True, help="Replay the model, but run the tools.")
@click.option("--live", is_flag=True, help="Call the model and run the tools.")
@click.option("--record", is_flag=True, help="Run live, and renew each passing test's recording.")
@click.option("--accept", is_flag=True, help="With --record: also renew outdated expectations.")
@click.option(
    "--cases",
    type=_GIVEN_FILE,
    multiple=True,
    help="Run these live: a CSV with a `message` column, or a .txt with one message a line.",
)
@click.option("--repeat", type=click.IntRange(1), default=1, help="Run each case so many times.")
@click.option("--model", metavar="NAME", multiple=True, help="A column on this model.")
@click.option(
    "--temperature",
    type=click.FloatRange(0, 2),
    multiple=True,
    help="One more column, at this temperature.",
)
@click.option(
    "--instruction",
    type=_GIVEN_FILE,
    multiple=True,
    help="One more column, in which the first agent has the instruction in this file.",
)
@click.option("--fault", metavar="TOOL=KIND", multiple=True, help="One more column, with a fault.")
@click.option(
    "--command",
    metavar="LINE",
    help="In a watched folder: the command that gets the cases. The default is the latest.",
)
@click.option("--at-once", type=click.IntRange(1, 4), default=1, help="Runs side by side.")
@click.option("--resume", is_flag=True, help="Go on with the latest table, where it stopped.")
@click.option("--junit", "--junit-xml", type=_FILE, help="Also write the results as JUnit XML.")
@click.option("--csv", type=_FILE, help="Also write the results as CSV.")
@encoding_option
@data_dir_option
def evaluate(app_dir: Path, data_dir: Path | None, **given: Any) -> None:
    """Run the tests in an app's evals folder, those that are named, or a table of cases.

    \b
    Exit status: 0 all passed; 1 a run failed or could not be made;
    2 nothing to run, or wrong usage or settings; 130 stopped.
    """
    import asyncio

    from webui.server.host import Host

    async def run() -> bool:
        async with Host(app_dir, data_dir=data_dir) as host:
            return await _run(host.only_project(), mode, given, out)

    mode, out = _mode(given), sys.stdout
    with redirect_stdout(sys.stderr):  # What the app prints is no part of the report.
        all_passed = asyncio.run(run())
    sys.exit(0 if all_passed else ExitStatus.FAILED)


def _mode(given: dict[str, Any]) -> Mode:
    modes: tuple[Mode, ...] = ("record", "live", "real_tools", "recorded")
    chosen = [mode for mode in modes if given[mode]] or ["live" if given["cases"] else "recorded"]
    if len(chosen) > 1 and chosen != ["record", "live"]:
        raise click.UsageError("Give only one of --recorded, --real-tools, --live and --record.")
    mode, changes = chosen[0], [name for name in _CHANGES if given[name]]
    if given["resume"] and (
        changes or given["names"] or given["cases"] or given["command"] or given["repeat"] > 1
    ):
        raise click.UsageError("--resume goes on with the same cases, columns and repeats.")
    if given["cases"] and mode != "live":
        raise click.UsageError("Cases have no recording, so --cases goes only with --live.")
    if changes and mode not in ("live", "record"):
        raise click.UsageError(f"A recorded run calls no model. Add --live to use --{changes[0]}.")
    if mode == "record" and _is_table(given):
        raise click.UsageError("--record keeps one run of each test, on at most one --model.")
    if given["command"] and not given["cases"]:
        raise click.UsageError("--command goes with --cases. A saved test names its own command.")
    if given["accept"] and mode != "record":
        raise click.UsageError("--accept goes with --record.")
    return mode


def _is_table(given: dict[str, Any]) -> bool:
    more = ("cases", "temperature", "instruction", "fault", "resume")
    return given["repeat"] > 1 or len(given["model"]) > 1 or any(given[name] for name in more)


async def _run(project: Project, mode: Mode, given: dict[str, Any], out: TextIO) -> bool:
    from webui.base.files import write_whole
    from webui.lab.evals.export import results_csv

    from .eval_report import Report, TableReport, TestReport

    batch = await (_unfinished(project) if given["resume"] else _plan(project, mode, given))
    await batch.check(project)
    report: Report = (
        TableReport(project, batch, out)
        if _is_table(given)
        else TestReport(project, batch, out, accept=given["accept"])
    )
    report.announce()
    if given["resume"]:
        await batch.go_on(keeper := project, report.watch)
    else:
        keeper = await batch.start(project, report.watch, in_history=_is_table(given))
    try:
        await keeper.jobs.wait(batch)
    finally:
        keeper.jobs.stop(batch)
        await keeper.jobs.wait(batch)
        report.end_progress()
    all_passed = await report.conclude(keeper)
    if given["junit"]:
        write_whole(given["junit"], await report.junit(keeper))
    if given["csv"]:
        write_whole(given["csv"], await results_csv(keeper, batch))
    return all_passed


async def _unfinished(project: Project) -> Batch:
    from webui.base.errors import SettingsError
    from webui.lab.evals.batch import Batch

    for batch in await project.jobs.history(Batch, "user"):
        if any(trial.is_owed for trial in batch.tasks):
            return batch
    raise SettingsError("There is nothing to resume: the latest table, if any, is complete.")


async def _plan(project: Project, mode: Mode, given: dict[str, Any]) -> Batch:
    from webui.lab.evals.batch import Batch

    cases = _saved(project, given["names"], mode) if given["names"] or not given["cases"] else []
    cases += (case for path in given["cases"] for case in _rows_of(path, given["encoding"]))
    return Batch(
        user_id="user",
        mode=mode,
        cases=cases,
        variants=await _variants(project, given),
        repeat=given["repeat"],
        at_once=given["at_once"],
        command=given["command"],
    )


def _saved(project: Project, names: tuple[str, ...], mode: Mode) -> list[Case]:
    from webui.lab.evals.files import choose_cases

    from .terminal import inert

    cases, left_out = choose_cases(project, names, is_live=mode == "live")
    if left_out:
        click.echo(inert(left_out), err=True)
    return cases


def _rows_of(path: Path, encoding: str | None) -> list[Case]:
    from webui.lab.evals.adk_files import is_adk_file, read_adk_cases
    from webui.lab.evals.sheets import COLUMNS, read_sheet, refuse_workbook

    from .terminal import inert

    if is_adk_file(path):
        return read_adk_cases(path)
    refuse_workbook(path.name, data := path.read_bytes())
    sheet = read_sheet(path.name, decoded_for_command(path.name, data, encoding))
    if sheet.ignored:
        unused = f"{path.name}: these columns are not used: {', '.join(sheet.ignored)}."
        click.echo(inert(f"{unused} Those that are: {', '.join(COLUMNS)}."), err=True)
    return sheet.cases


async def _variants(project: Project, given: dict[str, Any]) -> list[TurnSetup]:
    """One for each model. Each other change is made to the first, which is the baseline."""
    from webui.base.errors import SettingsError
    from webui.experiments.faults import Fault
    from webui.experiments.setup import TurnSetup

    variants = [TurnSetup(model=name) for name in given["model"]] or [TurnSetup()]
    changes: list[dict[str, Any]] = [{"temperature": each} for each in given["temperature"]]
    for path in given["instruction"]:
        agents = [node.name for node in (await project.load()).root.walk() if node.kind == "llm"]
        if not agents:
            raise SettingsError(f"{project.name} has no agent that takes an instruction.")
        text = decoded_for_command(path.name, path.read_bytes(), given["encoding"])
        changes.append({"instructions": {agents[0]: text.strip()}})
    changes += ({"faults": [Fault.parse(each)]} for each in given["fault"])
    return variants + [variants[0].model_copy(update=each) for each in changes]
