"""The tables, and how a database of an earlier release is brought up to date."""

from sqlite3 import Connection

from webui.base.errors import StorageError

from .excerpt import INDEXES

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

MIGRATIONS = [_VERSION_1, f"{_VERSION_2};\n{INDEXES}", _VERSION_3]
"""Script n takes a database from version n to n + 1. Add to the list; never edit it."""


def checked_version(db: Connection, name: str) -> int:
    """The database's version. Refuses, without a write, one that we must not touch."""
    version, application, tables = db.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_user_version, pragma_application_id"
    ).fetchone()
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


def migrate(db: Connection, name: str) -> None:
    """All steps are one transaction, so a kill leaves the old version whole."""
    if checked_version(db, name) == len(MIGRATIONS):
        return
    with db:
        db.execute("BEGIN IMMEDIATE")
        # Asked again: another process may have migrated while we waited for the lock.
        for script in MIGRATIONS[checked_version(db, name) :]:
            for statement in script.split(";\n"):  # `executescript` would commit
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
