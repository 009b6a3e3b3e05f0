"""An aiosqlite connection that any thread or event loop can use, one transaction at a time.

All transactions run on one event loop of their own. On the caller's loop, a tool that blocks that
loop could hold the database's write lock, and a loop that closes could leave a transaction open.
"""

import asyncio
import os
import threading
import weakref
from collections.abc import Awaitable, Callable, Coroutine
from functools import cache
from typing import Any, TypeVar

import aiosqlite

T = TypeVar("T")
Work = Callable[[aiosqlite.Connection], Awaitable[T]]

_starting = threading.Lock()


class Channel:
    """A channel connects at its first use, and runs `prepare` on each new connection."""

    def __init__(self, prepare: Work[None], database: str, **options: Any) -> None:
        self._prepare, self._database, self._options = prepare, database, options
        self._lock = asyncio.Lock()
        self._connection: aiosqlite.Connection | None = None

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    async def run(self, work: Work[T]) -> T:
        return await _on_storage_loop(self._run(work))

    async def close(self) -> None:
        await _on_storage_loop(self._close())

    def close_soon(self) -> None:
        """Closes the connection after the work that is under way, without waiting for that."""
        asyncio.run_coroutine_threadsafe(self._close(), _storage_loop())

    async def _run(self, work: Work[T]) -> T:
        async with self._lock:
            self._connection = self._connection or await self._connect()
            return await work(self._connection)

    async def _connect(self) -> aiosqlite.Connection:
        connection = await aiosqlite.connect(self._database, isolation_level=None, **self._options)
        try:
            await self._prepare(connection)
        except BaseException:
            await connection.close()
            raise
        # Programs written for ADK never close their services.
        self._finalizer = weakref.finalize(self, _close_abandoned, connection, _storage_loop())
        self._finalizer.atexit = False
        return connection

    async def _close(self) -> None:
        async with self._lock:
            if connection := self._connection:
                self._connection = None
                self._finalizer.detach()
                await connection.close()


def _close_abandoned(connection: aiosqlite.Connection, loop: asyncio.AbstractEventLoop) -> None:
    asyncio.run_coroutine_threadsafe(connection.close(), loop)


async def _on_storage_loop(work: Coroutine[Any, Any, T]) -> T:
    """Runs the work to its end. If the caller is cancelled, that takes effect afterwards."""
    outcome = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, _storage_loop()))
    try:
        return await asyncio.shield(outcome)
    except asyncio.CancelledError:
        await asyncio.wait([outcome])
        raise


def _storage_loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _start_loop(os.getpid())


@cache
def _start_loop(process_id: int) -> asyncio.AbstractEventLoop:
    """Each process has a loop of its own, since a forked one does not inherit the thread."""
    loop = asyncio.new_event_loop()
    # aiosqlite's threads are daemons if this one is, so they do not keep a script from exiting.
    threading.Thread(target=loop.run_forever, name="storage", daemon=True).start()
    return loop
