"""One aiosqlite connection, made usable from any thread or event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from sqlite3 import Connection
from typing import Any, TypeVar

import aiosqlite

from webui.base.concurrency import outcome_of

T = TypeVar("T")
Work = Callable[[Connection], T]


class Channel:
    """It connects at its first use, and `prepare` goes before the first work on a connection."""

    def __init__(self, prepare: Work[None], database: str, **options: Any) -> None:
        self._prepare, self._database, self._options = prepare, database, options
        self._guard = threading.Lock()
        self._opening: Future[_Opened] | None = None

    @property
    def is_prepared(self) -> bool:
        opening = self._opening
        return bool(opening and opening.done() and _is_usable(opening) and opening.result().thread)

    async def run(self, work: Work[T]) -> T:
        with self._guard:
            if not (self._opening and _is_usable(self._opening)):
                self._opening = self._open()
            opening = self._opening
        opened = opening.result() if opening.done() else await outcome_of(opening)
        return await opened.run(work)

    async def close(self) -> None:
        with self._guard:
            opening, self._opening = self._opening, None
        if opening and not await asyncio.to_thread(opening.exception):
            await opening.result().close()

    def _open(self) -> Future["_Opened"]:
        opening: Future[_Opened] = Future()

        async def connect() -> None:
            try:
                made = aiosqlite.connect(self._database, factory=_Transactions, **self._options)
                opening.set_result(_Opened(await made, self._prepare))
            except Exception as error:
                opening.set_exception(error)
                await asyncio.sleep(0.5)  # aiosqlite's thread is about to tell this loop it ended.

        # A daemon's threads are daemons too, so a script that never closes its services can exit.
        threading.Thread(target=asyncio.run, args=[connect()], daemon=True).start()
        return opening


class _Transactions(Connection):
    """The connection that aiosqlite drives. Its scripts are functions, and not SQL.

    So a whole transaction goes to aiosqlite's thread in one hop instead of five, and callers on
    different loops need no lock between them.
    """

    def executescript(self, script: Any, /) -> Any:
        return script(self)


class _Opened:
    def __init__(self, connection: aiosqlite.Connection, prepare: Work[None]) -> None:
        self._connection, self._prepare = connection, prepare
        self.thread: threading.Thread | None = None
        """Known once the connection is prepared."""

    @property
    def is_alive(self) -> bool:
        """aiosqlite's thread ends if a caller's loop is closed while its work is under way."""
        return self.thread is None or self.thread.is_alive()

    async def run(self, work: Work[T]) -> T:
        results: list[T] = []
        try:
            await self._send(lambda db: results.append(work(self._prepared(db))))
        except asyncio.CancelledError:
            await self._send(lambda db: None)  # The thread takes its work in order.
            raise
        return results[0]

    async def close(self) -> None:
        if self.is_alive:
            await self._connection.close()

    async def _send(self, script: Any) -> None:
        await self._connection.executescript(script)

    def _prepared(self, db: Connection) -> Connection:
        if self.thread is None:
            self._prepare(db)
            self.thread = threading.current_thread()
        return db


def _is_usable(opening: Future[_Opened]) -> bool:
    return not opening.done() or (not opening.exception() and opening.result().is_alive)
