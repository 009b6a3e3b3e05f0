"""What one link shows to a class. It belongs to the server, and goes on with no tab open."""

import asyncio
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from webui.ui.core.feed import Feed
from webui.ui.render.i18n import Language

from .audience import Audience
from .censor import Censor
from .mirror import Mirror
from .place import Place
from .screen import Screen

_PAUSE = 0.08
"""Seconds between two patches. Each costs a write for every viewer."""


class Show:
    def __init__(self, place: Place, on_viewers: Callable[[], None]) -> None:
        self.place = place
        projects = place.take.projects if place.take else [place.session.project]
        self.censor = Censor([Path.home(), *(each.folder.path for each in projects)])
        self.mirror = Mirror(self.censor)
        self.screens: dict[Language, Screen] = {}
        """There is a screen for each language that somebody has asked for."""
        self.viewers = 0
        self._on_viewers = on_viewers
        self._audiences: dict[Language, Audience] = {"en": Audience(), "zh": Audience()}
        self._changed = asyncio.Event()

    def move(self, place: Place) -> None:
        self.place = place
        self._changed.set()

    async def run(self) -> None:
        """Runs until it is cancelled, or the session on show can no longer be read."""
        feed = Feed()
        while not feed.error:
            feed = await Feed.of(self.place.session)
            feed.join(self._hear)
            try:
                await feed.complete()
                await self._follow(feed)
            finally:
                feed.leave(self._hear)

    async def _follow(self, feed: Feed) -> None:
        """Returns when the teacher has moved to another session."""
        self.mirror = Mirror(self.censor)
        self.screens = {language: Screen(language) for language in self.screens}
        cleared = set(self.screens)
        while not feed.error and (place := self.place).session is feed.session:
            self._changed.clear()
            # What the teacher does in a lesson's session after leaving the lesson is not shown.
            is_frozen = place.is_left and place.take is not None
            position = self.mirror.view.last_seq if is_frozen else place.position
            await self.mirror.catch_up(feed, position)
            self.mirror.note(place)
            for language, screen in list(self.screens.items()):
                if patch := await asyncio.to_thread(screen.update, self.mirror):
                    whole = screen.whole()  # It also removes the rows of the session before.
                    self._audiences[language].tell(whole if language in cleared else patch, whole)
            cleared.clear()
            await asyncio.sleep(_PAUSE)
            await self._changed.wait()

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
