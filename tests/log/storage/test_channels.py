"""Long work on a database keeps no reader waiting."""

import asyncio
import gc
import sqlite3
import threading
from contextlib import closing

import pytest

from tests.support.hosts import until
from tests.support.server import PATIENCE, wait_until
from webui.base.errors import StorageError
from webui.log.storage import SessionKey, catalog
from webui.log.storage.database import FileDatabase, MemoryDatabase


def add(name):
    return lambda db: catalog.insert(db, SessionKey("app", "user", name))


async def names(db):
    return sorted(info.id for info in await catalog.newest_first(db, "app", None))


@pytest.fixture
async def database(tmp_path):
    database = FileDatabase(tmp_path / "a folder? #1 资料" / "sessions.db")
    await database.write(add("old"))
    yield database
    await database.close()


async def held(start, work):
    """Starts the work, and keeps its transaction open until the returned function is awaited."""
    begun, may_end = threading.Event(), threading.Event()

    async def slowly(db):
        result = await work(db)
        begun.set()
        assert await asyncio.to_thread(may_end.wait, PATIENCE)
        return result

    task = asyncio.create_task(start(slowly))
    assert await asyncio.to_thread(begun.wait, PATIENCE)

    async def end():
        may_end.set()
        return await task

    return end


async def test_a_read_passes_a_write_and_sees_only_what_is_committed(database):
    end = await held(database.write, add("new"))
    assert await database.read(names) == await database.read_at_length(names) == ["old"]
    await end()
    assert await database.read(names) == await database.read_at_length(names) == ["new", "old"]


async def test_reads_and_writes_pass_a_long_read(database):
    end = await held(database.read_at_length, names)
    await database.write(add("new"))
    assert await database.read(names) == ["new", "old"]
    assert await end() == ["old"]


async def test_its_own_writes_are_not_taken_for_another_process(database):
    before = await database.data_version()
    await database.write(add("new"))
    await database.read_at_length(names)
    assert await database.data_version() == before


async def test_a_reader_makes_no_new_file_in_place_of_a_deleted_one(database):
    database.path.unlink()
    with pytest.raises(StorageError):
        await database.read_at_length(names)
    assert not database.path.exists()


async def test_a_transaction_ends_though_its_caller_blocks_its_own_loop(database):
    writing = asyncio.create_task(database.write(add("new")))
    await asyncio.sleep(0)
    with closing(sqlite3.connect(database.path)) as other:
        wait_until(lambda: other.execute("SELECT 1 FROM sessions WHERE id = 'new'").fetchall())
    await writing


async def test_a_database_that_nobody_closes_leaves_no_thread(database):
    before, abandoned = set(threading.enumerate()), MemoryDatabase()
    assert await abandoned.read(names) == []
    started = set(threading.enumerate()) - before
    assert started
    del abandoned

    def have_ended():
        gc.collect()
        return not any(thread.is_alive() for thread in started)

    await until(have_ended)
