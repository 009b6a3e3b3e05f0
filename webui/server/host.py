"""The projects of one served folder."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Self

from webui.base.errors import SettingsError
from webui.base.paths import BUNDLED_APPS, user_data_dir
from webui.hosting.app import HostedApp
from webui.hosting.discovery import AGENT_FILE, AppFolder, find_apps, served_directory
from webui.hosting.errors import AppNotFoundError
from webui.hosting.news import POLL_SECONDS, Broadcast, News
from webui.hosting.project import Project
from webui.hosting.services import DATA_FOLDER, keep_private
from webui.hosting.settings.app_settings import Launch
from webui.hosting.settings.env_file import remember_env_keys
from webui.log.storage import SessionKey, SessionStore
from webui.patches.environment import shell_variables
from webui.sources.loading import load_backend

logger = logging.getLogger(__name__)

_WATCH_SECONDS = 0.25
_RESCAN_SECONDS = 2.0
_RESCAN_REST = 100
"""A scan of a huge folder is followed by a rest this many times as long."""


class Host:
    """Finds the projects in `directory`, or the bundled ones. Code loads at first need."""

    def __init__(
        self,
        directory: Path | None = None,
        *,
        data_dir: Path | None = None,
        model: str | None = None,
        watch: bool = False,
        for_command: bool = False,
        may_be_empty: bool = False,
    ) -> None:
        """With `for_command`, the directory is the one project, and a command is its agent.

        With `may_be_empty`, a directory that holds no project becomes one, for imports and traces.
        """
        self._is_for_command = for_command
        self.bundled = directory is None
        self.directory = served_directory(directory or BUNDLED_APPS)
        self._trace_folder = user_data_dir() / "traces" if self.bundled else self.directory
        self._data_dir = data_dir and data_dir.expanduser().resolve()
        # Taken before any app has run, so that what one puts in os.environ reaches no other.
        self._launch = Launch(shell=shell_variables(), model=model, unsaved={})
        self._changes: Broadcast[News] = Broadcast()
        self._next_poll = 0.0
        self._closing = threading.Event()
        self._every_project: dict[Path, Project] = {}
        self.projects: dict[str, Project] = {}
        self.rescan()
        # Nothing in the served folder marks traces that are kept elsewhere.
        kept = self._data_dir / self.trace_project_name if self._data_dir else self._trace_folder
        has_traces = (self.bundled or self._data_dir) and kept.is_dir()
        if has_traces or (may_be_empty and not self.projects):
            self.trace_project()
        if not self.projects:
            raise SettingsError(
                f"No folder in {self.directory} holds an {AGENT_FILE}.",
                remedy="Make an app with `turnscope create NAME`, or run `turnscope` for examples.",
            )
        if watch:
            threading.Thread(target=self._watch, name="hot reload", daemon=True).start()

    def project(self, name: str) -> Project:
        if project := self.projects.get(name):
            return project
        hints = [app.name_hint for app in self._apps() if app.own_name == name]
        raise AppNotFoundError(
            f"There is no app named {name!r}.",
            remedy=hints[0] if hints else f"The apps here: {', '.join(self.projects)}.",
        )

    def project_or_example(self, name: str, data_dir: Path) -> Project:
        """A copy of a lesson may name a bundled example, which is then served too."""
        if name not in self.projects and (folder := find_apps(BUNDLED_APPS).get(name)):
            example = self._every_project[folder.path] = self._host(name, folder, data_dir)
            self._give_driver(example)
            self.projects = dict(sorted({**self.projects, name: example}.items()))
            self._changes.tell(News("apps"))
        return self.project(name)

    @property
    def trace_project_name(self) -> str:
        """Traces go to the only project, or else to one of the served folder itself."""
        projects = [each for each in self.projects.values() if not each.folder.bundled]
        own = [each for each in projects if each.folder.path == self._trace_folder]
        if own or len(projects) == 1:
            return (own or projects)[0].name
        name = self._trace_folder.name or "traces"
        return f"{name}.traces" if name in self.projects else name

    def trace_project(self) -> Project:
        if (name := self.trace_project_name) not in self.projects:
            folder = AppFolder(self._trace_folder)
            if self.bundled:
                folder.path.mkdir(0o700, parents=True, exist_ok=True)
            project = self._every_project[folder.path] = self._host(name, folder)
            self.projects = dict(sorted({**self.projects, name: project}.items()))
            self._changes.tell(News("apps"))
        return self.projects[name]

    def only_project(self) -> Project:
        """The app, for a command that is given one app's folder."""
        projects = list(self.projects.values())
        # A watched folder is meant itself, even if it has apps below it.
        first, *others = [p for p in projects if p.folder.path == self.directory] or projects
        if others:
            raise SettingsError(
                f"{self.directory} holds several apps: {', '.join(self.projects)}.",
                remedy="Name the folder of one.",
            )
        return first

    async def changes(self) -> AsyncIterator[News]:
        with self._changes.listening() as listener:
            while True:
                for change in await listener.take(POLL_SECONDS):
                    yield change
                if time.monotonic() >= self._next_poll:
                    self._next_poll = time.monotonic() + POLL_SECONDS
                    for project in self.projects.values():
                        await project.notice_other_writers()

    async def stop_turns(self) -> None:
        await asyncio.gather(
            *(project.stop_turns() for project in list(self._every_project.values()))
        )

    async def close(self) -> None:
        self._closing.set()
        await asyncio.gather(*(project.close() for project in list(self._every_project.values())))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    def rescan(self) -> None:
        # An app that is known keeps its address, and stays even if its agent.py goes for a moment,
        # as it does when some editors save.
        projects = {
            name: project for name, project in self.projects.items() if project.folder.path.is_dir()
        }
        own = {self.directory.name or "watched": AppFolder(self.directory)}
        found = own if self._is_for_command else find_apps(self.directory)
        if not found and self._data_dir and (self._data_dir / self.directory.name).is_dir():
            found = own  # Its sessions were kept elsewhere, so nothing in it marks it.
        for name, folder in found.items():
            if folder.path not in self._every_project:
                self._every_project[folder.path] = self._host(name, folder)
            project = self._every_project[folder.path]
            if not project.driver:
                self._give_driver(project)
            projects.setdefault(project.name, project)
        if projects and projects.keys() != self.projects.keys():
            self.projects = dict(sorted(projects.items()))
            self._changes.tell(News("apps"))

    def _host(self, name: str, folder: AppFolder, data_parent: Path | None = None) -> Project:
        if parent := data_parent or self._data_dir:
            data_dir = parent / name
        elif folder.bundled:
            data_dir = user_data_dir() / folder.path.relative_to(BUNDLED_APPS.parent)
        else:
            data_dir = folder.path / DATA_FOLDER
        keep_private(data_dir)
        remember_env_keys(folder.path)
        return Project(
            name, folder, data_dir=data_dir, announce=self._changes.tell, recover=_recover
        )

    def _give_driver(self, project: Project) -> None:
        if self._is_for_command or project.folder.has_command(project.data_dir):
            self._give_command(project)
        elif project.folder.has_code:
            self._give_code(project)

    def _give_code(self, project: Project) -> None:
        project.driver = HostedApp(
            project.name,
            project.folder,
            load_backend=load_backend,
            launch=self._launch,
            announce=project.announce,
        )
        project.announce(News("app", project.name))

    def _give_command(self, project: Project) -> None:
        from webui.sources.watch.driver import WatchDriver  # Its HTTP client loads slowly.

        project.driver = WatchDriver(project, self._launch.shell)
        project.announce(News("app", project.name))

    def _apps(self) -> list[HostedApp]:
        return [project.app for project in self.projects.values() if project.app]

    def _watch(self) -> None:
        next_scan = time.monotonic() + _RESCAN_SECONDS
        while not self._closing.wait(_WATCH_SECONDS):
            try:
                for app in self._apps():
                    app.reload_if_edited()
                if (began := time.monotonic()) >= next_scan:
                    self.rescan()
                    now = time.monotonic()
                    next_scan = now + max(_RESCAN_SECONDS, (now - began) * _RESCAN_REST)
            except OSError as error:
                logger.warning("Could not look for edits: %s", error)


async def _recover(store: SessionStore, key: SessionKey) -> bool:
    from webui.sources.watch.recovery import recover  # It is seldom needed, and loads slowly.

    return await recover(store, key)
