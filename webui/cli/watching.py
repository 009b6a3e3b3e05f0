"""One `turnscope watch`: runs the program, passes signals on to it, and sums its run up."""

import asyncio
import signal
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from webui.base.errors import FileWriteError, SettingsError, StorageError, TurnscopeError
from webui.experiments.setup import TurnSetup
from webui.hosting.session import HostedSession
from webui.server.host import Host
from webui.sources.watch.commands import Command
from webui.sources.watch.driver import UNHURRIED_SECONDS, Watch, WatchDriver
from webui.sources.watch.program import Program
from webui.sources.watch.recorded import read_recording

from .export import export_to
from .terminal import ExitStatus, report_error
from .watch_report import WatchReport

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Watching:
    def __init__(
        self,
        arguments: tuple[str, ...],
        setup: TurnSetup,
        replay: Path | None,
        output: Path | None,
        *,
        user_id: str,
        data_dir: Path | None,
    ) -> None:
        self._command = Command(arguments) if arguments else None
        self._setup = setup
        self._output = output
        self._user_id = user_id
        self._report = WatchReport()
        self._host = Host(Path.cwd(), data_dir=data_dir, for_command=True)
        self._project = self._host.only_project()
        assert isinstance(self._project.driver, WatchDriver)
        self._driver = self._project.driver
        self._driver.tell = self._report.show
        self._message = asyncio.run(read_recording(replay, setup)) if replay else None
        self._program = self._command and self._driver.program(
            self._command, self._message or "", attended=True
        )
        self._status = 0
        self._must_end = False

    def record(self) -> int:
        async def record() -> None:
            async with self._host:
                await self._run(await self._open_session())

        asyncio.run(record())
        return self._status

    def serve(
        self,
        address: str,
        port: int,
        allowed_hosts: Collection[str],
        url_prefix: str,
        *,
        any_port: bool,
        opens: bool,
        steps: bool,
    ) -> int:
        from webui.server.listening import listen
        from webui.server.serving import create_application, serve
        from webui.ui.app import mount

        from .web import open_browser

        try:
            bound = listen(address, port, allowed_hosts, url_prefix)
        except SettingsError:
            if not any_port:
                raise
            bound = listen(address, 0, allowed_hosts, url_prefix)
        application = create_application(self._host)
        mount(application, self._host)

        def announce(session: HostedSession | None) -> None:
            query = {"session": session.id, "userId": self._user_id} if session else {}
            click.echo(f"Turnscope is at {bound.url_of(**query)}", err=True)
            if opens:
                open_browser(bound.url_for_browser(**query))

        running: list[asyncio.Task[None]] = []
        work = self._beside_page(announce, steps)
        serve(application, self._host, bound, lambda: running.append(asyncio.create_task(work)))
        return self._status

    async def _beside_page(
        self, announce: Callable[[HostedSession | None], None], steps: bool
    ) -> None:
        from webui.sources.watch.standing import StandingAddress

        command, controls = self._command, self._project.controls(self._user_id)
        try:
            runs = command and (self._message is not None or not command.takes_message)
            session = await self._open_session() if runs else None
            if command and not runs:
                self._driver.commands.remember(command)
            # What an earlier page left armed must not surprise a program in a terminal.
            controls.arm([] if runs else self._setup.faults)
            controls.step_through(steps)
            standing = StandingAddress(self._project, self._driver, self._user_id)
            try:
                await self._driver.thread.run(standing.open())
            except TurnscopeError as error:
                self._report.warn(f"There is no standing address. {error}")
            announce(session)
            for name, (url, _) in self._driver.standing.items() if command is None else ():
                self._report.say(f"For your service: {name}={url}")
            if session:
                await self._run(session, attended=True)
            self._driver.has_terminal = True
            self._report.say("The page stays until Ctrl-C.")
        except TurnscopeError as error:
            self._status, self._must_end = report_error(error), True
        if self._must_end:
            signal.raise_signal(signal.SIGINT)

    async def _open_session(self) -> HostedSession:
        assert self._command
        try:
            session = await self._project.create_session(self._user_id)
            self._driver.commands.remember(self._command)
        except (StorageError, FileWriteError) as error:
            self._report.warn(f"This session will not be kept. {error}")
            self._project.keep_in_memory()
            session = await self._project.create_session(self._user_id)
        return session

    async def _run(self, session: HostedSession, *, attended: bool = False) -> None:
        assert self._program and self._command
        watch = Watch(self._program, self._command, checks_replay=True)
        watch.patience = watch.patience if attended else UNHURRIED_SECONDS
        self._driver.prepared[session.id] = watch
        message = self._message if self._command.takes_message else None
        controls = self._project.controls(self._user_id) if attended else None
        with self._signals_for(self._program):
            turn = await session.start(message, self._setup, controls=controls)
            result = await turn.wait()
        assert watch.relay
        status = await self._report.conclude_run(turn.entries, result, watch.relay)
        self._report.say(f"Session: {session.id}")
        if self._output:
            try:
                await export_to(self._output, session, "en")
            except TurnscopeError as error:
                report_error(error)
                status = status or ExitStatus.FAILED
        self._status = self._program.status or status

    @contextmanager
    def _signals_for(self, program: Program) -> Iterator[None]:
        """While it runs, Ctrl-C is the program's. The page ends with the next one."""

        def pass_on(number: int, _: object) -> None:
            self._must_end |= number != signal.SIGINT
            program.pass_on(number)

        heeded = (each for each in _SIGNALS if signal.getsignal(each) is not signal.SIG_IGN)
        before = {number: signal.signal(number, pass_on) for number in heeded}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
