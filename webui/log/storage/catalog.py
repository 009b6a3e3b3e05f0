"""The `sessions` table: what is known of a session without reading its log."""

import json
import time
from dataclasses import dataclass
from itertools import starmap

from aiosqlite import Connection

from webui.base.errors import AlreadyExistsError
from webui.base.text import clip

from .. import Entry, Event, TurnEnded, TurnStarted
from .keys import SessionKey, owner
from .rows import fetch_all, fetch_one

TITLE_CHARS = 60

_DELETED = "/deleted"
"""A deleted session gets this app name. No real app has it, since it holds a slash."""
_INSERT = (
    "INSERT INTO sessions (app_name, user_id, id, created, updated, isolated) "
    "VALUES (?, ?, ?, ?, ?, ?)"
)


@dataclass(slots=True)
class SessionInfo:
    """A row of the `sessions` table. The fields are in the order of the columns."""

    number: int
    app_name: str
    user_id: str
    id: str
    title: str | None
    """The start of the first message, until the session is renamed."""
    created: float
    updated: float
    last_seq: int
    turns: int
    open_turn_seq: int | None
    isolated: bool
    """True for forks and imports, whose `user:` and `app:` state and artifacts are their own."""
    parent_id: str | None
    """The session that this one was forked from. It may have been deleted since."""
    fork_seq: int | None
    """The last entry that was copied from the parent."""
    label: str | None
    """What the fork changed, in words."""
    fork_settings: str | None
    """This JSON says what the fork changed, for the code that runs its turns."""
    renamed: bool

    def __post_init__(self) -> None:
        self.isolated, self.renamed = bool(self.isolated), bool(self.renamed)

    @property
    def name(self) -> str | None:
        """A fork's title is its parent's, so it goes by its label until it is renamed."""
        return self.title if self.renamed else self.label or self.title

    @property
    def key(self) -> SessionKey:
        return SessionKey(self.app_name, self.user_id, self.id)

    @property
    def turn_open(self) -> bool:
        """A turn is running, or its process died and nobody has settled it yet."""
        return self.open_turn_seq is not None

    def advance(self, entry: Entry) -> None:
        """Takes the next entry into account."""
        self.last_seq = entry.seq
        self.updated = entry.timestamp
        if isinstance(entry, TurnStarted):
            self.open_turn_seq = entry.seq
            self.turns = max(self.turns, entry.number)
        elif isinstance(entry, TurnEnded):
            self.open_turn_seq = None
        elif self.title is None and isinstance(entry, Event) and entry.author == "user":
            self.title = _title(entry.text) or _title(_file_names(entry))


def _title(message: str) -> str | None:
    line = " ".join(message.lstrip()[: TITLE_CHARS * 20].split())
    return clip(line, TITLE_CHARS) or None


def _file_names(message: Event) -> str:
    parts = message.content.parts if message.content else ()
    files = filter(None, (part.inline_data or part.file_data for part in parts))
    return ", ".join(file.display_name or file.mime_type or "" for file in files)


async def find(db: Connection, key: SessionKey) -> SessionInfo | None:
    row = await fetch_one(
        db, "SELECT * FROM sessions WHERE app_name = ? AND user_id = ? AND id = ?", key
    )
    return SessionInfo(*row) if row else None


async def require(db: Connection, key: SessionKey) -> SessionInfo:
    if info := await find(db, key):
        return info
    raise key.not_found()


async def require_with_drafts(db: Connection, key: SessionKey) -> tuple[SessionInfo, bool]:
    """Also says whether the session has a reply in mid-stream, which spares each entry a query."""
    row = await fetch_one(
        db,
        "SELECT *, EXISTS (SELECT 1 FROM drafts WHERE session = number) FROM sessions "
        "WHERE app_name = ? AND user_id = ? AND id = ?",
        key,
    )
    if row is None:
        raise key.not_found()
    return SessionInfo(*row[:-1]), bool(row[-1])


async def newest_first(db: Connection, app_name: str, user_id: str | None) -> list[SessionInfo]:
    rows = await fetch_all(
        db,
        "SELECT * FROM sessions WHERE app_name = ? AND user_id = coalesce(?, user_id) "
        "ORDER BY updated DESC, number DESC",
        (app_name, user_id),
    )
    return [SessionInfo(*row) for row in rows]


async def insert(
    db: Connection, key: SessionKey, *, isolated: bool = False, created: float | None = None
) -> SessionInfo:
    if await find(db, key):
        raise AlreadyExistsError(f"Session already exists: {key.session_id!r}.")
    now = time.time()
    await db.execute(_INSERT, (*key, min(created or now, now), now, isolated))
    return await require(db, key)


async def find_many(db: Connection, keys: list[SessionKey]) -> dict[SessionKey, SessionInfo]:
    rows = await fetch_all(
        db,
        "SELECT sessions.* FROM json_each(?) AS wanted CROSS JOIN sessions "
        "ON app_name = json_extract(wanted.value, '$[0]') "
        "AND user_id = json_extract(wanted.value, '$[1]') "
        "AND sessions.id = json_extract(wanted.value, '$[2]')",
        (json.dumps(keys),),
    )
    return {info.key: info for info in starmap(SessionInfo, rows)}


async def insert_many(db: Connection, keys: list[SessionKey]) -> dict[SessionKey, SessionInfo]:
    """None of the sessions may exist yet."""
    now = time.time()
    await db.executemany(_INSERT, [(*key, now, now, False) for key in keys])
    return await find_many(db, keys)


async def update(db: Connection, *infos: SessionInfo) -> None:
    await db.executemany(
        "UPDATE sessions SET title = ?, updated = ?, last_seq = ?, turns = ?, open_turn_seq = ?, "
        "parent_id = ?, fork_seq = ?, label = ?, fork_settings = ?, renamed = ? WHERE number = ?",
        [
            (
                *(info.title, info.updated, info.last_seq, info.turns, info.open_turn_seq),
                *(info.parent_id, info.fork_seq, info.label, info.fork_settings, info.renamed),
                info.number,
            )
            for info in infos
        ],
    )


async def mark_deleted(db: Connection, key: SessionKey) -> None:
    """Deletes the session's state and artifacts, and hides its log until `purge` deletes it."""
    for table in ("state", "artifacts"):
        await db.execute(f"DELETE FROM {table} WHERE owner = ?", (owner(*key),))
    await db.execute(
        "UPDATE sessions SET app_name = ?, id = number, title = NULL "
        "WHERE app_name = ? AND user_id = ? AND id = ?",
        (_DELETED, *key),
    )


async def purge(db: Connection) -> None:
    await db.execute("DELETE FROM sessions WHERE app_name = ?", (_DELETED,))
