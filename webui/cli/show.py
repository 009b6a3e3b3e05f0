"""`turnscope show`"""

from pathlib import Path

import click

from .options import any_user_option, checked_id, data_dir_option
from .terminal import echo_json, inert


@click.command()
@click.argument("app_dir", type=click.Path(path_type=Path), default=".")
@click.argument("session_id", metavar="[SESSION_ID|last]", default="last", callback=checked_id)
@click.option("--json", "as_json", is_flag=True, help="Print it as data, with nothing cut.")
@click.option("--row", type=int, metavar="N", help="Print only row #N, whole.")
@click.option("--request", is_flag=True, help="With --row: print what the model was sent.")
@any_user_option
@data_dir_option
def show(
    app_dir: Path,
    session_id: str,
    as_json: bool,
    row: int | None,
    request: bool,
    user_id: str | None,
    data_dir: Path | None,
) -> None:
    """Print a session's problems, and an outline of its turns."""
    import asyncio

    from webui.hosting import reading
    from webui.insights.report import report_text
    from webui.server.host import Host

    async def read() -> object:
        async with Host(app_dir, data_dir=data_dir) as host:
            session = await reading.find_session(host.only_project(), session_id, user_id)
            if row is None:
                report = await reading.read_report(session)
                return report.to_json() if as_json else report_text(report)
            if not as_json:
                return await reading.read_row(session, row, as_request=request)
            entry = await reading.read_entry(session, row)
            return await reading.read_request(session, row) if request else entry.to_json()

    if request and row is None:
        raise click.UsageError("--request goes with --row.")
    if not app_dir.exists() and session_id == "last":  # The current folder's session is meant.
        is_path = len(app_dir.parts) > 1 or not Path(".turnscope").is_dir()
        app_dir, session_id = (app_dir, session_id) if is_path else (Path(), str(app_dir))
    shown = asyncio.run(read())
    if isinstance(shown, str):
        click.echo(inert(shown))
    else:
        echo_json(shown)
