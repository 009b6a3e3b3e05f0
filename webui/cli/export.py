"""`turnscope export`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from .options import checked_id, data_dir_option, user_option

if TYPE_CHECKING:
    from webui.hosting.session import HostedSession


@click.command()
@click.argument("app_dir", type=click.Path(path_type=Path))
@click.argument("session_id", callback=checked_id)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .json file, which can be imported, or an .html file, which opens offline.",
)
@click.option(
    "--language",
    type=click.Choice(["en", "zh"]),
    default="en",
    show_default=True,
    help="Of the labels in an .html file.",
)
@user_option
@data_dir_option
def export(
    app_dir: Path, session_id: str, output: Path, language: str, user_id: str, data_dir: Path | None
) -> None:
    """Write a session to one file."""
    import asyncio

    from webui.server.host import Host

    async def write() -> None:
        async with Host(app_dir, data_dir=data_dir) as host:
            await export_to(output, host.only_project().session(user_id, session_id), language)

    checked_output(output)
    asyncio.run(write())


def checked_output(output: Path) -> None:
    if output.suffix.lower() not in (".json", ".html"):
        raise click.BadParameter("its name must end in .json or .html.", param_hint="-o")


async def export_to(output: Path, session: HostedSession, language: str) -> None:
    from webui.base.files import write_whole

    await session.require()
    if output.suffix.lower() == ".json":
        from webui.sources.imports import export_session

        project = session.project
        write_whole(
            output, await export_session(project.store, session.store_key, project.corrections)
        )
    else:
        from webui.ui.features import load_features
        from webui.ui.shell.export import export_html

        load_features()
        write_whole(output, await export_html(session, language))
    click.echo(f"Wrote {output}.", err=True)
