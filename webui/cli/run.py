"""`turnscope run`"""

from __future__ import annotations

import importlib
import io
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from .options import checked_id, data_dir_option, model_option, user_option
from .terminal import inert
from .text_files import decoded_for_command, encoding_option

if TYPE_CHECKING:
    from webui.experiments.faults import Fault
    from webui.hosting.project import Project
    from webui.hosting.session import HostedSession
    from webui.log import Entry


@click.command()
@click.argument("app_dir", type=click.Path(path_type=Path))
@click.argument("message", required=False)
@click.option(
    "--session-id", callback=checked_id, help="Go on in this session. It is created if it is new."
)
@user_option
@click.option("--jsonl", is_flag=True, help="Print one log entry a line, then the outcome.")
@click.option(
    "--fault",
    "fault_flags",
    metavar="TOOL=error|empty|timeout",
    multiple=True,
    help="Break a tool on purpose. Add :once to break only its first call.",
)
@encoding_option
@data_dir_option
@model_option
def run(
    app_dir: Path,
    message: str | None,
    session_id: str | None,
    user_id: str,
    jsonl: bool,
    fault_flags: tuple[str, ...],
    encoding: str | None,
    data_dir: Path | None,
    model: str | None,
) -> None:
    """Send an app one message, or chat with it.

    With no MESSAGE, each line of input is one. With -, the whole input is one.
    When the output is piped, it holds only the answer.

    \b
    Exit status: 0 answered; 1 failed; 2 wrong usage or settings;
    3 answered, but unverified, disclosed or cut short; 4 paused; 130 stopped.
    """
    import asyncio

    from webui.experiments.controls import Controls
    from webui.experiments.faults import Fault
    from webui.server.host import Host

    from .chat import TerminalChat
    from .transcript import JsonTranscript, LiveTranscript, Transcript

    faults = [Fault.parse(flag) for flag in fault_flags]
    if jsonl:
        transcript: Transcript = JsonTranscript(_reserve_stdout())
    elif sys.stdout.isatty():
        transcript = LiveTranscript(sys.stdout)
    else:
        transcript = Transcript(_reserve_stdout())
    _prepare_stdin(encoding)
    if message == "-":
        message = decoded_for_command("The input", sys.stdin.buffer.read(), encoding)
    if message is not None and not message.strip():
        raise click.UsageError("The message is empty. Leave it out to chat.")

    host = Host(app_dir, data_dir=data_dir, model=model, watch=message is None)
    with asyncio.Runner() as loop:
        try:
            session, log = loop.run(_open(host.only_project(), user_id, session_id, faults))
            conversation = TerminalChat(
                loop, session, log, transcript, Controls(faults) if faults else None
            )
            if message is None:
                _say(f"Session {session.id} of {session.project.name}. Ctrl-C ends the chat.")
                status = conversation.chat()
            else:
                at_keyboard = sys.stdin.isatty() and isinstance(transcript, LiveTranscript)
                status = conversation.send(message, can_ask=at_keyboard)
                if session_id is None:
                    _say(f"Session: {session.id}")
        finally:
            loop.run(host.close())
    sys.exit(status)


async def _open(
    project: Project, user_id: str, session_id: str | None, faults: list[Fault]
) -> tuple[HostedSession, list[Entry]]:
    from webui.lab.faults import check_faults
    from webui.log import TurnEnded

    await project.require("chat")
    await check_faults(project, faults)
    for warning in project.warnings:
        _say(f"Warning: {warning}")
    if project.scripted:
        _say("This example runs on the demo provider: its replies are scripted.")
    store = project.store
    if session_id is None or not await store.info(project.session(user_id, session_id).store_key):
        return await project.create_session(user_id, session_id), []
    session = project.session(user_id, session_id)
    await session.require()
    log = await session.read()
    if log and isinstance(log[-1], TurnEnded) and log[-1].outcome == "interrupted":
        _say("The last turn was interrupted: its process ended before it did.")
    return session, log


def _prepare_stdin(encoding: str | None) -> None:
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())  # A scheduler may give us none.
    if sys.stdin.isatty():
        # For line editing, and since a bare terminal cuts a pasted line short. Windows has its own.
        with suppress(ImportError):
            readline = importlib.import_module("readline")
            readline.parse_and_bind("set enable-bracketed-paste on")  # A paste is one message.
    elif isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(
            encoding=encoding or "utf-8-sig", errors="surrogateescape", newline=None
        )


def _reserve_stdout() -> TextIO:
    """Standard output, for us alone. What the app and its children print goes to standard error."""
    reserved = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return reserved


def _say(text: str) -> None:
    click.secho(inert(text), dim=True, err=True)
