"""Runs a function as one transaction, on a file or in memory, from any thread or event loop."""

import asyncio
import os
import sqlite3
import threading
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any, TypeVar

import aiosqlite

from webui.base.concurrency import outcome_of
from webui.base.errors import StorageError

from .failures import error_code, explained
from .reserve import Reserve
from .schema import checked_version, migrate

T = TypeVar("T")
Work = Callable[[Connection], T]

LOCK_WAIT = 10.0
"""Seconds to wait for another process's write. Ours take milliseconds; a large import, seconds."""


_OPTIONS: dict[str, Any] = {"isolation_level": None, "check_same_thread": False}

_emptied: list[Connection] = []
"""There are never more of them than were in use at once."""


class Database(ABC):
    """Work that is cancelled has either committed or rolled back by the time its caller knows."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rollbacks = 0
        """Grows when a write fails: what was remembered during that write may not be stored."""
        self._guard = threading.Lock()

    async def read(self, work: Work[T]) -> T:
        return await self._run(lambda db: _transact(db, "BEGIN", work))

    async def write(self, work: Work[T], *, committed: Callable[[T], None] | None = None) -> T:
        """`committed` is called with the result of a commit even if the caller is cancelled."""
        results: list[T] = []

        def attempt(db: Connection) -> None:
            try:
                results.append(_transact(db, "BEGIN IMMEDIATE", work))
            except BaseException:
                self.rollbacks += 1
                raise

        try:
            await self._run(attempt)
        finally:
            if results and committed:
                committed(results[0])
        return results[0]

    async def write_from_reserve(self, work: Work[None]) -> None:
        """A write that gives room back, and so has to work on a full disk too."""
        await self.write(work)

    @abstractmethod
    async def close(self) -> None:
        """Gives back what can be taken again at the next use."""

    @abstractmethod
    async def _run(self, work: Work[T]) -> T: ...


class MemoryDatabase(Database):
    """With no disk to wait for, work runs in the caller's thread."""

    def __init__(self) -> None:
        super().__init__("in memory")
        try:
            self._db = _emptied.pop()
        except IndexError:
            self._db = sqlite3.connect(":memory:", **_OPTIONS)
            self._db.execute("PRAGMA foreign_keys = ON")
            migrate(self._db, self.name)
        self._closer = weakref.finalize(self, self._db.close)
        self._closer.atexit = False

    def discard(self) -> None:
        """Frees the data now. The next database takes over the tables and compiled statements,
        which cost as much as a whole turn."""
        with self._guard:
            if self._closer.detach():
                tables = self._db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
                for (table,) in tables.fetchall():
                    self._db.execute(f"DELETE FROM {table}")
                _emptied.append(self._db)

    async def close(self) -> None:
        """The data stays for as long as the object does."""

    async def _run(self, work: Work[T]) -> T:
        with self._guard, explained(self.name):
            if not self._closer.alive:
                raise StorageError("This session was kept in memory, and its run is over.")
            return work(self._db)


class FileDatabase(Database):
    """Opens, and migrates, at the first use."""

    def __init__(self, path: str | os.PathLike[str], *, keep_reserve: bool = False) -> None:
        self.path = Path(path).expanduser().resolve()
        super().__init__(str(self.path))
        self._opening: Future[_OpenFile] | None = None
        self._reserve = Reserve(self.path) if keep_reserve else None

    async def write_from_reserve(self, work: Work[None]) -> None:
        try:
            await self.write(work)
        except StorageError:
            if not (self._reserve and self._reserve.release()):
                raise
            try:
                await self._run(lambda db: _write_sparingly(db, work))
            finally:
                self._reserve.fill()

    async def close(self) -> None:
        with self._guard:
            opening, self._opening = self._opening, None
        if opening and not await asyncio.to_thread(opening.exception):
            await opening.result().close()

    async def _run(self, work: Work[T]) -> T:
        with explained(self.name):
            with self._guard:
                if not (self._opening and _is_usable(self._opening)):
                    self._opening = _open(self.path, self._reserve)
                opening = self._opening
            file = opening.result() if opening.done() else await outcome_of(opening)
            return await file.run(work)


