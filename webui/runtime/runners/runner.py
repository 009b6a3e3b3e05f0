"""Runs an app's turns against its services."""

import asyncio
import warnings
from collections.abc import AsyncGenerator, Generator
from contextlib import AsyncExitStack, aclosing
from typing import Any, Self

from webui.base.concurrency import iterate_in_thread
from webui.base.errors import SessionNotFoundError
from webui.log import Entry, Event

from ..agents import BaseAgent, LlmAgent
from ..apps import App
from ..apps.compactor import Compactor
from ..artifacts import BaseArtifactService
from ..auth import BaseCredentialService
from ..context import RunConfig
from ..context.turn import Services, TurnContext
from ..memory import BaseMemoryService
from ..nodes import BaseNode
from ..plugins import BasePlugin
from ..plugins.chain import PluginChain
from ..sessions import BaseSessionService, Session
from ..tools import BaseToolset
from ..types import Content
from .debug import print_event
from .opening import open_run
from .rewind import rewind
from .turn_driver import TurnDriver
from .turn_task import TurnTask


class Runner:
    """The services belong here, not to the App, so that one App runs in memory or on disk."""

    def __init__(
        self,
        *,
        app: App | None = None,
        app_name: str | None = None,
        agent: BaseAgent | None = None,
        node: BaseNode | None = None,
        plugins: list[BasePlugin] | None = None,
        session_service: BaseSessionService,
        artifact_service: BaseArtifactService | None = None,
        memory_service: BaseMemoryService | None = None,
        credential_service: BaseCredentialService | None = None,
        plugin_close_timeout: float = 5.0,
        auto_create_session: bool = False,
    ) -> None:
        self.app = _as_app(app, app_name, agent, node, plugins)
        self.app_name = app_name or self.app.name
        self.agent = self.app.root_agent
        self.session_service = session_service
        self.artifact_service = artifact_service
        self.memory_service = memory_service
        self.credential_service = credential_service
        self.auto_create_session = auto_create_session
        _refuse_workflow_options(self.agent)
        self._plugin_close_timeout = plugin_close_timeout
        self._plugins = PluginChain(self.app.plugins)
        compaction = self.app.events_compaction_config
        self._compactor = Compactor(compaction, self.agent) if compaction else None

    async def run_async(
        self,
        *,
        user_id: str,
        session_id: str,
        invocation_id: str | None = None,
        new_message: Content | None = None,
        state_delta: dict[str, Any] | None = None,
        run_config: RunConfig | None = None,
        yield_user_message: bool = False,
        abort_signal: asyncio.Event | None = None,
    ) -> AsyncGenerator[Event, None]:
        """Runs a turn and yields the events that ADK would. A failure is yielded, then raised."""
        entries = self.run_with_log(
            user_id=user_id,
            session_id=session_id,
            invocation_id=invocation_id,
            new_message=new_message,
            state_delta=state_delta,
            run_config=run_config,
            abort_signal=abort_signal,
        )
        async with aclosing(entries):
            async for entry in entries:
                if is_yielded_by_adk(entry, with_user_message=yield_user_message):
                    assert isinstance(entry, Event)
                    yield entry

    async def run_with_log(
        self,
        *,
        user_id: str,
        session_id: str,
        invocation_id: str | None = None,
        new_message: Content | None = None,
        state_delta: dict[str, Any] | None = None,
        run_config: RunConfig | None = None,
        abort_signal: asyncio.Event | None = None,
    ) -> AsyncGenerator[Entry, None]:
        """Like `run_async`, but yields all that is logged: notes, summaries and hidden events."""
        task = TurnTask(
            (id(self.session_service), self.app_name, user_id, session_id), abort_signal
        )
        resumability = self.app.resumability_config
        is_resumable = resumability is not None and resumability.is_resumable

        async def work() -> None:
            address = {"app_name": self.app_name, "user_id": user_id, "session_id": session_id}
            async with self.session_service.claim(**address):
                session = await self._session(user_id, session_id, self.auto_create_session)
                opening = open_run(
                    self.agent, session, new_message, invocation_id, is_resumable=is_resumable
                )
                if opening is None:
                    return
                turn = TurnContext(
                    invocation_id=opening.invocation_id,
                    session=session,
                    services=self._services,
                    plugins=self._plugins,
                    run_config=run_config or RunConfig(),
                    show=task.show,
                    cache_config=self.app.context_cache_config,
                    compactor=self._compactor,
                    is_resumable=is_resumable,
                    earlier=opening.earlier,
                )
                await TurnDriver(turn, opening, state_delta, task).run()

        async with aclosing(task.run(work)) as entries:
            async for entry in entries:
                yield entry

    def run(
        self,
        *,
        user_id: str,
        session_id: str,
        new_message: Content,
        state_delta: dict[str, Any] | None = None,
        run_config: RunConfig | None = None,
    ) -> Generator[Event, None, None]:
        """`run_async` for code that is not async."""
        events = self.run_async(
            user_id=user_id,
            session_id=session_id,
            new_message=new_message,
            state_delta=state_delta,
            run_config=run_config,
        )
        return iterate_in_thread(events)

    async def run_debug(
        self,
        user_messages: str | list[str],
        *,
        user_id: str = "debug_user_id",
        session_id: str = "debug_session_id",
        run_config: RunConfig | None = None,
        quiet: bool = False,
        verbose: bool = False,
    ) -> list[Event]:
        """Sends each message, prints the conversation and returns its events."""
        await self._session(user_id, session_id, create=True)
        collected = []
        for text in [user_messages] if isinstance(user_messages, str) else user_messages:
            async for event in self.run_async(
                user_id=user_id,
                session_id=session_id,
                new_message=Content.from_text(text),
                run_config=run_config,
                yield_user_message=True,
            ):
                if not quiet:
                    print_event(event, verbose=verbose)
                if event.author != "user":
                    collected.append(event)
        return collected

    async def rewind_async(
        self, *, user_id: str, session_id: str, rewind_before_invocation_id: str
    ) -> None:
        """Hides that turn and all after it, and restores the state and the artifacts."""
        address = {"app_name": self.app_name, "user_id": user_id, "session_id": session_id}
        async with self.session_service.claim(**address):
            session = await self._session(user_id, session_id, create=False)
            await rewind(self._services, session, rewind_before_invocation_id)

    async def close(self) -> None:
        """Closes every toolset and plugin, even if one of them fails."""
        agents = [node for node in self.agent.walk() if isinstance(node, LlmAgent)]
        toolsets = {id(t): t for agent in agents for t in agent.tools if isinstance(t, BaseToolset)}
        async with AsyncExitStack() as closing:
            for plugin in reversed(self._plugins.plugins):
                closing.push_async_callback(self._close_plugin, plugin)
            for toolset in toolsets.values():
                closing.push_async_callback(toolset.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _close_plugin(self, plugin: BasePlugin) -> None:
        try:
            await asyncio.wait_for(plugin.close(), self._plugin_close_timeout)
        except Exception as error:
            raise RuntimeError(f"The plugin {plugin.name!r} failed to close: {error!r}") from error

    @property
    def _services(self) -> Services:
        return Services(
            sessions=self.session_service,
            artifacts=self.artifact_service,
            memory=self.memory_service,
            credentials=self.credential_service,
        )

    async def _session(self, user_id: str, session_id: str, create: bool) -> Session:
        service, app_name = self.session_service, self.app_name
        session = await service.get_session(
            app_name=app_name, user_id=user_id, session_id=session_id
        )
        if session is not None:
            return session
        if create:
            return await service.create_session(
                app_name=app_name, user_id=user_id, session_id=session_id
            )
        remedy = "Create it first, or pass auto_create_session=True to the Runner."
        if app_name != self.app.name:
            remedy += (
                f" Sessions are looked up under {app_name!r}, not the App's {self.app.name!r}."
            )
        raise SessionNotFoundError(
            f"Session not found: {session_id} (app {app_name}, user {user_id}).", remedy=remedy
        )


def is_yielded_by_adk(entry: Entry, *, with_user_message: bool = False) -> bool:
    if not isinstance(entry, Event) or entry.turnscope.hidden or entry.actions.compaction:
        return False
    return with_user_message or entry.author != "user"


def _refuse_workflow_options(root: BaseNode) -> None:
    run_by_agents = (c for n in root.walk() if isinstance(n, BaseAgent) for c in n.children())
    for node in (root, *run_by_agents):
        for option in ("retry_config", "timeout", "rerun_on_resume"):
            if isinstance(node, BaseAgent) and getattr(node, option):
                raise ValueError(
                    f"{node.name} sets {option}, which works only for a Workflow's nodes."
                )


def _as_app(
    app: App | None,
    app_name: str | None,
    agent: BaseAgent | None,
    node: BaseNode | None,
    plugins: list[BasePlugin] | None,
) -> App:
    if sum(each is not None for each in (app, agent, node)) != 1:
        raise ValueError("Pass exactly one of app, agent and node.")
    if app is not None:
        if plugins is not None:
            raise ValueError("With app=, plugins belong in the App: App(..., plugins=[...]).")
        return app
    if agent is not None and not app_name:
        raise ValueError(
            "With agent=, pass app_name too, or pass app=App(name=..., root_agent=...)."
        )
    if plugins is not None:
        message = "Runner(plugins=...) is deprecated. Pass app=App(..., plugins=[...])."
        warnings.warn(message, DeprecationWarning, stacklevel=3)
    bare = App(name="app", root_agent=agent or node, plugins=plugins or [])
    # Assigned afterwards, since the bare form takes any name.
    bare.name = app_name or bare.root_agent.name
    return bare
