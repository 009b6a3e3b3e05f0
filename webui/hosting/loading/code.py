"""An app's loaded code. After a reload, the old code lives until its last user is done."""

import asyncio
import logging
import threading
from collections import ChainMap
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from webui.base.concurrency import run_in_thread
from webui.base.errors import TurnscopeError
from webui.patches.app_imports import AppModules
from webui.patches.environment import OwnVariables, exported

from ..app_info import AppInfo
from ..backend import AppBackend
from ..discovery import AGENT_FILE
from ..errors import AppLoadError, LoadFailure
from .edits import FileStamps, last_edit
from .failures import describe_failure, describe_stall
from .reads import FileReads

logger = logging.getLogger(__name__)

AppStatus = Literal["unloaded", "loading", "ready", "failed"]

STALL_SECONDS = 10.0
"""After this, an import is named with the line that it is at. It goes on, since it may be slow."""

_DATA_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".db", ".sqlite", ".pkl", ".log")
"""Tools often save such a file, which the app has read at import. That is to reload nothing."""


@dataclass(slots=True)
class _Version:
    backend: AppBackend
    modules: AppModules
    written: OwnVariables
    users: int = 1
    """Being the current version counts as one."""


class AppCode:
    """Its attributes may be read from any thread; its methods run on the app's loop."""

    def __init__(
        self,
        folder: Path,
        load_backend: Callable[[AppModules], AppBackend],
        *,
        env_files: list[Path],
        variables: Callable[[], Mapping[str, str]],
        on_status: Callable[[], None],
    ) -> None:
        self._folder = folder
        self._load_backend = load_backend
        self._env_files = env_files
        self._variables = variables
        self._on_status = on_status
        self._loading: asyncio.Task[None] | None = None
        self._current: _Version | None = None
        self._stamps, self._data_stamps = FileStamps(), FileStamps()
        self._neighbours: set[Path] = set()
        self.status: AppStatus = "unloaded"
        self.info: AppInfo | None = None
        self.failure: LoadFailure | None = None
        self.stall: LoadFailure | None = None
        """Where an import is, while it takes long."""
        self.written: OwnVariables = {}
        """The settings that the latest code has put in `os.environ`."""

    @property
    def stall_warning(self) -> str | None:
        if not (stall := self.stall):
            return None
        place = f" It is at {stall.file}, line {stall.line}." if stall.line else ""
        return f"The app {self._folder.name!r}: {stall.message}{place} {' '.join(stall.remedies)}"

    def edited(self) -> bool:
        """For one watching thread."""
        if self.status == "failed" and (new := self._python_files() - self._neighbours):
            self._neighbours |= new
            return True  # The module that it could not find may have been written since.
        return self._stamps.edited() | self._data_stamps.edited()

    def last_edit(self) -> float:
        return last_edit(self._stamps)

    @asynccontextmanager
    async def use(self) -> AsyncIterator[AppBackend]:
        """The current code, loaded if need be, with the app's variables in `os.environ`."""
        version = await self._loaded()
        version.users += 1
        try:
            with (
                exported(ChainMap(version.written, dict(self._variables()))),
                self._data_stamps.excusing(),
            ):
                yield version.backend
        finally:
            await self._release(version)

    async def load(self) -> AppInfo:
        await self._loaded()
        assert self.info
        return self.info

    async def load_promptly(self) -> AppInfo:
        """Raises for an import that takes long, instead of waiting for it."""
        loading = asyncio.ensure_future(self.load())
        while not loading.done():
            if stall := self.stall:
                loading.cancel()
                raise AppLoadError(self._folder.name, stall)
            await asyncio.wait([loading], timeout=0.1)
        return loading.result()

    async def reload(self) -> None:
        """Loads the code again. A load that is under way, and may hang for ever, is given up."""
        if self._loading:
            self._loading.cancel()
        self._loading = asyncio.create_task(self._load(after=self._loading))
        await self._settle()

    async def close(self) -> None:
        version, self._current = self._current, None
        if version:
            await self._release(version)

    async def _loaded(self) -> _Version:
        self._loading = self._loading or asyncio.create_task(self._load())
        await self._settle()
        if self.failure:
            raise AppLoadError(self._folder.name, self.failure)
        if self._current is None:
            raise TurnscopeError(f"The app {self._folder.name!r} has been closed.")
        return self._current

    async def _settle(self) -> None:
        # Not awaited itself: a page that closes must not cut short a load that others wait for.
        while self._loading and not self._loading.done():
            await asyncio.wait([self._loading])

    async def _load(self, after: asyncio.Task[None] | None = None) -> None:
        if after:
            await asyncio.wait([after])
        self._set_status("loading")
        await asyncio.shield(self.close())
        self._stamps = FileStamps([self._folder / AGENT_FILE, *self._env_files])
        self._neighbours = self._python_files()
        self._data_stamps = FileStamps()
        reads = FileReads(self._note_read)
        modules = AppModules(self._folder, self._stamps.add, reads.looking_away)
        self.written = {}
        try:
            with exported(ChainMap(self.written, dict(self._variables()))):
                # Not on the loop: a turn may be running there, and a module may call asyncio.run.
                backend = await self._import(modules, reads)
                self._current = _Version(backend, modules, self.written)
                self.info = await backend.describe()
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            self.info, self.failure = None, describe_failure(error, self._stamps)
            await self.close()
            modules.discard()
            self._set_status("failed")
        except asyncio.CancelledError:
            if self._current is None:
                modules.discard()
            raise
        else:
            self.failure = None
            self._set_status("ready")

    async def _import(self, modules: AppModules, reads: FileReads) -> AppBackend:
        thread_id = 0

        def work() -> AppBackend:
            nonlocal thread_id
            thread_id = threading.get_ident()
            with reads.watching():
                return self._load_backend(modules)

        def name_the_line() -> None:
            self.stall = describe_stall(thread_id, STALL_SECONDS, self._folder)
            logger.warning("%s", self.stall_warning)
            self._on_status()

        timer = asyncio.get_running_loop().call_later(STALL_SECONDS, name_the_line)
        try:
            return await run_in_thread(work)
        finally:
            timer.cancel()
            self.stall = None

    def _note_read(self, path: Path) -> None:
        (self._data_stamps if path.suffix in _DATA_SUFFIXES else self._stamps).add(path)

    async def _release(self, version: _Version) -> None:
        version.users -= 1
        if version.users:
            return
        try:
            await version.backend.close()
        except Exception:
            logger.exception("The app %r did not close cleanly.", self._folder.name)
        version.modules.discard()

    def _python_files(self) -> set[Path]:
        return set(self._folder.glob("*.py"))

    def _set_status(self, status: AppStatus) -> None:
        self.status = status
        self._on_status()
