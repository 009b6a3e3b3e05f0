"""The driver of a folder whose agent is a command."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from dataclasses import dataclass

from webui.base.errors import SettingsError, TurnscopeError
from webui.demo import DEMO_MODEL, demo_url, has_script
from webui.experiments.setup import ForkPoint
from webui.hosting.app_info import AppInfo
from webui.hosting.app_thread import AppThread
from webui.hosting.driver import Ability, Driver, TurnRequest
from webui.hosting.errors import LoadFailure
from webui.hosting.loading.edits import last_edit
from webui.hosting.news import News
from webui.hosting.project import Project
from webui.hosting.session import HostedSession
from webui.log import Entry, Event
from webui.log.content import Content
from webui.log.turns import Turns

from .calls import Call
from .commands import MESSAGE, Command, Commands
from .endpoints import Endpoints
from .program import Program
from .rebuilder import FirstTurn, Rebuilder
from .recorder import ExchangeWriter, Recorder
from .relay import Relay
from .resending import Resender, SupplyingTamperer
from .structure import Structure
from .tampering import Tamperer
from .titles import tell_apart
from .turn_queue import TurnQueue
from .upstream import Upstream

COMMAND = "command"
"""The key of the session's state that names its command."""

UNHURRIED_SECONDS = 60
"""A turn's patience when nobody waits for its verdict before the program ends."""

_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh")

Caller = Callable[[Relay, asyncio.Event], Awaitable[TurnscopeError | None]]
"""Makes calls through the relay, until it ends or is stopped. Returns its own error, if any."""


@dataclass(slots=True)
class Watch:
    """One run, as whoever starts it can prepare it and look back on it."""

    caller: Caller
    command: Command | None = None
    checks_replay: bool = False
    """Whether to note where it departs from a recording. A saved test compares for itself."""
    patience: float = 3
    """The seconds for which an answered turn waits for a further step, before it gets a verdict."""
    tamperer: type[Tamperer] = Tamperer
    edited_question: tuple[str, str] | None = None
    relay: Relay | None = None


