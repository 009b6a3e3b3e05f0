"""A folder's sessions, with all that is kept beside them, and perhaps a driver that adds more."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from webui.base.errors import StorageError
from webui.experiments.controls import Controls
from webui.log.storage import SessionInfo, SessionKey, SessionStore
from webui.log.storage.database import MemoryDatabase

from .app import HostedApp
from .app_info import AppInfo
from .app_thread import within
from .corrections import CorrectionFiles
from .discovery import AppFolder
from .driver import Ability, Driver
from .errors import LoadFailure, UnsupportedError
from .index import SessionIndex
from .jobs import Jobs
from .kept_controls import KeptControls
from .news import News
from .prices import Prices
from .services import StoredServices
from .session import HostedSession

_STOP_SECONDS = 3
"""How long the end of the process waits for jobs to stop."""


class Project:
    """Its methods may be called from any thread or loop."""

    def __init__(
        self,
        name: str,
        folder: AppFolder,
        *,
        data_dir: Path,
        announce: Callable[[News], None],
        driver: Driver | None = None,
        recover: Callable[[SessionStore, SessionKey], Awaitable[bool]] | None = None,
    ) -> None:
        self.name = name
        self.folder = folder
        self.storage_name = folder.name
        """The `app_name` of its sessions, whichever folder above it is served."""
        self.data_dir = data_dir
        self.announce = announce
        self.driver = driver
        self.recover = recover
        """Reads into a session the watched calls that a killed process had only stored."""
        self.prices = Prices(data_dir)
        self.corrections = CorrectionFiles(
            data_dir if folder.bundled else folder.path,
            data_dir,
            on_change=lambda: announce(News("flags", name)),
        )
        self.index = SessionIndex(
            lambda: self.services,
            self.storage_name,
            self.corrections.read,
            on_change=lambda: announce(News("index", name)),
        )
        self._lock = threading.Lock()
        self._services: StoredServices | None = None
        self._data_version: int | None = None
        self._sessions: WeakValueDictionary[tuple[str, str], HostedSession] = WeakValueDictionary()
        self._controls = KeptControls(data_dir, lambda: self.services, self.lab_changed)
        self.jobs = Jobs(lambda: self.services.database, self.storage_name, self.lab_changed)

    def scratch(self, *, with_memories: bool = False) -> "Project":
        """The same driver over a store in memory, so that its turns touch nobody's data."""
        copy = Project(
            self.name,
            self.folder,
            data_dir=self.data_dir,
            announce=lambda _: None,
            driver=self.driver,
        )
        copy.keep_in_memory()
        copy.corrections = self.corrections
        if with_memories:
            copy._services = replace(copy.services, memory=self.services.for_fork().memory)
        return copy

    def discard_scratch(self) -> None:
        if isinstance(database := self.services.database, MemoryDatabase):
            database.discard()

    def keep_in_memory(self) -> None:
        self._services = StoredServices.in_memory()

    # What it can do

    @property
    def info(self) -> AppInfo | None:
        """None until the driver has loaded, and for ever without one."""
        return self.driver.info if self.driver else None

    @property
    def error(self) -> LoadFailure | None:
        return self.driver.error if self.driver else None

    @property
    def warnings(self) -> list[str]:
        return self.driver.warnings if self.driver else []

    @property
    def app(self) -> HostedApp | None:
        """The driver, when it is code in the folder, with settings and a model to choose."""
        return self.driver if isinstance(self.driver, HostedApp) else None

    @property
    def scripted(self) -> bool:
        return self.driver is not None and self.driver.scripted

    def can(self, ability: Ability) -> bool:
        """A project with no driver can only be read."""
        return self.driver is not None and ability in self.driver.abilities

    async def load(self) -> AppInfo:
        return await self.require_driver().load()

    async def require(self, ability: Ability) -> AppInfo:
        """Loads the driver, and raises if it lacks the ability."""
        info = await self.load()
        if not self.can(ability):
            raise UnsupportedError(info.why_unable)
        return info

    def require_driver(self) -> Driver:
        if self.driver is None:
            raise self._has_no_code()
        return self.driver

    def require_app(self) -> HostedApp:
        if self.app is None:
            raise self._has_no_code()
        return self.app

    def _has_no_code(self) -> UnsupportedError:
        return UnsupportedError(
            f"{self.name} holds sessions, but no agent.py to run.",
            remedy="Its sessions can be read, compared and exported.",
        )

    def controls(self, user_id: str) -> Controls:
        return self._controls.of(user_id)

    def lab_changed(self) -> None:
        self.announce(News("lab", self.name))

    # Sessions

    @property
    def services(self) -> StoredServices:
        with self._lock:
            self._services = self._services or StoredServices.in_folder(self.data_dir)
            return self._services

    @property
    def store(self) -> SessionStore:
        return self.services.store

    async def list_sessions(self, user_id: str) -> list[SessionInfo]:
        """Newest first."""
        return await self.store.infos(self.storage_name, user_id)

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
            version = await self._services.database.data_version()
            if version != self._data_version:
                self._data_version = version
                self.sessions_changed()

    async def stop_turns(self) -> None:
        await self.jobs.stop_all(_STOP_SECONDS)
        turns = [turn for key in self.running() if (turn := self.session(*key).turn)]
        for turn in turns:
            turn.stop()
        if self.driver and not self.driver.thread.blockage:
            ended = asyncio.gather(*(turn.wait() for turn in turns))
            await within(self.driver.stop_seconds, ended, self.name)
        for turn in turns:
            turn.abandon()

    async def close(self) -> None:
        await self.stop_turns()
        await self.index.close()
        if self.driver:
            await self.driver.close()
        if self._services:
            await self._services.close()
