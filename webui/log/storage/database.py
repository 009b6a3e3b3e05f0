"""Runs a function as one transaction, on a file or in memory, from any thread or event loop."""

import os
import sqlite3
import threading
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any, TypeVar

from webui.base.errors import StorageError

from .channel import Channel, Work
from .failures import error_code, explained
from .reserve import Reserve
from .schema import checked_version, migrate

T = TypeVar("T")

LOCK_WAIT = 10.0
"""Seconds to wait for another process's write. Ours take milliseconds; a large import, seconds."""

_SMALL_CACHE = "PRAGMA cache_size = 100"
"""Pages. The system caches the file too, and a project has up to three connections."""

_OPTIONS: dict[str, Any] = {"isolation_level": None, "check_same_thread": False}

_emptied: list[Connection] = []
"""There are never more of them than were in use at once."""


class Database(ABC):
    """Work that is cancelled has either committed or rolled back by the time its caller knows."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rollbacks = 0
        """Grows when a write fails: what was remembered during that write may not be stored."""

    async def read(self, work: Work[T]) -> T:
        return await self._run(_reading(work))

    async def read_at_length(self, work: Work[T]) -> T:
        """For work that grows with a session, or with their number."""
        return await self.read(work)

    async def data_version(self) -> int:
        """A number that changes when another `Database`, or process, writes to the same file."""
        return int(await self._run(lambda db: db.execute("PRAGMA data_version").fetchone()[0]))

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
        self._guard = threading.Lock()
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
    """Opens, and migrates, at the first use.

    A read waits neither for a write nor for a long read: each of those has a channel of its own.
    """

    def __init__(self, path: str | os.PathLike[str], *, keep_reserve: bool = False) -> None:
        self.path = Path(path).expanduser().resolve()
        super().__init__(str(self.path))
        self._reserve = Reserve(self.path) if keep_reserve else None
        self._stat: os.stat_result | None = None
        self._writes: set[object] = set()
        options = {"timeout": LOCK_WAIT, **_OPTIONS}
        self._main = Channel(self._prepare, str(self.path), **options)
        self._beside_writes, self._at_length = (
            Channel(_only_reading, f"{self.path.as_uri()}?mode=rw", uri=True, **options)
            for _ in range(2)
        )

    async def read(self, work: Work[T]) -> T:
        is_beside = self._writes and self._main.is_prepared
        return await self._run_on(self._beside_writes if is_beside else self._main, _reading(work))

    async def read_at_length(self, work: Work[T]) -> T:
        if not self._main.is_prepared:
            await self._run(lambda db: None)
        return await self._run_on(self._at_length, _reading(work))

    async def write(self, work: Work[T], *, committed: Callable[[T], None] | None = None) -> T:
        self._writes.add(this_write := object())
        try:
            return await super().write(work, committed=committed)
        finally:
            self._writes.remove(this_write)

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
        for channel in (self._at_length, self._beside_writes, self._main):
            await channel.close()

    async def _run(self, work: Work[T]) -> T:
        return await self._run_on(self._main, work)

    async def _run_on(self, channel: Channel, work: Work[T]) -> T:
        with explained(self.name):
            if not self._main.is_prepared:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            return await channel.run(lambda db: self._checked(db, work))

    def _checked(self, db: Connection, work: Work[T]) -> T:
        # SQLite would go on writing to a deleted file, and all of that would be lost.
        assert self._stat, "the main channel is prepared first"
        if not (self.path.exists() and os.path.samestat(self.path.stat(), self._stat)):
            raise StorageError(
                f"The database {self.path} was deleted or replaced while it was open.",
                remedy="Start Turnscope again.",
            )
        return work(db)

    def _prepare(self, db: Connection) -> None:
        self._stat = self.path.stat()
        try:
            _bring_up_to_date(db, self.name)
        except sqlite3.OperationalError:
            # Even reading needs room, for the write-ahead log's index.
            if not (self._reserve and self._reserve.release()):
                raise
            _bring_up_to_date(db, self.name)
        if self._reserve:
            self._reserve.fill()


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


def _bring_up_to_date(db: Connection, name: str) -> None:
    db.execute("PRAGMA foreign_keys = ON")
    checked_version(db, name)
    db.execute(_SMALL_CACHE)
    _enable_wal(db)
    migrate(db, name)


def _only_reading(db: Connection) -> None:
    db.execute("PRAGMA query_only = ON")
    db.execute(_SMALL_CACHE)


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


def _reading(work: Work[T]) -> Work[T]:
    return lambda db: _transact(db, "BEGIN", work)


def _transact(db: Connection, begin: str, work: Work[T]) -> T:
    with db:
        db.execute(begin)
        return work(db)
