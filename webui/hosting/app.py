"""The driver of a folder that holds an app: its code, its thread and its settings."""

from __future__ import annotations

import logging
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from pathlib import Path
from typing import TypeVar, get_args

from webui.log import Entry
from webui.patches.app_imports import AppModules
from webui.runtime.models.settings import ModelSettings, use_settings

from .app_info import AppInfo
from .app_thread import AppThread, within
from .backend import AppBackend
from .discovery import AppFolder
from .driver import Ability, Driver, TurnRequest
from .errors import LoadFailure
from .loading.code import AppCode, AppStatus
from .news import News
from .settings.app_settings import AppSettings, Launch, ModelChoice

T = TypeVar("T")

logger = logging.getLogger(__name__)

_CLOSE_SECONDS = 6
"""How long the end of the process waits for toolsets and plugins."""


class HostedApp(Driver):
    def __init__(
        self,
        name: str,
        folder: AppFolder,
        *,
        load_backend: Callable[[AppModules], AppBackend],
        launch: Launch,
        announce: Callable[[News], None],
    ) -> None:
        self.name = name
        self.folder = folder
        self.announce = announce
        self.thread = AppThread(name, self._tell_of_blockage)
        self.settings: AppSettings = AppSettings(folder, launch, lambda: self.code.written)
        self.code = AppCode(
            folder.path,
            load_backend,
            env_files=self.settings.env_files,
            variables=self.settings.from_file,
            on_status=lambda: announce(News("app", name)),
        )

    # Code

    @property
    def status(self) -> AppStatus:
        return self.code.status

    @property
    def info(self) -> AppInfo | None:
        return self.code.info

    @property
    def abilities(self) -> frozenset[Ability]:
        abilities = frozenset(get_args(Ability)) - {"run_command"}
        return abilities - {"resume"} if self.info and not self.info.can_resume else abilities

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
        found.append(self.code.stall_warning)
        found += info.warnings if (info := self.code.info) else ()
        misnamed = self.folder.path / ".env.txt"
        if misnamed.is_file() and not misnamed.with_suffix("").is_file():
            found.append(f"{misnamed} is not read. Rename it to .env.")
        return [warning for warning in found if warning]

    async def load(self) -> AppInfo:
        if self.status == "ready" and (info := self.code.info):
            return info
        return await self.thread.run(self.code.load())

    async def load_promptly(self) -> AppInfo:
        """Raises for an import that takes long, and names its line."""
        return await self.thread.run(self.code.load_promptly())

    def last_edit(self) -> float:
        return self.code.last_edit()

    async def reload(self) -> None:
        await self.thread.run(self._reload())

    def reload_if_edited(self) -> None:
        if self.code.edited():
            self.thread.submit(self._reload())

    async def catch_up_with_edits(self) -> None:
        """Reloads at once, for a caller that has saved its edits and has no watching thread."""
        if self.code.edited() or self.code.edited():  # A change counts at the second look.
            await self.reload()

    async def call(self, function: Callable[[AppBackend], Awaitable[T]]) -> T:
        """Runs `function` on the app's loop, with its variables and model settings."""

        async def work() -> T:
            async with self.code.use() as backend:
                with use_settings(self.model_settings()):
                    return await function(backend)

        return await self.thread.run(work())

    async def run(self, request: TurnRequest) -> AsyncGenerator[Entry, None]:
        async with self.code.use() as backend:
            with use_settings(self.model_settings(request.experiment.setup.model)):
                async with aclosing(backend.run(request)) as entries:
                    async for entry in entries:
                        yield entry

    async def close(self) -> None:
        if self.status != "unloaded" and not self.thread.blockage:
            await within(_CLOSE_SECONDS, self.thread.run(self.code.close()), self.name)
        self.thread.close()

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

    def model_settings(self, model: str | None = None) -> ModelSettings:
        """What the next turn will use, or what would put every agent on `model`."""
        return (
            self.settings.under(self.settings.choice_of(model))
            if model
            else self.settings.current()
        )

    def return_to_env_file(self) -> None:
        """Drops the connection that was made in the page and not saved."""
        self.settings.keep_unsaved({})
        self.choose_model(ModelChoice())

    def use_script(self) -> None:
        self.choose_model(ModelChoice(scripted=True))

    def choose_model(self, choice: ModelChoice) -> None:
        self.settings.choice = choice
        self.announce(News("app", self.name))
