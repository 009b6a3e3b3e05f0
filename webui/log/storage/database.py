"""Runs a function as one transaction, on a file or in memory, from any thread or event loop."""

import asyncio
import os
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from aiosqlite import Connection

from webui.base.errors import StorageError

from .channel import Channel, Work
from .failures import error_code, explained
from .reserve import Reserve
from .rows import fetch_one
from .schema import checked_version, create, migrate

T = TypeVar("T")

LOCK_WAIT = 10.0
"""How many seconds to wait for another process's write, which for a large import takes seconds."""

_SMALL_CACHE = "PRAGMA cache_size = 100"
"""The cache is small, in pages, since the system caches the file too."""


class Database(ABC):
    """Work that is cancelled has either committed or rolled back by the time its caller knows."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rollbacks = 0
        """This counts failed writes. What a cache learnt during one of them may not be stored."""

    async def read(self, work: Work[T]) -> T:
        return await self._run(_reading(work))

    async def read_at_length(self, work: Work[T]) -> T:
        """Runs a read that grows with the length of a session, or with the number of sessions."""
        return await self.read(work)

    async def data_version(self) -> int:
        """A number that changes when another `Database`, or process, writes to the same file."""
        (version,) = await self._run(lambda db: fetch_one(db, "PRAGMA data_version"))
        return int(version)

    async def write(self, work: Work[T], *, committed: Callable[[T], None] | None = None) -> T:
        """`committed` is called with the result of a commit even if the caller is cancelled."""
        results: list[T] = []

        async def attempt(db: Connection) -> None:
            try:
                results.append(await _transact(db, "BEGIN IMMEDIATE", work))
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
        """Runs a deletion, which has to work on a full disk too."""
        await self.write(work)

    @abstractmethod
    async def close(self) -> None:
        """Closes the connections to a file. The next use opens them again."""

    @abstractmethod
    async def _run(self, work: Work[T]) -> T: ...


class MemoryDatabase(Database):
    """A database that lasts as long as this object, or until it is discarded."""

    def __init__(self) -> None:
        super().__init__("in memory")
        self._channel = Channel(_create_in_memory, ":memory:")
        self._is_discarded = False

    def discard(self) -> None:
        """Frees the data, without waiting for the garbage collector."""
        self._is_discarded = True
        self._channel.close_soon()

    async def close(self) -> None:
        """The connection stays open, since the data would go with it."""

    async def _run(self, work: Work[T]) -> T:
        if self._is_discarded:
            raise StorageError("This session was kept in memory, and its run is over.")
        with explained(self.name):
            return await self._channel.run(work)


class FileDatabase(Database):
    """A database file, which is opened and migrated at its first use.

    A read waits neither for a write nor for a long read: each of those has a channel of its own.
    """

    def __init__(self, path: str | os.PathLike[str], *, keep_reserve: bool = False) -> None:
        self.path = Path(path).expanduser().resolve()
        super().__init__(str(self.path))
        self._reserve = Reserve(self.path) if keep_reserve else None
        self._stat: os.stat_result | None = None
        self._writes: set[object] = set()
        self._main = Channel(self._prepare, str(self.path), timeout=LOCK_WAIT)
        # `as_uri` would name a Windows network drive as a host, which SQLite refuses.
        existing_file = f"file:{quote(str(self.path))}?mode=rw"
        self._beside_writes, self._at_length = (
            Channel(_only_reading, existing_file, uri=True, timeout=LOCK_WAIT) for _ in range(2)
        )

    async def read(self, work: Work[T]) -> T:
        is_beside = self._writes and self._main.is_open
        return await self._run_on(self._beside_writes if is_beside else self._main, _reading(work))

    async def read_at_length(self, work: Work[T]) -> T:
        if not self._main.is_open:
            await self.data_version()  # The main channel creates and migrates the file.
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
            if not self._main.is_open:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            return await channel.run(lambda db: self._checked(db, work))

    async def _checked(self, db: Connection, work: Work[T]) -> T:
        # SQLite would go on writing to a deleted file, and all of that would be lost.
        assert self._stat, "the main channel is prepared first"
        if not (self.path.exists() and os.path.samestat(self.path.stat(), self._stat)):
            raise StorageError(
                f"The database {self.path} was deleted or replaced while it was open.",
                remedy="Start Turnscope again.",
            )
        return await work(db)

    async def _prepare(self, db: Connection) -> None:
        self._stat = self.path.stat()
        try:
            await _bring_up_to_date(db, self.name)
        except sqlite3.OperationalError:
            # Even reading needs room, for the write-ahead log's index.
            if not (self._reserve and self._reserve.release()):
                raise
            await _bring_up_to_date(db, self.name)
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


async def _create_in_memory(db: Connection) -> None:
    await db.execute("PRAGMA foreign_keys = ON")
    await create(db)


async def _bring_up_to_date(db: Connection, name: str) -> None:
    await db.execute("PRAGMA foreign_keys = ON")
    await checked_version(db, name)
    await db.execute(_SMALL_CACHE)
    await _enable_wal(db)
    await migrate(db, name)


async def _only_reading(db: Connection) -> None:
    await db.execute("PRAGMA query_only = ON")
    await db.execute(_SMALL_CACHE)


async def _enable_wal(db: Connection) -> None:
    # SQLite does not wait for this lock as it does for others, so two first openings can collide.
    deadline = time.monotonic() + LOCK_WAIT
    while True:
        try:
            await fetch_one(db, "PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if error_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            await asyncio.sleep(0.01)
    await db.execute("PRAGMA synchronous = NORMAL")


async def _write_sparingly(db: Connection, work: Work[None]) -> None:
    """Writes without `secure_delete`, since overwriting deleted rows needs as much room again."""
    (secure,) = await fetch_one(db, "PRAGMA secure_delete")
    await fetch_one(db, "PRAGMA secure_delete = OFF")
    try:
        await _transact(db, "BEGIN IMMEDIATE", work)
    finally:
        await fetch_one(db, f"PRAGMA secure_delete = {secure}")
        with suppress(sqlite3.OperationalError):  # It only gives the log's room back.
            await fetch_one(db, "PRAGMA wal_checkpoint(TRUNCATE)")


def _reading(work: Work[T]) -> Work[T]:
    return lambda db: _transact(db, "BEGIN", work)


async def _transact(db: Connection, begin: str, work: Work[T]) -> T:
    await db.execute(begin)
    try:
        result = await work(db)
        await db.commit()
    except BaseException:
        await db.rollback()
        raise
    return result