class WatchDriver(Driver):
    stop_seconds = 120  # A busy run may have many turns left to write.

    @property
    def abilities(self) -> frozenset[Ability]:
        return frozenset({"chat", "faults", "stepping", "replay", "run_command"})

    def __init__(self, project: Project, shell: Mapping[str, str]) -> None:
        self._project = project
        self.shell = shell
        self._folder = project.folder
        self._structure = Structure(project.name)
        self._endpoints = Endpoints(self._folder.path, shell)
        self._upstream = Upstream()
        self._is_loaded = False
        self._wants_script = project.folder.bundled
        self._running: dict[str, str] = {}
        """Each running session's command, which its state lacks until the first call."""
        self.thread = AppThread(project.name, lambda: None)
        self.commands = Commands(self._folder.path, project.data_dir)
        self.prepared: dict[str, Watch] = {}
        """What each session's next start is to do, instead of running the command unattended."""
        self.has_terminal = False
        """True under `turnscope watch`, where Run again gives the program the terminal too."""
        self.standing: dict[str, tuple[str, str]] = {}
        """The standing address and the provider behind it, for each base URL variable."""
        self.tell: Callable[[Entry], None] = lambda _: None
        """This function is given each entry as it happens, on the driver's thread."""

    @property
    def scripted(self) -> bool:
        return self._wants_script and has_script(self._folder.path)

    def use_script(self) -> None:
        self._wants_script = True
        self._project.announce(News("app", self._project.name))

    @property
    def info(self) -> AppInfo | None:
        return self._structure.info if self._is_loaded else None

    @property
    def error(self) -> LoadFailure | None:
        return None

    @property
    def warnings(self) -> list[str]:
        return []

    async def load(self) -> AppInfo:
        if not self._is_loaded:
            await self._structure.read(self._project)
            self._is_loaded = True
            self._project.announce(News("app", self._project.name))
        return self._structure.info

    def program(self, command: Command, message: str = "", *, attended: bool = False) -> Program:
        arguments, shell = command.filled(message), self.shell
        if "\0" in message:
            raise SettingsError("A command's argument cannot hold the character NUL.", case="nul")
        if self.scripted:
            if arguments[0] == "python":  # Many systems have only `python3`.
                arguments[0] = sys.executable
            demo = dict.fromkeys(("OPENAI_BASE_URL", "LLM_BASE_URL"), demo_url(self._folder.path))
            demo |= dict.fromkeys(("OPENAI_API_KEY", "LLM_API_KEY"), "demo")
            shell = {**shell, **demo, "LLM_MODEL_ID": DEMO_MODEL, "PYTHONUTF8": "1"}
        return Program(arguments, self._folder.path, shell, attended=attended)

    async def command_of(self, session: HostedSession | None) -> str | None:
        """Returns the session's command. A service has none, and a new session the latest."""
        if session and (await session.require()).last_seq:
            line = (await self._project.store.state(session.store_key)).get(COMMAND)
            return self._running.get(session.id) if line is None else str(line)
        latest = self.commands.latest()
        return str(latest) if latest else None

    async def run_anew(self, line: str | None, message: str, user_id: str) -> HostedSession:
        """Starts the command in a new session."""
        command, project = self.commands.find(line), self._project
        attended = self.has_terminal and not (self._running or command.takes_message)
        program = self.program(command, message, attended=attended)
        session = await project.create_session(user_id)
        self.prepared[session.id] = Watch(program, command)
        given = message if command.takes_message else None
        await session.start(given, controls=project.controls(user_id))
        return session

    def last_edit(self) -> float:
        """Which files a program reads is not known, so this looks at the scripts in its folder."""
        files = self._folder.path.iterdir()
        return last_edit(each for each in files if each.suffix in _SCRIPTS or each.name == ".env")

    def keep_for_tests(self, state: Mapping[str, object]) -> None:
        if not self._folder.bundled and isinstance(line := state.get(COMMAND), str):
            self.commands.share(line)

    async def run(self, request: TurnRequest) -> AsyncGenerator[Entry, None]:
        store, key = request.services.store, request.key
        async with store.claim(key):
            info, state = await store.info(key), await store.state(key)
            is_ours_to_pace = key.session_id not in self.prepared  # The user's run is only watched.
            watch, first_turn = await self._plan(request, state)
            shown: asyncio.Queue[Entry | None] = asyncio.Queue()
            turns, is_untitled = (info.turns, not info.title) if info else (0, False)
            queue = TurnQueue(
                store, key, turns=turns, state=state, show=shown.put_nowait, tell=self.tell
            )
            rebuilder = Rebuilder(queue, first_turn, watch.patience)
            recorder = Recorder(ExchangeWriter(store, key, queue.report), rebuilder, self._learn)
            tamperer = watch.tamperer(request.experiment, recorder)
            tamperer.checks_replay = watch.checks_replay
            tamperer.edited_question = watch.edited_question
            tamperer.rpm = self._endpoints.rpm() if is_ours_to_pace else None
            relay = watch.relay = Relay(recorder, tamperer, self._upstream)
            running = asyncio.ensure_future(_record(watch.caller, relay, queue, request.stop))
            running.add_done_callback(lambda _: shown.put_nowait(None))
            if watch.command:
                self._running[key.session_id] = str(watch.command)
            try:
                while entry := await shown.get():
                    if isinstance(entry, Event) and self._structure.learn_from(entry):
                        self._project.announce(News("app", self._project.name))
                    if is_untitled and isinstance(entry, Event) and entry.author == "user":
                        is_untitled = False
                        await _retitle(request, entry.text, queue)
                    yield entry
            finally:
                if not running.done():
                    request.stop.set()
                await asyncio.wait([running])
                self._running.pop(key.session_id, None)
            if error := running.result():
                raise error

    async def close(self) -> None:
        if self._is_loaded:
            await self.thread.run(self._upstream.close())
        self.thread.close()

    async def _plan(
        self, request: TurnRequest, state: Mapping[str, object]
    ) -> tuple[Watch, FirstTurn]:
        setup, given = request.experiment.setup, request.state_delta or {}
        point = setup.replay if isinstance(setup.replay, ForkPoint) else None
        if point and not setup.allow_live:
            if self.scripted:
                self._endpoints.demo_url = demo_url(self._folder.path)
            resender = await Resender.of(request, point, self._endpoints)
            return Watch(resender, tamperer=SupplyingTamperer), resender.first_turn
        if point:
            watch, message = await self._run_again(request, point)
        else:
            prepared = self.prepared.pop(request.key.session_id, None)
            watch, message = prepared or self._unattended(request, state), request.message
        command = watch.command
        is_news = command and state.get(COMMAND) != str(command)
        return watch, FirstTurn(
            message if command and command.takes_message else None,
            given | ({COMMAND: str(command)} if is_news else {}),
            arguments=command.arguments[1:] if command else (),
        )

    async def _run_again(
        self, request: TurnRequest, point: ForkPoint
    ) -> tuple[Watch, Content | None]:
        """Runs the program for a fork. Returns also the message that it is to be given."""
        store, key = request.services.store, request.key._replace(session_id=point.session_id)
        turns, line = Turns(await store.read(key)), (await store.state(key)).get(COMMAND)
        if line is None:
            raise SettingsError(
                "These calls came from a service, which Turnscope cannot start.",
                remedy="Re-run without the program.",
                case="no_program_to_run",
            )
        command, edited = self.commands.find(str(line)), request.experiment.setup.message
        first, own = turns.joined_at(point.seq).message, turns.holding(point.seq).message
        is_argument = command.takes_message and own is first
        text = edited if is_argument and edited else first.text if first else ""
        watch = Watch(self.program(command, text), command, patience=UNHURRIED_SECONDS)
        if edited and own and not is_argument:
            watch.edited_question = own.text, edited
        return watch, Content.from_text(text)

    def _unattended(self, request: TurnRequest, state: Mapping[str, object]) -> Watch:
        given, message = request.state_delta or {}, request.message
        line = given.get(COMMAND) or state.get(COMMAND)
        command = self.commands.find(None if line is None else str(line))
        if command.takes_message and not (message and message.text):
            raise SettingsError(f"`{command}` needs a message.", case="needs_message")
        # A saved test names its command, and its message only says what the program asked then.
        if message and not command.takes_message and COMMAND not in given:
            raise SettingsError(
                f"`{command}` takes no message.",
                remedy=f"Watch it with {MESSAGE} as one of its arguments.",
                case="takes_no_message",
            )
        if message and any(part.text is None for part in message.parts):
            raise SettingsError("A watched program takes no attachments.", case="no_attachments")
        program = self.program(command, message.text if message else "")
        return Watch(program, command, patience=UNHURRIED_SECONDS)

    def _learn(self, call: Call, author: str) -> None:
        call.record.scripted = call.record.scripted or self.scripted or None
        self._endpoints.remember(call)
        if self._structure.learn(author, call):
            self._project.announce(News("app", self._project.name))


async def _retitle(request: TurnRequest, message: str, queue: TurnQueue) -> None:
    """A failure to store the title is reported, and must not stop the program."""
    try:
        await tell_apart(request.services.store, request.key, message)
    except TurnscopeError as error:
        queue.report(error)


async def _record(
    caller: Caller, relay: Relay, queue: TurnQueue, stop: asyncio.Event
) -> TurnscopeError | None:
    """Returns why the run failed, if it did."""
    commit_exchanges, error = relay.recorder.exchanges.flush, None
    writing = asyncio.ensure_future(queue.write(commit_exchanges))
    try:
        error = await caller(relay, stop)
        relay.tamperer.check_unused()
    except TurnscopeError as raised:
        error = raised
    finally:
        relay.rebuilder.finish(error)
        await writing
        await commit_exchanges()
    return error or queue.error or relay.rebuilder.error
