"""A turn in a task of its own, so that it can be stopped wherever it is waiting."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any, ClassVar

from webui.log import Entry, Event


class TurnTask:
    """Hands the turn's entries to the caller, and holds the turn back until they are taken."""

    _latest: ClassVar[dict[object, "TurnTask"]] = {}

    def __init__(self, session_key: object, abort_signal: asyncio.Event | None) -> None:
        self._key = (asyncio.get_running_loop(), session_key)
        self._abort_signal = abort_signal
        self._entries: asyncio.Queue[Entry | None] = asyncio.Queue()
        self._caller = asyncio.current_task()
        self._with_caller: Entry | None = None
        self._is_stopping = False
        self._is_aborted = False
        self.may_abort = asyncio.Event()
        """Set once the message is sure to be stored, so that an early Stop cannot lose it."""

    def show(self, entry: Entry) -> None:
        self._entries.put_nowait(entry)

    async def delivered(self) -> None:
        await self._entries.join()

    @property
    def left_at(self) -> Event | None:
        """The event at which the caller left its loop, if it did."""
        last = self._with_caller
        return last if isinstance(last, Event) and not self._is_aborted else None

    async def run(
        self, work: Callable[[], Coroutine[Any, Any, None]]
    ) -> AsyncGenerator[Entry, None]:
        await self._clear_abandoned()
        self._task = asyncio.ensure_future(work())
        self._task.add_done_callback(self._on_done)
        self._latest.setdefault(self._key, self)
        watcher = asyncio.ensure_future(self._watch_for_abort()) if self._abort_signal else None
        try:
            while entry := await self._entries.get():
                self._with_caller = entry
                yield entry
                self._with_caller = None
                self._entries.task_done()
        finally:
            if watcher:
                watcher.cancel()
            await self._stop()
        if not (self._task.cancelled() and self._is_stopping):
            self._task.result()

    def _on_done(self, _: object) -> None:
        self._entries.put_nowait(None)
        if self._latest.get(self._key) is self:
            del self._latest[self._key]

    async def _watch_for_abort(self) -> None:
        assert self._abort_signal is not None
        await self._abort_signal.wait()
        await self.may_abort.wait()
        self._is_aborted = True
        await self._stop()

    async def _stop(self) -> None:
        if self._task.done():
            return
        if not self._is_stopping:
            self._is_stopping = True
            self._task.cancel()
        await asyncio.wait([self._task])

    async def _clear_abandoned(self) -> None:
        """Ends a turn whose caller has left its loop: Python closes that generator only later."""
        earlier = self._latest.get(self._key)
        if earlier is None or earlier._with_caller is None:
            return
        if earlier._caller is self._caller or earlier._is_stopping or earlier._has_no_caller():
            await earlier._stop()

    def _has_no_caller(self) -> bool:
        return self._caller is not None and self._caller.done()
