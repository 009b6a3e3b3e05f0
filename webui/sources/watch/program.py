"""Runs the watched command behind a proxy of its own."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from webui.base.concurrency import run_in_thread
from webui.base.errors import SettingsError, TurnscopeError
from webui.hosting.settings.env_file import read_env_file, remember_env_keys
from webui.log.notes import ProgramEnded

from . import problems
from .ending import Ending
from .hook_server import HookServer
from .output import Output
from .proxy import Proxy
from .relay import Relay
from .variables import environment, upstreams

_STOP_SECONDS = 2
"""How long a program has to end after Stop, before it is killed."""


class Program:
    def __init__(
        self, arguments: list[str], folder: Path, shell: Mapping[str, str], *, attended: bool
    ) -> None:
        """An `attended` program shares our input and output, and any other has none."""
        path = (
            str(folder / arguments[0]) if Path(arguments[0]).name != arguments[0] else arguments[0]
        )
        executable = shutil.which(path, path=shell.get("PATH"))
        if executable is None:
            raise SettingsError(
                f"There is no program named {arguments[0]!r} to run.",
                remedy="Write the command as you would without Turnscope, as in "
                "`turnscope watch -- python agent.py`.",
                case="no_program",
            )
        if os.name == "nt" and executable.lower().endswith((".bat", ".cmd")):
            _refuse_shell_words(arguments)
        self.arguments = arguments
        self._executable = executable
        self._folder = folder
        self._shell = shell
        self._is_attended = attended
        self._process: subprocess.Popen[bytes] | None = None
        self._relay: Relay | None = None
        self.shares_terminal = attended and (os.name == "nt" or any(map(os.isatty, (0, 1, 2))))
        """True when Ctrl-C reaches the program directly. Otherwise only we can signal it."""
        self.status: int | None = None
        """The program's exit status, as a shell would report it."""

    async def __call__(self, relay: Relay, stop: asyncio.Event) -> TurnscopeError | None:
        """Returns when it has ended, with the error that its ending amounts to."""
        self._relay = relay
        offline, interruption = relay.tamperer.is_offline, relay.rebuilder.interruption
        remember_env_keys(self._folder)
        targets = upstreams(self._folder, self._shell, always=offline)
        output, runs = Output(attended=self._is_attended), relay.rebuilder.tool_runs
        hook = HookServer(relay)
        hook.readers["output"] = lambda fields, data: output.add(fields["stream"], data)
        hook.readers["functions"] = lambda fields, _: runs.add(fields["calls"])
        proxy = Proxy(relay.handle, targets, answer_hook=hook.answer)
        await hook.listen()
        await proxy.listen()
        try:
            variables = environment(proxy, hook, self._shell, output.terminals, offline=offline)
            self.status = await self._run(variables, output, stop)
        except OSError as error:
            return SettingsError(
                f"{self.arguments[0]} could not be started: {error.strerror}.", case="not_started"
            )
        finally:
            interruption.is_stopping |= self.status == 128 + signal.SIGINT
            await run_in_thread(output.close)
            await hook.close()
            await proxy.close()
        said = output.text()
        relay.rebuilder.ending = Ending(output, runs, succeeded=not self.status)
        relay.rebuilder.note(ProgramEnded(status=self.status, output=said or None))
        if interruption.is_stopping or not (self.status or relay.recorder.last is None):
            return None
        return (
            problems.program_failed(self.status, said, output.traceback())
            if self.status
            else problems.no_call_seen(_env_file_problem(self._folder))
        )

    def pass_on(self, number: int) -> None:
        """Passes a signal that Turnscope got on to the program. Any thread may call this."""
        if self._relay:
            interruption = self._relay.rebuilder.interruption
            interruption.ctrl_c_at = time.time()
            interruption.is_stopping |= number != signal.SIGINT
        if not (self.shares_terminal and number == signal.SIGINT):
            self._signal(number)

    async def _run(self, variables: dict[str, str], output: Output, stop: asyncio.Event) -> int:
        stdout, stderr = output.open()
        process = self._process = subprocess.Popen(  # noqa: ASYNC220 (it returns at once)
            [self._executable, *self.arguments[1:]],
            cwd=self._folder,
            env=variables,
            stdin=None if self._is_attended else subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            close_fds=not self._is_attended,  # Such as a shell's `<(...)`. Ours are not inherited.
            start_new_session=not self.shares_terminal,
        )
        ended = asyncio.ensure_future(run_in_thread(process.wait))
        stopped = asyncio.ensure_future(stop.wait())
        try:
            assert self._relay
            self._relay.upstream.warm_up()
            await asyncio.wait([ended, stopped], return_when=asyncio.FIRST_COMPLETED)
            if not ended.done():
                self._relay.rebuilder.interruption.is_stopping = True
                self._signal(signal.SIGTERM)
                await asyncio.wait([ended], timeout=_STOP_SECONDS)
        finally:
            stopped.cancel()
            self._signal(getattr(signal, "SIGKILL", signal.SIGTERM))
        status = await ended
        return 128 - status if status < 0 else status

    def _signal(self, number: int) -> None:
        process = self._process
        if process is None or process.returncode is not None:
            return
        with suppress(ProcessLookupError):  # It has just ended.
            if sys.platform == "win32" or self.shares_terminal:
                process.send_signal(number)
            else:
                os.killpg(process.pid, number)


def _env_file_problem(folder: Path) -> str:
    """A `.env` that cannot be read may be why the program's address was not known."""
    try:
        read_env_file(folder / ".env")
    except SettingsError as error:
        return error.message
    return ""


def _refuse_shell_words(arguments: list[str]) -> None:
    """Windows runs a batch file, such as npx, through its shell whatever we ask."""
    if any(character in each for each in arguments[1:] for character in '&|<>^%"\n'):
        raise SettingsError(
            f"{arguments[0]} is a batch file, so the shell would read its arguments.",
            remedy="Name the program that it starts, such as node.",
            case="batch_file",
        )
