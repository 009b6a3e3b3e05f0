"""`turnscope sessions`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from .options import any_user_option, data_dir_option
from .terminal import echo_json, inert, table

if TYPE_CHECKING:
    from webui.hosting.reading import ListedSession

_ROWS = 30


@click.command()
@click.argument("app_dir", type=click.Path(path_type=Path), default=".")
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    help=f"List so many. The default is {_ROWS}, and with --json all of them.",
)
@any_user_option
@data_dir_option
def sessions(
    app_dir: Path, as_json: bool, limit: int | None, user_id: str | None, data_dir: Path | None
) -> None:
    """List an app's sessions, newest first."""
    import asyncio

    from webui.hosting.reading import list_sessions
    from webui.server.host import Host

    async def read() -> tuple[list[ListedSession], int]:
        async with Host(app_dir, data_dir=data_dir) as host:
            most = limit or (None if as_json else _ROWS)
            return await list_sessions(host.only_project(), user_id, most)

    listed, total = asyncio.run(read())
    if as_json:
        echo_json([each.to_json() for each in listed])
    elif listed:
        click.echo(table([["Time", "Session", "Model", "Problems", "Title"], *map(_cells, listed)]))
        if total > len(listed):
            click.echo(f"These are the newest {len(listed)} of {total:,}. --limit lists more.")
    else:
        click.echo("There is no session yet.", err=True)


def _cells(session: ListedSession) -> list[str]:
    info = session.info
    notes = [
        info.user_id != "user" and f"(user {info.user_id})",
        info.parent_id and "(fork)",
        info.turn_open and "(running)",
        session.error and f"(unreadable: {session.error})",
    ]
    title = " ".join(each for each in (info.name, *notes) if each)
    problems = "?" if session.problems is None else str(session.problems)
    cells = session.time, info.id, session.model or "-", problems, title
    return [inert(" ".join(cell.split())) for cell in cells]
