"""Runs a function as one transaction, on a file or in memory, from any thread or event loop."""

import asyncio
import os
import sqlite3
import threading
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar

import aiosqlite

from webui.base.errors import StorageError

from .failures import error_code, explained
from .schema import checked_version, migrate

T = TypeVar("T")
Work = Callable[[Connection], T]

LOCK_WAIT = 10.0
"""Seconds to wait for another process's write. Ours take milliseconds; a large import, seconds."""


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

    @abstractmethod
    async def close(self) -> None:
        """Gives back what can be taken again at the next use."""

    @abstractmethod
    async def _run(self, work: Work[T]) -> T: ...


class MemoryDatabase(Database):
    """With no disk to wait for, work runs in the caller's thread."""

    def __init__(self) -> None:
        super().__init__("in memory")
        self._db = _connect(":memory:")
        weakref.finalize(self, self._db.close).atexit = False
        migrate(self._db, self.name)

    async def close(self) -> None:
        """The data stays for as long as the object does."""

    async def _run(self, work: Work[T]) -> T:
        with self._guard, explained(self.name):
            return work(self._db)


class FileDatabase(Database):
    """Opens, and migrates, at the first use."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        super().__init__(str(self.path))
        self._worker: _Worker | None = None

    async def close(self) -> None:
        with self._guard:
            worker, self._worker = self._worker, None
        if worker:
            await worker.close()

    async def _run(self, work: Work[T]) -> T:
        with explained(self.name):
            with self._guard:
                if not (self._worker and self._worker.alive):
                    self.path.parent.mkdir(parents=True, exist_ok=True)
                    self._worker = _Worker(self.name)
                worker = self._worker
            return await worker.run(work)


class _Worker(aiosqlite.Connection):
    """Takes a whole transaction to aiosqlite's thread at once, not a statement at a time.

    That is one hop instead of five, and callers on different loops need no lock between them.
    """

    def __init__(self, path: str) -> None:
        super().__init__(lambda: _connect(path), iter_chunk_size=64)
        self._path = path
        self._prepared = False
        self._connection = self._connector()
        self._file = Path(path).stat()
        self._thread.daemon = True  # A script that never closes its services must still exit.
        self._thread.start()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    async def run(self, work: Work[T]) -> T:
        try:
            result: T = await self._execute(self._prepare_and, work)  # type: ignore[no-untyped-call]
        except asyncio.CancelledError:
            await self._execute(lambda: None)  # type: ignore[no-untyped-call]
            raise
        return result

    def _prepare_and(self, work: Work[T]) -> T:
        # SQLite would go on writing to a deleted file, and all of that would be lost.
        if not (
            Path(self._path).exists() and os.path.samestat(Path(self._path).stat(), self._file)
        ):
            raise StorageError(
                f"The database {self._path} was deleted or replaced while it was open.",
                remedy="Start Turnscope again.",
            )
        if not self._prepared:
            checked_version(self._conn, self._path)
            _enable_wal(self._conn)
            migrate(self._conn, self._path)
            self._prepared = True
        return work(self._conn)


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


def _connect(path: str) -> Connection:
    db = sqlite3.connect(path, timeout=LOCK_WAIT, isolation_level=None, check_same_thread=False)
    db.execute("PRAGMA foreign_keys = ON")
    return db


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


def _transact(db: Connection, begin: str, work: Work[T]) -> T:
    with db:
        db.execute(begin)
        return work(db)
