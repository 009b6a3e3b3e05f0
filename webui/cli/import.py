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
    """Add a session exported by Turnscope or adk web, and print its id."""
    import asyncio

    from webui.base.errors import SettingsError
    from webui.server.host import Host
    from webui.sources.imports.session_file import SessionFileError, check_size, import_session

    async def add(data: bytes) -> str:
        async with Host(app_dir, data_dir=data_dir) as host:
            project = host.only_project()
            info = await import_session(
                project.store,
                data,
                app_name=project.storage_name,
                user_id=user_id,
                corrections=project.corrections,
            )
            return info.id

    try:
        check_size(file.stat().st_size)
        session_id = asyncio.run(add(file.read_bytes()))
    except OSError as error:
        raise SettingsError(f"Cannot read {file}: {error.strerror}.") from error
    except SessionFileError as error:
        raise SettingsError(f"{file}: {error.message}", remedy=error.remedy) from error
    click.echo(session_id)
