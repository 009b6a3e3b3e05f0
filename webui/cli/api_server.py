"""`turnscope api_server`"""

from pathlib import Path

import click

from .options import data_dir_option, model_option, server_options


@click.command("api_server")
@click.argument("directory", metavar="[DIR]", default=".", type=click.Path(path_type=Path))
@server_options
@click.option("--no-open", is_flag=True, hidden=True, expose_value=False)  # It never opens one.
@data_dir_option
@model_option
def api_server(
    directory: Path,
    address: str,
    port: int,
    allowed_hosts: tuple[str, ...],
    url_prefix: str,
    data_dir: Path | None,
    model: str | None,
) -> None:
    """Serve ADK's HTTP API, without the page.

    DIR is one app's folder, or a folder of apps. It defaults to the current folder.
    """
    from webui.server.host import Host
    from webui.server.listening import listen

    host = Host(directory, data_dir=data_dir, model=model, watch=True)
    bound = listen(address, port, allowed_hosts, url_prefix)

    from webui.server.serving import create_application, serve

    def announce() -> None:
        click.echo(f"Turnscope is at {bound.url}")
        click.echo(f"The API is described at {bound.url}docs")
        who = "Other accounts must send" if bound.access.admits_own_account else "Send"
        header = f"Authorization: Bearer {bound.access.token}"
        click.echo(f"{who} this header with each request: {header}")

    serve(create_application(host), host, bound, announce)
