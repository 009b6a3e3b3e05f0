"""The command group. With no subcommand it serves the bundled examples."""

import importlib
import io
import logging
import sys
from pathlib import Path
from typing import Any

import click

from .log_records import SafeRecord
from .options import data_dir_option, model_option, open_option, server_options
from .terminal import ExitStatus, report_error
from .web import web

_COMMANDS = {
    "web": "web",
    "watch": "watch",
    "run": "run",
    "create": "create",
    "doctor": "doctor",
    "sessions": "sessions",
    "show": "show",
    "save-test": "save_test",
    "mcp": "mcp",
    "eval": "evaluate",
    "export": "export",
    "import": "import_",
    "api_server": "api_server",
}
"""The command's function, by the name of the command and its module."""


def _expand_home_in_paths(command: click.Command) -> None:
    """Windows' shells leave `~` to the program."""
    for parameter in command.params:
        if isinstance(parameter.type, click.Path) and parameter.callback is None:
            parameter.callback = _expanded


def _expanded(_: click.Context, __: click.Parameter, path: object) -> object:
    return path.expanduser() if isinstance(path, Path) and path.parts[:1] == ("~",) else path


class _Group(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows click would fill in `$NAME`, `%NAME%`, `~` and wildcards, even in a message.
        options["windows_expand_args"] = False
        _expand_home_in_paths(self)
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"{__package__}.{cmd_name.replace('-', '_')}")
        command: click.Command = getattr(module, _COMMANDS[cmd_name])
        _expand_home_in_paths(command)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                # A pipe on Windows would otherwise take a code page that cannot hold every answer.
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        logging.setLogRecordFactory(SafeRecord)
        try:
            return super().invoke(ctx)
        except (click.exceptions.Exit, click.ClickException):
            raise  # Without importing the runtime, which `run --help` should not wait for.
        except Exception as error:
            from webui.base.errors import TurnscopeError

            if not isinstance(error, TurnscopeError):
                raise
            ctx.exit(report_error(error))
        except KeyboardInterrupt:
            ctx.exit(ExitStatus.STOPPED)


@click.group(
    cls=_Group,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="turnscope", prog_name="turnscope")
@server_options
@open_option
@data_dir_option
@model_option
@click.pass_context
def main(ctx: click.Context, /, **options: Any) -> None:
    """A browser workbench for LLM agents, in which nothing fails silently.

    With no command, it opens the bundled examples, which need no key.
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(web, directory=None, **options)
        return
    for option in main.params:
        if ctx.get_parameter_source(option.name or "") is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"Put {option.opts[0]} after `{ctx.invoked_subcommand}`.")
