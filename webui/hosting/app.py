"""One served app: its code, settings, data and sessions."""

from __future__ import annotations

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from webui.base.errors import StorageError
from webui.runtime.models.settings import ModelSettings, use_settings

from .app_thread import AppThread
from .backend import AppBackend, AppInfo
from .discovery import AppFolder
from .errors import LoadFailure
from .loading.code import AppCode, AppStatus
from .news import News
from .services import Services
from .session import HostedSession
from .settings.app_settings import AppSettings, Launch, ModelChoice

T = TypeVar("T")

logger = logging.getLogger(__name__)

_STOP_SECONDS = 3
_CLOSE_SECONDS = 6
"""How long the end of the process waits for turns to stop, then for toolsets and plugins."""


class HostedApp:
    """Its methods may be called from any thread or loop. The app's code runs on `thread`."""

    def __init__(
        self,
        name: str,
        folder: AppFolder,
        *,
        data_dir: Path,
        launch: Launch,
        announce: Callable[[News], None],
    ) -> None:
        self.name = name
        self.folder = folder
        self.storage_name = folder.name
        """The `app_name` of its sessions, whichever folder above it is served."""
        self.data_dir = data_dir
        self.announce = announce
        self.thread = AppThread(name, self._tell_of_blockage)
        self.settings: AppSettings = AppSettings(folder, launch, lambda: self.code.written)
        self.code = AppCode(
            folder.path,
            env_files=self.settings.env_files,
            variables=self.settings.from_file,
            on_status=lambda: announce(News("app", name)),
        )
        self._lock = threading.Lock()
        self._services: Services | None = None
        self._data_version: int | None = None
        self._sessions: WeakValueDictionary[tuple[str, str], HostedSession] = WeakValueDictionary()

    # Code

    @property
    def status(self) -> AppStatus:
        return self.code.status

    @property
    def error(self) -> LoadFailure | None:
        return self.code.failure

    @property
    def own_name(self) -> str | None:
        """The name that its code gives it, once that is loaded."""
        return info.name if (info := self.code.info) else None

    @property
    def name_hint(self) -> str | None:
        if self.own_name in (None, self.folder.name):
            return None
        return (
            f"The app is named {self.own_name!r}, but its folder {self.folder.name!r}, and its "
            f"sessions go by the folder's name. The folder expected is {self.own_name!r}: "
            f"rename it, or write App(name={self.folder.name!r})."
        )

    @property
    def warnings(self) -> list[str]:
        found = [self.thread.describe_blockage(self.folder.path), self.name_hint]
        found += info.warnings if (info := self.code.info) else ()
        misnamed = self.folder.path / ".env.txt"
        if misnamed.is_file() and not misnamed.with_suffix("").is_file():
            found.append(f"{misnamed} is not read. Rename it to .env.")
        return [warning for warning in found if warning]

    async def load(self) -> AppInfo:
        if self.status == "ready" and (info := self.code.info):
            return info
        return await self.thread.run(self.code.load())

    async def reload(self) -> None:
        await self.thread.run(self._reload())

    def reload_if_edited(self) -> None:
        if self.code.edited():
            self.thread.submit(self._reload())

    async def call(self, function: Callable[[AppBackend], Awaitable[T]]) -> T:
        """Runs `function` on the app's loop, with its variables and model settings."""

        async def work() -> T:
            async with self.code.use() as backend:
                with use_settings(self.model_settings()):
                    return await function(backend)

        return await self.thread.run(work())

    async def _reload(self) -> None:
        await self.code.reload()
        self.announce(News("reloaded", self.name))

    def _tell_of_blockage(self) -> None:
        if warning := self.thread.describe_blockage(self.folder.path):
            logger.warning(warning)
        self.announce(News("app", self.name))

    # Settings

    @property
    def env_file(self) -> Path:
        return self.settings.env_file

    @property
    def scripted(self) -> bool:
        return self.settings.scripted

    def model_settings(self) -> ModelSettings:
        """What the next turn will use."""
        return self.settings.current()

    def choose_model(self, choice: ModelChoice) -> None:
        self.settings.choice = choice
        self.announce(News("app", self.name))

    # Sessions

    @property
    def services(self) -> Services:
        with self._lock:
            self._services = self._services or Services.in_folder(self.data_dir)
            return self._services

    def session(self, user_id: str, session_id: str) -> HostedSession:
        with self._lock:
            session = self._sessions.get((user_id, session_id))
            if session is None:
                session = HostedSession(self, user_id, session_id)
                self._sessions[user_id, session_id] = session
            return session

    async def create_session(
        self,
        user_id: str = "user",
        session_id: str | None = None,
        state: dict[str, Any] | None = None,
    ) -> HostedSession:
        created = await self.services.sessions.create_session(
            app_name=self.storage_name, user_id=user_id, session_id=session_id, state=state
        )
        self.sessions_changed()
        return self.session(user_id, created.id)

    def running(self) -> set[tuple[str, str]]:
        """The user and session ids of the turns that run in this process."""
        with self._lock:
            return {key for key, session in self._sessions.items() if session.turn}

    def sessions_changed(self) -> None:
        self.announce(News("sessions", self.name))

    async def notice_other_writers(self) -> None:
        if self._services is None:
            return
        # Whoever reads or writes a session is told of a database in trouble; this is only a look.
        with suppress(StorageError):
            version = await self._services.store.data_version()
            if version != self._data_version:
                self._data_version = version
                self.sessions_changed()

    async def stop_turns(self) -> None:
        turns = [turn for key in self.running() if (turn := self.session(*key).turn)]
        for turn in turns:
            turn.stop()
        if not self.thread.blockage:
            await self._within(_STOP_SECONDS, asyncio.gather(*(turn.wait() for turn in turns)))
        for turn in turns:
            turn.abandon()

    async def close(self) -> None:
        await self.stop_turns()
        if self.status != "unloaded" and not self.thread.blockage:
            await self._within(_CLOSE_SECONDS, self.thread.run(self.code.close()))
        self.thread.close()
        if self._services:
            await self._services.close()

    async def _within(self, seconds: float, work: Awaitable[object]) -> None:
        try:
            await asyncio.wait_for(work, seconds)
        except TimeoutError:
            logger.warning("The app %r is still busy after %g s. Not waiting.", self.name, seconds)
