"""Calls the parts of a page again when what they show has changed."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from nicegui import app, background_tasks, context, ui
from nicegui.slot import Slot

from .topics import Topic

_HEAD_START = 0.1
"""The other panes wait this many seconds for the chat's paint, which is too short to notice."""


class Pane(ui.element):
    """The watchers inside a pane wait while it is hidden."""


class Foreground(ui.element):
    """The chat's part of the page. The watchers inside it may go before the others."""


@dataclass(eq=False, slots=True)
class _Watcher:
    callback: Callable[[], object]
    topics: frozenset[Topic]
    owner: ui.element
    slot: Slot
    pane: Pane | None
    in_chat: bool
    due: bool = True
    busy: bool = False


class Watchers:
    def __init__(self) -> None:
        self._watchers: list[_Watcher] = []
        self._scheduled = False
        self._only_chat = False

    def add(self, callback: Callable[[], object], topics: tuple[Topic, ...]) -> None:
        slot = context.slot
        around = list(slot.parent.ancestors(include_self=True))
        pane = next((each for each in around if isinstance(each, Pane)), None)
        in_chat = any(isinstance(each, Foreground) for each in around)
        watcher = _Watcher(callback, frozenset(topics), slot.parent, slot, pane, in_chat)
        self._watchers.append(watcher)
        self._call(watcher)

    def forget(self, owner: ui.element, *, keep: Callable[[], object]) -> None:
        """Drops the watchers of a container's content, when the container is emptied."""
        for watcher in self._watchers.copy():
            if watcher.owner is owner and watcher.callback is not keep:
                watcher.due = False
                self._watchers.remove(watcher)

    def notify(self, *topics: Topic) -> None:
        """Changes that come together are answered by one call."""
        for watcher in self._watchers:
            watcher.due = watcher.due or not watcher.topics.isdisjoint(topics)
        if not self._scheduled:
            self._scheduled = True
            asyncio.get_running_loop().call_soon(self._flush)

    def put_chat_first(self) -> None:
        """For a moment, the parts around the chat wait. They then take in all the news at once."""
        if not self._only_chat:
            self._only_chat = True
            asyncio.get_running_loop().call_later(_HEAD_START, self._let_the_rest_follow)

    def _let_the_rest_follow(self) -> None:
        self._only_chat = False
        self.notify()

    def _flush(self) -> None:
        self._scheduled = False
        self._watchers = [each for each in self._watchers if not each.owner.is_deleted]
        for watcher in self._watchers.copy():
            hidden = watcher.pane is not None and not watcher.pane.visible
            waits = watcher.busy or hidden or (self._only_chat and not watcher.in_chat)
            if watcher.due and not (waits or watcher.owner.is_deleted):
                self._call(watcher)

    def _call(self, watcher: _Watcher) -> None:
        watcher.due = False
        with watcher.slot:
            try:
                result = watcher.callback()
            except Exception as error:  # One broken part must not freeze the others.
                app.handle_exception(error)
                return
        if inspect.iscoroutine(result):
            watcher.busy = True
            background_tasks.create(self._finish(watcher, result), name="watcher")

    async def _finish(self, watcher: _Watcher, work: Awaitable[object]) -> None:
        with watcher.slot:
            try:
                await work
            except Exception as error:
                if not watcher.owner.is_deleted:  # Its page went away under it.
                    app.handle_exception(error)
        watcher.busy = False
        if watcher.due:
            self.notify()
