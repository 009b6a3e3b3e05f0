"""`turnscope eval`"""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from .options import data_dir_option, model_option
from .terminal import ExitStatus, inert

if TYPE_CHECKING:
    from webui.hosting.project import Project
    from webui.lab.evals.results import EvalResult
    from webui.lab.evals.runner import Mode
    from webui.server.host import Host

_COLOURS = {"passed": "green", "failed": "red", "error": "red"}


@click.command("eval")
@click.argument("app_dir", type=click.Path(path_type=Path))
@click.argument("names", nargs=-1)
@click.option("--recorded", is_flag=True, help="Replay the model and the tools. The default.")
@click.option("--real-tools", is_flag=True, help="Replay the model, but run the tools.")
@click.option("--live", is_flag=True, help="Call the model and run the tools.")
@click.option("--record", is_flag=True, help="Run live, and renew each passing test's recording.")
@click.option(
    "--junit",
    "--junit-xml",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the results to this file, as JUnit XML.",
)
@data_dir_option
@model_option
def evaluate(
    app_dir: Path,
    names: tuple[str, ...],
    junit: Path | None,
    data_dir: Path | None,
    model: str | None,
    **modes: bool,
) -> None:
    """Run the tests in an app's evals folder, or those that are named.

    \b
    Exit status: 0 all passed; 1 a test failed or could not be read;
    2 nothing to run, or wrong usage or settings; 130 stopped.
    """
    import asyncio

    from webui.server.host import Host

    mode = _mode(modes, model)
    out = sys.stdout
    with redirect_stdout(sys.stderr):  # What the app prints is no part of the report.
        host = Host(app_dir, data_dir=data_dir, model=model)
        results = asyncio.run(_run_all(host, names, mode, out))
    statuses = [result.status for result in results]
    counts = (f"{statuses.count(each)} {each}" for each in _COLOURS if each in statuses)
    if any(each.kind == "request" for result in results for each in result.differences):
        click.echo(
            "\nIf a request is meant to differ, renew its recording with --record. "
            "Put text that changes by itself, such as a clock, in `ignore_in_requests`."
        )
    click.echo(f"\n{', '.join(counts)}")
    if junit:
        _write_junit(junit, host.only_project().name, results)
    sys.exit(0 if set(statuses) == {"passed"} else ExitStatus.FAILED)


def _mode(flags: dict[str, bool], model: str | None) -> Mode:
    modes: tuple[Mode, ...] = ("record", "live", "real_tools", "recorded")
    chosen = [mode for mode in modes if flags[mode]] or ["recorded"]
    if len(chosen) > 1 and chosen != ["record", "live"]:
        raise click.UsageError("Give only one of --recorded, --real-tools, --live and --record.")
    if model and chosen[0] not in ("live", "record"):
        raise click.UsageError("A recorded run calls no model. Add --live to use --model.")
    return chosen[0]


async def _run_all(host: Host, names: tuple[str, ...], mode: Mode, out: TextIO) -> list[EvalResult]:
    from webui.lab.evals.runner import require_runnable, run_test

    async with host:
        project = host.only_project()
        paths = _choose(project, names)
        await require_runnable(project, mode)
        if project.scripted and mode in ("live", "record"):
            click.echo("This example runs on the demo provider: its replies are scripted.", out)
        results = []
        for number, path in enumerate(paths, 1):
            click.echo(f"[{number}/{len(paths)}] {inert(path.stem)} ", out, nl=False)
            result = await run_test(project, path, mode, lambda *_: click.echo(".", out, nl=False))
            _show(result, out)
            results.append(result)
        return results


def _choose(project: Project, names: tuple[str, ...]) -> list[Path]:
    from webui.base.errors import SettingsError
    from webui.lab.evals.files import evals_folder, find_tests

    paths = find_tests(project)
    if not paths:
        raise SettingsError(
            f"There is nothing to run: {evals_folder(project)} holds no .yaml file.",
            remedy='Open the app with `turnscope web`, and press "Save as test" under an answer.',
        )
    chosen = []
    for name in names:
        named = [path for path in paths if Path(name).name in (path.stem, path.name)]
        if not named:
            known = ", ".join(path.stem for path in paths)
            raise SettingsError(f"No test is named {name!r}.", remedy=f"The tests are: {known}.")
        chosen += named
    return list(dict.fromkeys(chosen)) or paths


def _show(result: EvalResult, out: TextIO) -> None:
    status = click.style(result.status, fg=_COLOURS[result.status], bold=True)
    click.echo(f" {status} ({result.duration:.1f} s)", out)
    for line in result.report().splitlines():
        click.echo(f"    {inert(line)}", out)
    if result.uncompared:
        click.echo(f"    Requests not recorded, and so not compared: {result.uncompared}.", out)


def _write_junit(path: Path, app_name: str, results: list[EvalResult]) -> None:
    from webui.base.files import write_whole
    from webui.lab.evals.junit import junit_xml

    write_whole(path, junit_xml(app_name, results))
