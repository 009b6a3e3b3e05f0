"""The tables, and how a database of an earlier release is brought up to date."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

from aiosqlite import Connection
from pydantic import ValidationError

from webui.base.decoding import decode
from webui.base.errors import SettingsError, StorageError
from webui.base.words import fold

from .. import Entry, Event, version_1
from . import files
from .channel import Work
from .failures import MissingRecordError
from .log import Unparsed
from .rows import fetch_all, fetch_one
from .search_text import readable_text

APPLICATION_ID = int.from_bytes(b"Turn")

_VERSION_1 = """
CREATE TABLE sessions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, so caches can key on it
    app_name TEXT NOT NULL,
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    title TEXT,
    created REAL NOT NULL,
    updated REAL NOT NULL,
    last_seq INTEGER NOT NULL DEFAULT 0,
    turns INTEGER NOT NULL DEFAULT 0,
    open_turn_seq INTEGER,
    isolated INTEGER NOT NULL,
    parent_id TEXT,
    fork_seq INTEGER,
    label TEXT,
    fork_settings TEXT,
    UNIQUE (app_name, user_id, id)
);
CREATE TABLE entries (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    kind TEXT NOT NULL,
    search_text TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (session, seq)
);
CREATE TABLE pieces (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id INTEGER NOT NULL,
    digest BLOB NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (session, id)
);
CREATE INDEX pieces_by_digest ON pieces (session, digest);
CREATE TABLE links (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id INTEGER NOT NULL,
    previous INTEGER NOT NULL,
    piece INTEGER NOT NULL,
    PRIMARY KEY (session, id)
) WITHOUT ROWID;
CREATE INDEX links_by_content ON links (session, previous, piece);
CREATE TABLE requests (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    frame INTEGER NOT NULL,
    tools INTEGER NOT NULL,
    instructions INTEGER NOT NULL,
    history INTEGER NOT NULL,
    PRIMARY KEY (session, seq)
) WITHOUT ROWID;
CREATE TABLE state (
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    UNIQUE (owner, name)
);
CREATE TABLE artifacts (
    owner TEXT NOT NULL,
    filename TEXT NOT NULL,
    version INTEGER NOT NULL,
    created REAL NOT NULL,
    mime_type TEXT,
    metadata TEXT NOT NULL,
    part TEXT NOT NULL,
    UNIQUE (owner, filename, version)
);
CREATE TABLE memories (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    session_id TEXT,
    keywords TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (owner, id)
)
"""

_VERSION_2 = """
CREATE TABLE drafts (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    body TEXT NOT NULL
);
ALTER TABLE sessions ADD COLUMN renamed INTEGER NOT NULL DEFAULT 0;
CREATE TABLE digests (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    through INTEGER NOT NULL,
    copied INTEGER NOT NULL,
    original INTEGER,
    model TEXT,
    problems INTEGER NOT NULL,
    body TEXT NOT NULL,
    rules TEXT NOT NULL
);
CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    app_name TEXT NOT NULL,
    user_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE TABLE task_parts (
    job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (job, position, name)
);
CREATE TABLE tasks (
    job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (job, position)
)
"""

_VERSION_3 = """
CREATE TABLE files (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    reference BLOB NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (session, reference)
)
"""


async def _upgrade_version_1_entries(db: Connection) -> None:
    """Version 3 databases hold such entries too, since release 0.2.0 upgraded them on reading."""
    candidates = await fetch_all(
        db,
        "SELECT rowid, body FROM entries "
        "WHERE (body LIKE '%injected%' OR body LIKE '%remedy%') AND json_valid(body)",
    )
    for rowid, body in candidates:
        version_1.upgrade(entry := json.loads(body))
        if entry != json.loads(body):
            upgraded = json.dumps(entry, ensure_ascii=False, separators=(",", ":"))
            await db.execute("UPDATE entries SET body = ? WHERE rowid = ?", (upgraded, rowid))


async def _upgrade_escapes_and_attachments(db: Connection) -> None:
    """Earlier releases searched neither attachments nor the text behind JSON's escapes."""
    candidates = await fetch_all(
        db,
        "SELECT rowid FROM entries WHERE kind = 'event' AND (instr(search_text, '\\u') "
        "OR instr(body, '\"inlineData\"') OR instr(body, '\"fileData\"'))",
    )
    for (rowid,) in candidates:
        session, *row = await fetch_one(
            db, "SELECT session, kind, body FROM entries WHERE rowid = ?", (rowid,)
        )
        stored = [(row[0], row[1])]
        # A damaged entry is reported when its session is opened, and must not close the others.
        with suppress(ValidationError, MissingRecordError):
            (entry,) = Unparsed(stored, await files.read(db, session, stored)).parse()
            for place, mime_type in _name_gbk(entry):
                await db.execute(
                    "UPDATE entries SET body = json_set(body, ?, ?) WHERE rowid = ?",
                    (f"$.content.parts[{place}].inlineData.mimeType", mime_type, rowid),
                )
            text = fold(readable_text(entry))
            await db.execute("UPDATE entries SET search_text = ? WHERE rowid = ?", (text, rowid))


