"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def checked_id(_: click.Context, __: click.Parameter, given: str | None) -> str | None:
    if given is not None and not (given.strip() and given.isprintable()):
        raise click.BadParameter("it must be printable text.")
    return given and given.strip()


def _checked_prefix(_: click.Context, __: click.Parameter, given: str) -> str:
    if any(mark in given for mark in ":?#\\") or {".", ".."} & set(given.split("/")):
        raise click.BadParameter("give only the path, such as /user/ada/proxy/8000.")
    return given


data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep sessions under this folder, not in each app's .turnscope/.",
)
model_option = click.option(
    "--model", metavar="NAME", help="Use this model for every agent, whatever it names."
)
user_option = click.option(
    "--user-id", default="user", callback=checked_id, show_default=True, help="Whose session it is."
)
any_user_option = click.option(
    "--user-id", callback=checked_id, help="Look only at this user's sessions."
)
open_option = click.option("--no-open", is_flag=True, help="Do not open a browser.")


def server_options(command: F) -> F:
    options = [
        click.option(
            "--host",
            "address",
            default="127.0.0.1",
            show_default=True,
            help="The address to listen on. Beyond loopback, an access token is needed.",
        ),
        click.option(
            "--port",
            type=click.IntRange(0, 65535),
            default=8000,
            show_default=True,
            help="0 takes any free port.",
        ),
        click.option(
            "--allow-host",
            "allowed_hosts",
            metavar="NAME",
            multiple=True,
            help="Also answer to this host name, as behind a proxy. Needs the access token.",
        ),
        click.option(
            "--url-prefix",
            metavar="/PATH",
            default="",
            callback=_checked_prefix,
            help="The path under which a proxy shows it, unless it sends X-Forwarded-Prefix.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command
