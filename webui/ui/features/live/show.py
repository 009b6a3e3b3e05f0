"""One session, shown to a class. It belongs to the server, and goes on with no tab open."""

import asyncio
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from webui.hosting.session import HostedSession
from webui.ui.core.feed import Feed
from webui.ui.render.i18n import Language

from .audience import Audience
from .censor import Censor
from .mirror import Mirror
from .screen import Screen

_PAUSE = 0.08
"""Seconds between two patches. Each costs a write for every viewer."""


class Show:
    def __init__(self, session: HostedSession, on_viewers: Callable[[], None]) -> None:
        self.session = session
        self.censor = Censor([Path.home(), session.project.folder.path])
        self.mirror = Mirror(self.censor)
        self.screens: dict[Language, Screen] = {}
        """Only those that somebody has asked for."""
        self.viewers = 0
        self._on_viewers = on_viewers
        self._audiences: dict[Language, Audience] = {"en": Audience(), "zh": Audience()}
        self._leader: object = None
        self._position: int | None = None
        self._changed = asyncio.Event()

    def lead(self, tab: object, position: int | None) -> None:
        """Says where a tab's replay is, or that it has none. The last tab to move one leads."""
        if position is not None or tab is self._leader:
            self._leader, self._position = None if position is None else tab, position
            self._changed.set()

    async def run(self) -> None:
        """Until it is cancelled, or the session can no longer be read."""
        feed = await Feed.of(self.session)
        feed.join(self._hear)
        try:
            await feed.complete()
            while not feed.error:
                self._changed.clear()
                await self.mirror.catch_up(feed, self._position)
                for language, screen in list(self.screens.items()):
                    if patch := await asyncio.to_thread(screen.update, self.mirror):
                        self._audiences[language].tell(patch, screen.whole())
                await asyncio.sleep(_PAUSE)
                await self._changed.wait()
        finally:
            feed.leave(self._hear)

    def dismiss(self) -> None:
        for audience in self._audiences.values():
            audience.dismiss()

    async def view(self, language: Language) -> AsyncIterator[bytes]:
        if language not in self.screens:
            self.screens[language] = Screen(language)
            self._changed.set()
        self._count(+1)
        try:
            async for event in self._audiences[language].follow():
                yield event
        finally:
            self._count(-1)

    def _count(self, change: int) -> None:
        self.viewers += change
        self._on_viewers()

    def _hear(self, *_: str) -> None:
        self._changed.set()