def _name_gbk(entry: Entry) -> Iterator[tuple[int, str]]:
    """Keeps the reading of an attachment that was sent as GBK, and would now be in doubt.

    Yields the place of each such part, and the MIME type that now names its encoding.
    """
    parts = entry.content.parts if isinstance(entry, Event) and entry.content else []
    for place, blob in enumerate(part.inline_data for part in parts):
        if blob and blob.mime_type.startswith("text/") and blob.as_text() is None:
            with suppress(SettingsError):  # The bytes are no text, and never were sent.
                decoded = decode("", blob.data)
                if "gb18030" in (decoded.encoding, decoded.rival):
                    blob.mime_type += "; charset=gb18030"
                    yield place, blob.mime_type


Step = str | Work[None]
"""A step of a migration is one SQL statement, or a function."""

_VERSION_4: list[Step] = [
    # Release 0.2.0 made these indexes, which searched the entries' JSON.
    "DROP INDEX IF EXISTS entries_starts",
    "DROP INDEX IF EXISTS entries_trouble",
    "DROP INDEX IF EXISTS entries_standing",
    "DROP INDEX IF EXISTS entries_rewinds",
    _upgrade_version_1_entries,
    _upgrade_escapes_and_attachments,
    # Release 0.2.0 let a run of an ADK eval case pass with checks that it had not applied.
    """UPDATE tasks SET body = json_set(body, '$.ending', 'unchecked')
    WHERE json_valid(body) AND json_extract(body, '$.ending') = 'passed' AND (
        SELECT json_array_length(
            jobs.body, '$.cases[' || json_extract(tasks.body, '$.case') || '].not_applied'
        ) FROM jobs WHERE jobs.id = tasks.job
    )""",
    """CREATE TABLE exchanges (
        session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
        id TEXT NOT NULL,
        seq INTEGER,
        frame INTEGER NOT NULL,
        tools INTEGER NOT NULL,
        instructions INTEGER NOT NULL,
        history INTEGER NOT NULL,
        body BLOB NOT NULL,
        UNIQUE (session, id)
    )""",
    "CREATE INDEX exchanges_by_entry ON exchanges (session, seq)",
    """CREATE TABLE traces (
        id TEXT PRIMARY KEY,
        user_id TEXT NOT NULL,
        arrived REAL NOT NULL,
        due REAL,
        session_id TEXT NOT NULL DEFAULT '',
        session INTEGER REFERENCES sessions ON DELETE CASCADE,
        through INTEGER NOT NULL DEFAULT 0,
        began REAL NOT NULL DEFAULT 0,
        ending TEXT,
        follows TEXT,
        conversation TEXT
    )""",
    "CREATE INDEX traces_by_due ON traces (due) WHERE due IS NOT NULL",
    "CREATE INDEX traces_by_session ON traces (session, began)",
    "CREATE INDEX traces_by_session_id ON traces (session_id, session)",
    "CREATE INDEX traces_by_ending ON traces (ending)",
    "CREATE INDEX traces_by_follows ON traces (follows) WHERE follows IS NOT NULL",
    """CREATE TABLE spans (
        trace TEXT NOT NULL REFERENCES traces ON DELETE CASCADE,
        id TEXT NOT NULL,
        body BLOB NOT NULL,
        UNIQUE (trace, id)
    )""",
]

MIGRATIONS: list[Sequence[Step]] = [
    _VERSION_1.split(";\n"),
    _VERSION_2.split(";\n"),
    _VERSION_3.split(";\n"),
    _VERSION_4,
]
"""Item n takes a database from version n to n + 1. A released item must not change."""


async def checked_version(db: Connection, name: str) -> int:
    """The database's version. Refuses, without a write, one that we must not touch."""
    version, application, tables = await fetch_one(
        db,
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_user_version, pragma_application_id",
    )
    if tables and application != APPLICATION_ID:
        raise StorageError(
            f"The database {name} belongs to another program.",
            remedy="Give Turnscope a file of its own. ADK's sessions can be imported as JSON.",
        )
    if version > len(MIGRATIONS):
        raise StorageError(
            f"The database {name} is from a newer release of Turnscope: "
            f"it has version {version}, and this release reads up to {len(MIGRATIONS)}.",
            remedy="Upgrade Turnscope, or use another data folder.",
        )
    return int(version)


async def create(db: Connection) -> None:
    """Makes the tables of an empty database that nobody else can open, in one script.

    Each run of a table of cases has such a database, and the steps that convert data have no work.
    """
    statements = [step for steps in MIGRATIONS for step in steps if isinstance(step, str)]
    await db.executescript(";\n".join(statements))


async def migrate(db: Connection, name: str) -> None:
    """All steps are one transaction, so a kill leaves the old version whole."""
    if await checked_version(db, name) == len(MIGRATIONS):
        return
    await db.execute("BEGIN IMMEDIATE")
    try:
        # Another process may have migrated the database while this one waited for the lock.
        for steps in MIGRATIONS[await checked_version(db, name) :]:
            for step in steps:
                await (db.execute(step) if isinstance(step, str) else step(db))
        await db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        await db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        await db.commit()
    except BaseException:
        await db.rollback()
        raise
