"""`turnscope save-test`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from .options import any_user_option, checked_id, data_dir_option
from .terminal import inert


@click.command("save-test")
@click.argument("app_dir", type=click.Path(path_type=Path))
@click.argument("session_id", metavar="SESSION_ID|last", callback=checked_id)
@click.argument("name")
@click.option("--row", type=click.IntRange(1), metavar="N", help="Stop after the turn of row #N.")
@click.option("--replace", is_flag=True, help="Overwrite a test of this name.")
@any_user_option
@data_dir_option
def save_test(
    app_dir: Path,
    session_id: str,
    name: str,
    row: int | None,
    replace: bool,
    user_id: str | None,
    data_dir: Path | None,
) -> None:
    """Save a session as a test in the app's evals folder, and print the file's path."""
    import asyncio

    from webui.hosting.reading import find_session
    from webui.lab.evals.save import save_session
    from webui.server.host import Host

    async def save() -> tuple[Path, list[str]]:
        async with Host(app_dir, data_dir=data_dir) as host:
            session = await find_session(host.only_project(), session_id, user_id)
            return await save_session(session, name, through_seq=row, replace=replace)

    with redirect_stdout(sys.stderr):  # The app is loaded, and may print.
        path, warnings = asyncio.run(save())
    for warning in warnings:
        click.secho(inert(warning), fg="yellow", err=True)
    click.echo(inert(str(path)))
