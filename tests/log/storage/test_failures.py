"""A database in trouble says so clearly, loses nothing, and works again afterwards."""

import os
import sqlite3
from contextlib import closing

import pytest

from tests.support.stored import AT, KEY, add_turn, reply
from webui.log.storage import database, schema
from webui.runtime.errors import StorageError
from webui.runtime.sessions import SqliteSessionService


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.db"


@pytest.fixture
async def service(path):
    service = SqliteSessionService(path)
    await service.create_session(**AT)
    await add_turn(service, "one", "1")
    await service.close()
    yield service
    await service.close()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT", 0.05)


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


async def test_a_full_disk(service):
    async def limit_pages(count):
        await service.store._database.read(
            lambda db: db.execute_fetchall(f"PRAGMA max_page_count={count}")
        )

    session = await service.get_session(**AT)
    request = {"messages": [{"content": "small"}, {"content": "large " * 100_000}]}
    event = reply("hi", request, state={"k": 1})
    await limit_pages(1)  # SQLite then reports what it does for a full disk.
    with pytest.raises(StorageError, match=r"disk is full.*Free some space"):
        await service.append_event(session, event)
    assert event.seq == 0
    assert await service.get_session(**AT) == session

    await limit_pages(100_000)
    await service.append_event(session, event)
    assert await service.get_request(**AT, seq=5) == request


async def test_a_locked_database_can_still_be_read(impatient, service, path):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert len((await service.get_session(**AT)).log) == 4
        with pytest.raises(StorageError, match="locked by another program"):
            await add_turn(service, "two", "2")
    await add_turn(service, "two", "2")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_text("not a database " * 100, encoding="utf-8"),
        lambda path: path.write_bytes(path.read_bytes()[:10_000]),
        lambda path: path.write_bytes(path.read_bytes()[:4096] + b"\xff" * 100_000),
        lambda path: execute(path, "DROP TABLE entries"),
        lambda path: execute(path, "UPDATE entries SET body = '{' WHERE seq = 2"),
        lambda path: execute(path, "DELETE FROM entries WHERE seq = 2"),
        lambda path: execute(path, "DELETE FROM pieces"),
    ],
)
async def test_a_damaged_database(service, path, damage):
    damage(path)
    with pytest.raises(StorageError, match=r"a\.db is damaged.*backup"):
        await service.get_session(**AT)
        await service.get_request(**AT, seq=3)


async def test_a_newer_database_is_left_as_it_is(service, path):
    execute(path, "PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(StorageError, match=r"newer release.*version 99.*Upgrade"):
        await service.get_session(**AT)
    await service.close()
    assert path.read_bytes() == before


async def test_another_programs_database_is_left_as_it_is(path):
    execute(path, "CREATE TABLE sessions (id)")
    before = path.read_bytes()
    service = SqliteSessionService(path)
    with pytest.raises(StorageError, match="belongs to another program"):
        await service.create_session(**AT)
    await service.close()
    assert path.read_bytes() == before


async def test_a_place_that_cannot_hold_a_file(path):
    path.touch()
    with pytest.raises(StorageError, match="cannot be read or written"):
        await SqliteSessionService(path / "inner.db").create_session(**AT)


@pytest.mark.skipif(os.name == "nt", reason="Windows does not delete an open file.")
async def test_a_database_deleted_while_open(service, path):
    await add_turn(service, "two", "2")
    for file in path.parent.glob("a.db*"):
        if file.is_file():
            file.unlink()
    with pytest.raises(StorageError, match="deleted or replaced"):
        await add_turn(service, "lost", "")

    await service.close()
    await service.create_session(**AT)
    await add_turn(service, "anew", "1")
    assert [event.text for event in (await service.get_session(**AT)).events] == ["anew", "1"]


async def test_a_migration_is_whole_or_nothing(service, path, monkeypatch):
    released = schema.MIGRATIONS
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, ["CREATE TABLE tags (a)", "NOT SQL"]])
    with pytest.raises(StorageError):
        await service.store.info(KEY)
    assert execute(path, "PRAGMA user_version") == [(len(released),)]

    monkeypatch.setattr(schema, "MIGRATIONS", [*released, ["CREATE TABLE tags (a)"]])
    assert (await service.store.info(KEY)).title == "one"
    assert execute(path, "PRAGMA user_version") == [(len(released) + 1,)]
