"""A large attachment is stored apart from its entry, and nobody who reads the log can tell."""

import gc
import random
import sqlite3
from contextlib import closing

import pytest

from webui.base.errors import StorageError
from webui.log import Event
from webui.log.content import Blob, Content, Part
from webui.log.storage import SessionKey, SessionStore
from webui.log.storage.database import FileDatabase
from webui.sources.imports import export_session, import_session

KEY = SessionKey("app", "user", "s")
LARGE = random.Random(0).randbytes(300_000)


def message(*files):
    parts = [Part(inline_data=Blob(data=data, mime_type="application/pdf")) for data in files]
    return Event(author="user", content=Content(role="user", parts=[Part(text="See"), *parts]))


def files_of(entry):
    return [part.inline_data.data for part in entry.content.parts[1:]]


def execute(path, sql):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(sql).fetchall()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "sessions.db"


@pytest.fixture
async def store(path):
    store = SessionStore(FileDatabase(path))
    await store.create(KEY, {})
    yield store
    await store.close()


async def append(store, event):
    await store.append(KEY, event, after=None, committed=lambda: None)
    return event


async def test_every_way_of_reading_gives_it_back_from_the_disk(store):
    sent = (await append(store, message(LARGE, b"small", LARGE[1:]))).to_json()
    fork = await store.fork(KEY, through_seq=1)
    exported = await export_session(store, KEY)
    imported = await import_session(store, exported, app_name="app", user_id="ann")
    await store.close()
    gc.collect()
    assert [each.to_json() for each in (await store.load(KEY)).log] == [sent]
    await store.delete(KEY)
    for key in fork.key, imported.key:
        assert [each.to_json() for each in await store.read(key)] == [sent]


async def test_it_is_stored_once_and_held_once_and_goes_with_its_session(store, path):
    first, again = await append(store, message(LARGE)), await append(store, message(LARGE))
    assert files_of(first) == files_of(again) == [LARGE]
    assert all(files_of(each)[0] is LARGE for each in await store.read(KEY))
    assert execute(path, "SELECT length(body) FROM files") == [(len(LARGE),)]
    assert execute(path, "SELECT max(length(body)) < 1000 FROM entries") == [(True,)]
    await store.delete(KEY)
    assert execute(path, "SELECT * FROM files") == []


async def test_a_file_that_looks_like_a_reference_stays_what_it_is(store, path):
    await append(store, message(LARGE))
    [(reference,)] = execute(path, "SELECT reference FROM files")
    await append(store, message(reference))
    assert files_of(await store.entry(KEY, 2)) == [reference]


async def test_a_lost_file_is_reported(store, path):
    await append(store, message(LARGE))
    execute(path, "DELETE FROM files")
    with pytest.raises(StorageError, match="is damaged"):
        await store.read(KEY)
