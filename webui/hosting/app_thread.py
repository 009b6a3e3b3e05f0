"""The thread and event loop on which one app's code runs, so that it cannot freeze the page."""

import asyncio
import contextvars
import logging
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from .errors import AppExitedError

T = TypeVar("T")

logger = logging.getLogger(__name__)

_PATIENCE_SECONDS = 2


class AppThread:
    """The thread starts with its first work."""

    def __init__(self, name: str, on_blockage: Callable[[], None]) -> None:
        self._name = name
        self._on_blockage = on_blockage
        self._thread_id: int | None = None
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._unfinished: set[Future[Any]] = set()  # A loop holds its tasks only weakly.
        self.blockage: traceback.StackSummary | None = None
        """Where the loop is, while it leaves an urgent call waiting."""

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Starts `work` in a clean context: the caller's may hold a whole page."""
        future = contextvars.Context().run(
            lambda: asyncio.run_coroutine_threadsafe(_without_exit(work), self._running_loop())
        )
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Cancelling the wait cancels the work."""
        return await asyncio.wrap_future(self.submit(work))

    async def run_tidily(self, work: Coroutine[Any, Any, T]) -> T:
        """As `run`, but a cancelled wait gives the work a moment to stop what it has started."""
        ended: Future[None] = Future()

        async def tell_of_end() -> T:
            try:
                return await work
            finally:
                ended.set_result(None)

        try:
            return await self.run(tell_of_end())
        except asyncio.CancelledError:
            await asyncio.wait([asyncio.wrap_future(ended)], timeout=_PATIENCE_SECONDS)
            raise

    def call_urgently(self, callback: Callable[[], object]) -> None:
        """Nothing can interrupt code that blocks the loop, but the user can be told where it is."""
        taken = threading.Event()

        def take() -> None:
            taken.set()
            callback()

        call_on(self._running_loop(), take)
        threading.Thread(target=self._report_blockage, args=[taken], daemon=True).start()

    def describe_blockage(self, own_code: Path) -> str | None:
        if not (stack := self.blockage):
            return None
        own = own_frame(stack, own_code)
        frame = own or stack[-1]
        place = f"{frame.name} returns ({frame.filename}, line {frame.lineno})"
        remedy = " It blocks the app's event loop: await such work with asyncio.to_thread."
        return f"The turn cannot stop until {place}.{remedy if own else ''}"

    def close(self) -> None:
        with self._lock:
            loop, self._loop = self._loop, None
        if loop:
            call_on(loop, loop.stop)

    def _report_blockage(self, taken: threading.Event) -> None:
        if taken.wait(_PATIENCE_SECONDS) or self.blockage:
            return
        if stack := stack_of(self._thread_id or 0):
            self.blockage = stack
            self._on_blockage()
            taken.wait()
            self.blockage = None
            self._on_blockage()

    def _running_loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                # A daemon, so that code which hangs cannot keep the process from ending.
                name = f"app {self._name}"
                thread = threading.Thread(target=_serve, args=[self._loop], name=name, daemon=True)
                thread.start()
                self._thread_id = thread.ident
            return self._loop


def stack_of(thread_id: int) -> traceback.StackSummary:
    frame = sys._current_frames().get(thread_id)
    return traceback.extract_stack(frame) if frame else traceback.StackSummary()


def own_frame(stack: traceback.StackSummary, own_code: Path) -> traceback.FrameSummary | None:
    """The innermost frame of the user's own code."""
    for frame in reversed(stack):
        if Path(frame.filename).is_relative_to(own_code) and "site-packages" not in frame.filename:
            return frame
    return None


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop):
        while True:
            try:
                return loop.run_forever()
            except (SystemExit, KeyboardInterrupt) as error:
                # asyncio lets these two out of any task, and they would end the loop.
                logger.warning("An app's code raised %r. The server goes on.", error)


async def _without_exit(work: Coroutine[Any, Any, T]) -> T:
    try:
        return await work
    except (SystemExit, KeyboardInterrupt) as error:
        raise AppExitedError(error) from error


def call_on(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    """Runs `callback` on `loop`, from any thread. A loop that has closed has nobody to tell."""
    with suppress(RuntimeError):
        loop.call_soon_threadsafe(callback)


async def within(seconds: float, work: Awaitable[object], app_name: str) -> None:
    """Waits for an app's work at the end of the process, but not for ever."""
    try:
        await asyncio.wait_for(work, seconds)
    except TimeoutError:
        logger.warning("The app %r is still busy after %g s. Not waiting.", app_name, seconds)
