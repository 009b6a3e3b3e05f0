"""`turnscope web`"""

import threading
from pathlib import Path

import click

from webui.patches.quick_imports import quick_imports

from .options import data_dir_option, model_option, open_option, server_options


@click.command()
@click.argument("directory", metavar="[DIR]", default=".", type=click.Path(path_type=Path))
@server_options
@open_option
@data_dir_option
@model_option
def web(
    directory: Path | None,
    address: str,
    port: int,
    allowed_hosts: tuple[str, ...],
    url_prefix: str,
    no_open: bool,
    data_dir: Path | None,
    model: str | None,
) -> None:
    """Open the workbench on your apps.

    DIR is one app's folder, or a folder of apps. It defaults to the current folder.
    It also receives OpenTelemetry traces, for which DIR may be empty.
    """
    with quick_imports():
        from webui.server.host import Host
        from webui.server.listening import listen

        host = Host(directory, data_dir=data_dir, model=model, watch=True, may_be_empty=True)
        bound = listen(address, port, allowed_hosts, url_prefix)

        from webui.server.serving import create_application, serve
        from webui.ui.app import mount

        application = create_application(host)
        mount(application, host)

    def announce() -> None:
        click.echo(f"Turnscope is at {bound.url_of()}")
        click.echo("Press Ctrl-C to end it.")
        if not no_open:
            open_browser(bound.url_for_browser())

    serve(application, host, bound, announce)


def open_browser(url: str) -> None:
    import webbrowser

    # Some browsers do not return until they are closed.
    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
