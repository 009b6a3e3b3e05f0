"""`turnscope export`"""

from pathlib import Path

import click

from .options import checked_id, data_dir_option, user_option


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

    from webui.base.files import write_whole
    from webui.server.host import Host

    kind = output.suffix.lower()
    if kind not in (".json", ".html"):
        raise click.BadParameter("its name must end in .json or .html.", param_hint="-o")

    async def render() -> bytes:
        async with Host(app_dir, data_dir=data_dir) as host:
            project = host.only_project()
            session = project.session(user_id, session_id)
            await session.require()
            if kind == ".json":
                from webui.sources.imports import export_session

                return await export_session(project.store, session.store_key)

            from webui.ui.features import load_features
            from webui.ui.shell.export import export_html

            load_features()
            return (await export_html(session, language)).encode()

    write_whole(output, asyncio.run(render()))
    click.echo(f"Wrote {output}.", err=True)