class _Transactions(Connection):
    """The connection that aiosqlite drives. Its scripts are functions, and not SQL.

    So a whole transaction goes to aiosqlite's thread in one hop instead of five, and callers on
    different loops need no lock between them.
    """

    def executescript(self, script: Any, /) -> Any:
        return script(self)


class _OpenFile:
    def __init__(
        self, path: Path, connection: aiosqlite.Connection, reserve: Reserve | None
    ) -> None:
        self._reserve = reserve
        self._path = path
        self._connection = connection
        self._stat = path.stat()
        self._thread: threading.Thread | None = None

    @property
    def is_alive(self) -> bool:
        """aiosqlite's thread ends if a caller's loop is closed while its work is under way."""
        return self._thread is None or self._thread.is_alive()

    async def run(self, work: Work[T]) -> T:
        results: list[T] = []
        try:
            await self._send(lambda db: results.append(self._checked(db, work)))
        except asyncio.CancelledError:
            await self._send(lambda db: None)  # The thread takes its work in order.
            raise
        return results[0]

    async def close(self) -> None:
        if self.is_alive:
            await self._connection.close()

    async def _send(self, script: Any) -> None:
        await self._connection.executescript(script)

    def _checked(self, db: Connection, work: Work[T]) -> T:
        # SQLite would go on writing to a deleted file, and all of that would be lost.
        if not (self._path.exists() and os.path.samestat(self._path.stat(), self._stat)):
            raise StorageError(
                f"The database {self._path} was deleted or replaced while it was open.",
                remedy="Start Turnscope again.",
            )
        if self._thread is None:
            try:
                self._prepare(db)
            except sqlite3.OperationalError:
                # Even reading needs room, for the write-ahead log's index.
                if not (self._reserve and self._reserve.release()):
                    raise
                self._prepare(db)
            if self._reserve:
                self._reserve.fill()
            self._thread = threading.current_thread()
        return work(db)

    def _prepare(self, db: Connection) -> None:
        db.execute("PRAGMA foreign_keys = ON")
        checked_version(db, str(self._path))
        _enable_wal(db)
        migrate(db, str(self._path))


def _open(path: Path, reserve: Reserve | None) -> Future[_OpenFile]:
    opening: Future[_OpenFile] = Future()

    async def connect() -> None:
        try:
            connecting = aiosqlite.connect(
                path, factory=_Transactions, timeout=LOCK_WAIT, **_OPTIONS
            )
            opening.set_result(_OpenFile(path, await connecting, reserve))
        except Exception as error:
            opening.set_exception(error)

    path.parent.mkdir(parents=True, exist_ok=True)
    # A daemon's threads are daemons too, so a script that never closes its services still exits.
    threading.Thread(target=asyncio.run, args=[connect()], daemon=True).start()
    return opening


def _is_usable(opening: Future[_OpenFile]) -> bool:
    return not opening.done() or (not opening.exception() and opening.result().is_alive)


def sqlite_database(path: str | os.PathLike[str]) -> Database:
    """The database at a path or a `sqlite:///` URL."""
    scheme, is_url, rest = os.fspath(path).partition("://")
    if is_url and scheme.partition("+")[0] != "sqlite":
        raise ValueError(
            f"Turnscope stores in SQLite only, not in {scheme!r}. Use a URL such as "
            "sqlite:///sessions.db, or write a subclass of the base service."
        )
    location = rest.removeprefix("/").partition("?")[0] if is_url else scheme
    return MemoryDatabase() if location in ("", ":memory:") else FileDatabase(location)


def _enable_wal(db: Connection) -> None:
    # SQLite does not wait for this lock as it does for others, so two first openings can collide.
    deadline = time.monotonic() + LOCK_WAIT
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if error_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    db.execute("PRAGMA synchronous = NORMAL")


def _write_sparingly(db: Connection, work: Work[None]) -> None:
    """Overwriting what is deleted would need as much room again."""
    (secure,) = db.execute("PRAGMA secure_delete").fetchone()
    db.execute("PRAGMA secure_delete = OFF")
    try:
        _transact(db, "BEGIN IMMEDIATE", work)
    finally:
        db.execute(f"PRAGMA secure_delete = {secure}")
        with suppress(sqlite3.OperationalError):  # It only gives the log's room back.
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _transact(db: Connection, begin: str, work: Work[T]) -> T:
    with db:
        db.execute(begin)
        return work(db)
