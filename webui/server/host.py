"""The apps of one served folder."""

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
from webui.hosting.settings.app_settings import Launch
from webui.patches.environment import shell_variables

logger = logging.getLogger(__name__)

_WATCH_SECONDS = 0.25
_RESCAN_SECONDS = 2.0
_RESCAN_REST = 100
"""A scan of a huge folder is followed by a rest this many times as long."""


class Host:
    """Finds the apps in `directory`, or the bundled ones. Each loads when it is first needed."""

    def __init__(
        self,
        directory: Path | None = None,
        *,
        data_dir: Path | None = None,
        model: str | None = None,
        watch: bool = False,
    ) -> None:
        self.bundled = directory is None
        self.directory = served_directory(directory or BUNDLED_APPS)
        self._data_dir = data_dir and data_dir.expanduser().resolve()
        # Taken before any app has run, so that what one puts in os.environ reaches no other.
        self._launch = Launch(shell=shell_variables(), model=model, unsaved={})
        self._changes: Broadcast[News] = Broadcast()
        self._next_poll = 0.0
        self._closing = threading.Event()
        self._every_app: dict[Path, HostedApp] = {}
        self.apps: dict[str, HostedApp] = {}
        self._scan()
        if not self.apps:
            raise SettingsError(
                f"No folder in {self.directory} holds an {AGENT_FILE}.",
                remedy="Make an app with `turnscope create NAME`, or run `turnscope` for examples.",
            )
        if watch:
            threading.Thread(target=self._watch, name="hot reload", daemon=True).start()

    def app(self, name: str) -> HostedApp:
        if app := self.apps.get(name):
            return app
        hints = [app.name_hint for app in self.apps.values() if app.own_name == name]
        raise AppNotFoundError(
            f"There is no app named {name!r}.",
            remedy=hints[0] if hints else f"The apps here: {', '.join(self.apps)}.",
        )

    def only_app(self) -> HostedApp:
        """The app, for a command that is given one app's folder."""
        first, *others = self.apps.values()
        if others:
            raise SettingsError(
                f"{self.directory} holds several apps: {', '.join(self.apps)}.",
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
                    for app in self.apps.values():
                        await app.notice_other_writers()

    async def stop_turns(self) -> None:
        await asyncio.gather(*(app.stop_turns() for app in list(self._every_app.values())))

    async def close(self) -> None:
        self._closing.set()
        await asyncio.gather(*(app.close() for app in list(self._every_app.values())))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    def _scan(self) -> None:
        # An app that is known keeps its address, and stays even if its agent.py goes for a moment,
        # as it does when some editors save.
        apps = {name: app for name, app in self.apps.items() if app.folder.path.is_dir()}
        for name, folder in find_apps(self.directory).items():
            if folder.path not in self._every_app:
                self._every_app[folder.path] = self._host(name, folder)
            app = self._every_app[folder.path]
            apps.setdefault(app.name, app)
        if apps and apps.keys() != self.apps.keys():
            self.apps = dict(sorted(apps.items()))
            self._changes.tell(News("apps"))

    def _host(self, name: str, folder: AppFolder) -> HostedApp:
        if self._data_dir:
            data_dir = self._data_dir / name
        elif folder.bundled:
            data_dir = user_data_dir() / folder.path.relative_to(BUNDLED_APPS.parent)
        else:
            data_dir = folder.path / ".turnscope"
        return HostedApp(
            name, folder, data_dir=data_dir, launch=self._launch, announce=self._changes.tell
        )

    def _watch(self) -> None:
        next_scan = time.monotonic() + _RESCAN_SECONDS
        while not self._closing.wait(_WATCH_SECONDS):
            try:
                for app in self.apps.values():
                    app.reload_if_edited()
                if (began := time.monotonic()) >= next_scan:
                    self._scan()
                    now = time.monotonic()
                    next_scan = now + max(_RESCAN_SECONDS, (now - began) * _RESCAN_REST)
            except OSError as error:
                logger.warning("Could not look for edits: %s", error)
