"""`turnscope mcp`"""

from importlib.util import find_spec
from pathlib import Path

import click

from .options import data_dir_option, model_option


@click.command()
@click.argument("directory", metavar="[DIR]", type=click.Path(path_type=Path), default=".")
@click.option(
    "--page-url",
    metavar="URL",
    default="http://127.0.0.1:8000",
    show_default=True,
    help="Where `turnscope web` serves this folder, for the links in results.",
)
@data_dir_option
@model_option
def mcp(directory: Path, page_url: str, data_dir: Path | None, model: str | None) -> None:
    """Serve a folder's sessions and apps to a coding assistant, over MCP on stdio."""
    from webui.base.errors import SettingsError
    from webui.hosting.discovery import served_directory

    if not find_spec("mcp"):
        raise SettingsError(
            "The MCP server needs the package mcp.",
            remedy="Run `pip install mcp` in Turnscope's environment.",
        )
    from webui.server.mcp import Workspace, build_server

    build_server(Workspace(served_directory(directory), page_url, data_dir, model)).run()
