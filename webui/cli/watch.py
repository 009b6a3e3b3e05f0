"""`turnscope watch`"""

import sys
from pathlib import Path

import click

from webui.patches.quick_imports import quick_imports

from .export import checked_output
from .options import data_dir_option, model_option, open_option, server_options, user_option


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, metavar="-- COMMAND...")
@click.option("--no-page", is_flag=True, help="Only record, and end when the program does.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the session to a .json or .html file, as `export` does.",
)
@click.option(
    "--fault",
    "fault_flags",
    metavar="TOOL=error|empty|timeout",
    multiple=True,
    help="Replace a tool's result before the model reads it. The real tool still runs.",
)
@click.option(
    "--replay",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Answer from a session that -o wrote, with no key and no network.",
)
@click.option("--step", is_flag=True, help="Hold each request until you let it go in the page.")
@server_options
@open_option
@user_option
@data_dir_option
@model_option
@click.pass_context
def watch(
    ctx: click.Context,
    command: tuple[str, ...],
    no_page: bool,
    output: Path | None,
    fault_flags: tuple[str, ...],
    replay: Path | None,
    step: bool,
    address: str,
    port: int,
    allowed_hosts: tuple[str, ...],
    url_prefix: str,
    no_open: bool,
    user_id: str,
    data_dir: Path | None,
    model: str | None,
) -> None:
    """Run any agent, unedited, and see its calls to the model.

    If COMMAND holds {message}, the page's composer runs it with each message as that argument.
    With no COMMAND, the page shows an address for a service that runs by itself.

    \b
    Exit status: the program's own, if that is not 0. Otherwise 1 if its last
    call failed or none was seen; 3 for an unverified or disclosed answer.
    """
    waits = not replay and (not command or any("{message}" in each for each in command))
    if not command and (no_page or replay or output or fault_flags or model):
        raise click.UsageError("Name the program, as in `turnscope watch -- python agent.py`.")
    if waits and (no_page or output or model):
        raise click.UsageError("{message} is for the page's composer. Write the message instead.")
    if step and no_page:
        raise click.UsageError("--step needs the page.")
    if output:
        checked_output(output)

    with quick_imports():
        from webui.experiments.faults import Fault
        from webui.experiments.setup import TurnSetup

        from .watching import Watching

        setup = TurnSetup(faults=[Fault.parse(flag) for flag in fault_flags], model=model)
        watching = Watching(command, setup, replay, output, user_id=user_id, data_dir=data_dir)
    if no_page:
        sys.exit(watching.record())
    is_chosen = ctx.get_parameter_source("port") is not click.core.ParameterSource.DEFAULT
    sys.exit(
        watching.serve(
            address,
            port,
            allowed_hosts,
            url_prefix,
            any_port=not is_chosen,
            opens=not no_open,
            steps=step,
        )
    )
