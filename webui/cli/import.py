"""`turnscope import`"""

from pathlib import Path

import click

from .options import data_dir_option, user_option


@click.command("import")
@click.argument("app_dir", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@user_option
@data_dir_option
def import_(app_dir: Path, file: Path, user_id: str, data_dir: Path | None) -> None:
    """Add a session exported by Turnscope or adk web, or OpenTelemetry traces.

    FILE may be OTLP JSON or protobuf, of spans or of log records. APP_DIR may be an empty folder.
    The id of each session is printed.
    """
    import asyncio

    from webui.base.errors import SettingsError
    from webui.server.host import Host
    from webui.sources.importing import import_file
    from webui.sources.imports.session_file import SessionFileError, check_size

    async def add(data: bytes) -> list[str]:
        async with Host(app_dir, data_dir=data_dir, may_be_empty=True) as host:
            return await import_file(host.only_project(), data, user_id)

    try:
        check_size(file.stat().st_size)
        session_ids = asyncio.run(add(file.read_bytes()))
    except OSError as error:
        raise SettingsError(f"Cannot read {file}: {error.strerror}.") from error
    except SessionFileError as error:
        raise SettingsError(f"{file}: {error.message}", remedy=error.remedy) from error
    for session_id in session_ids:
        click.echo(session_id)
    if not session_ids:
        click.echo("The log records are stored. Import their spans to see the turns.", err=True)
