"""Tells listeners on any event loop what has changed, from any thread."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from .app_thread import call_on

T = TypeVar("T")

POLL_SECONDS = 1.0
"""How often listeners look for what another process has written, since it tells nobody."""


@dataclass(frozen=True, slots=True)
class News:
    kind: Literal["apps", "app", "reloaded", "sessions", "running", "lab", "flags", "index"]
    """Folders came or went; an app's status or model changed; it was loaded again; its list of
    sessions may have changed; a turn began or ended; controls or jobs changed; the user
    corrected a flag; more sessions were digested."""
    app: str = ""
    user_id: str | None = None
    session_id: str | None = None


class Listener(Generic[T]):
    """One receiver's inbox. Equal news is kept once, so a slow one does not pile it up."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._arrived = asyncio.Event()
        self._lock = threading.Lock()
        self._news: dict[T, None] = {}

    def tell(self, news: T) -> None:
        with self._lock:
            awake = bool(self._news)
            self._news[news] = None
        if not awake:
            call_on(self._loop, self._arrived.set)

    async def take(self, timeout: float | None = None) -> list[T]:
        """The news since the last call. It is empty when none came in time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._arrived.wait()
        self._arrived.clear()
        with self._lock:
            news, self._news = self._news, {}
        return list(news)


class Broadcast(Generic[T]):
    def __init__(self) -> None:
        self._listeners: set[Listener[T]] = set()

    def tell(self, news: T) -> None:
        for listener in self._listeners.copy():
            listener.tell(news)

    @contextmanager
    def listening(self) -> Iterator[Listener[T]]:
        listener: Listener[T] = Listener()
        self._listeners.add(listener)
        try:
            yield listener
        finally:
            self._listeners.remove(listener)
