"""Running user code so that it can neither block the event loop nor end the process."""

import asyncio
import contextvars
import inspect
import threading
import time
import types
from collections.abc import (
    AsyncGenerator,
    Awaitable,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Iterator,
)
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import aclosing, contextmanager
from typing import Any, TypeVar

from .errors import AgentError

T = TypeVar("T")


@contextmanager
def exit_as_error() -> Iterator[None]:
    """Turns `sys.exit` into an ordinary error, since asyncio would stop its loop for it."""
    try:
        yield
    except SystemExit as error:
        raise AgentError(
            f"The app's code called sys.exit({error.code!r}).",
            remedy="It should return, or raise an exception.",
        ) from error


async def settle(result: Any) -> Any:
    """Returns a function's result, which is awaited first if the function was async."""
    return await result if inspect.isawaitable(result) else result


async def uninterrupted(work: Awaitable[T]) -> T:
    """Awaits the work to its end. A cancellation takes effect only then."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await task
        raise


async def outcome_of(future: Future[T]) -> T:
    """Awaits work that others may wait for too: cancelling the wait does not cancel the work."""
    return await asyncio.shield(asyncio.wrap_future(future))


async def run_in_thread(function: Callable[[], T]) -> T:
    """Calls the function in a daemon thread, which cannot fill a pool or block exit by hanging."""
    outcome: Future[T] = Future()
    finished: Future[None] = Future()
    finished.set_running_or_notify_cancel()

    def work() -> None:
        try:
            with exit_as_error():
                outcome.set_result(function())
        except BaseException as error:
            # A coroutine cannot raise StopIteration, and KeyboardInterrupt stops its loop.
            if isinstance(error, Exception) and not isinstance(error, StopIteration):
                outcome.set_exception(error)
            else:
                stand_in = RuntimeError(f"the function raised {error!r}")
                outcome.set_exception(stand_in.with_traceback(error.__traceback__))
        finished.set_result(None)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    # Not the outcome itself: asyncio would swap a TimeoutError for a copy with no traceback.
    await asyncio.wrap_future(finished)
    if (failure := outcome.exception()) is not None:
        raise failure
    return outcome.result()


class Stopwatch:
    """Times a coroutine's last stretch without an `await`, in which no time limit can stop it."""

    def __init__(self) -> None:
        self._started = self._resumed = self._ended = time.perf_counter()

    @types.coroutine
    def time(self, coroutine: Coroutine[Any, Any, T]) -> Generator[Any, None, T]:
        self._started = self._resumed = time.perf_counter()
        error: BaseException | None = None
        while True:
            try:
                awaited = coroutine.throw(error) if error else coroutine.send(None)
            except StopIteration as end:
                self._ended = time.perf_counter()
                result: T = end.value
                return result
            try:
                error = yield awaited
            except BaseException as thrown:
                error = thrown
            self._resumed = time.perf_counter()

    def ran_across(self, seconds: float) -> bool:
        """Tells whether the coroutine itself, and not another, blocked the loop past the limit."""
        return self._resumed <= self._started + seconds < self._ended


async def gather(coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Runs the coroutines side by side. The first error cancels the rest, and is raised as it
    is."""

    async def contained(coroutine: Coroutine[Any, Any, T]) -> T:
        with exit_as_error():
            return await coroutine

    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(contained(each)) for each in coroutines]
    except ExceptionGroup as errors:
        first = errors.exceptions[0]
    else:
        return [task.result() for task in tasks]
    raise first


async def merge(streams: Iterable[AsyncGenerator[T, None]]) -> AsyncGenerator[T, None]:
    """Interleaves the streams. As with a single one, each waits until its item is dealt with."""
    offers: asyncio.Queue[tuple[T, asyncio.Event] | None] = asyncio.Queue()

    async def offer_all(stream: AsyncGenerator[T, None]) -> None:
        async with aclosing(stream):
            async for item in stream:
                taken = asyncio.Event()
                offers.put_nowait((item, taken))
                await taken.wait()

    running = asyncio.ensure_future(gather(offer_all(stream) for stream in streams))
    running.add_done_callback(lambda _: offers.put_nowait(None))
    try:
        while offer := await offers.get():
            item, taken = offer
            yield item
            taken.set()
        await running
    finally:
        running.cancel()
        await asyncio.wait([running])


def iterate_in_thread(stream: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    """Drives the stream on a loop of its own, so that it also works where a loop is running."""

    async def step() -> list[T]:
        async for item in stream:
            return [item]
        return []

    async def close() -> None:
        await stream.aclose()

    loop, context = asyncio.Runner(), contextvars.copy_context()
    with ThreadPoolExecutor(max_workers=1) as thread:
        try:
            while items := thread.submit(loop.run, step(), context=context).result():
                yield from items
        finally:
            thread.submit(loop.run, close(), context=context).result()
            thread.submit(loop.close).result()
