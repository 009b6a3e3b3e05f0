"""The `traces` and `spans` tables: OpenTelemetry's records as they arrived, and their sessions.

A record is committed before it is read. A trace has a `due` time until all its records are in the
log, and is deleted with its session. Work is done for many traces at a time, since a batch of
spans often makes hundreds of sessions.
"""

import json
import time
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from aiosqlite import Connection

from webui.base.errors import StaleSessionError

from .. import Entry
from . import catalog, log, requests
from .catalog import SessionInfo
from .keys import SessionKey
from .requests import NewRequests
from .rows import fetch_all, fetch_one

_SETTLE_SECONDS = 0.1
"""A trace is looked at this long after its last record, since logs come in a second request."""
_IN_LIST = "IN (SELECT value FROM json_each(?))"
_COLUMNS = "id, user_id, session_id, session, arrived, began, ending, follows"


class TraceRecord(NamedTuple):
    """A span or a log record."""

    trace: str
    id: str
    body: bytes


@dataclass(eq=False, slots=True)
class StoredTrace:
    id: str
    user_id: str
    session_id: str
    """The session that it belongs in, as far as is known. Blank until it is first looked at."""
    session: int | None
    """The number of the session whose log it has been read into."""
    arrived: float
    """When its last record came."""
    began: float
    ending: str | None
    """A hash of its last reply, by which a later trace finds it."""
    follows: str | None
    """The `ending` that it goes on from, unless a conversation's id says where it belongs."""
    packed: list[bytes] = field(default_factory=list)

    def key(self, app_name: str) -> SessionKey:
        return SessionKey(app_name, self.user_id, self.session_id)

    def take_bodies(self) -> list[bytes]:
        packed, self.packed = self.packed, []
        return list(map(zlib.decompress, packed))


@dataclass(slots=True)
class SessionState:
    """What a session holds already. The last three fields are those of its latest trace."""

    info: SessionInfo | None = None
    is_only_traced: bool = False
    """Whether it exists, and all its entries were read from the traces that are stored."""
    waiting: set[str] = field(default_factory=set)
    began: float = 0
    ending: str | None = None
    conversation: str | None = None

    def has_waiting(self, besides: set[str]) -> bool:
        return not self.waiting <= besides


class SessionWrite:
    """What is added to one session, or replaces its log. It is made before the transaction."""

    def __init__(self, key: SessionKey, state: SessionState, *, replaces: bool) -> None:
        self.key, self.info, self.replaces = key, state.info, replaces
        self.is_only_traced = state.is_only_traced or not state.info
        kept = None if replaces else state.info
        self.last_seq, self.turns = (kept.last_seq, kept.turns) if kept else (0, 0)
        self.title: str | None = None
        self.rows: list[log.Row] = []
        self.requests = None if kept else NewRequests()
        self.traces: list[tuple[StoredTrace, float | None, str | None]] = []
        """Each trace with its next `due` time, and its conversation."""

    def add(self, entries: list[Entry]) -> None:
        rows = [log.Row.of(entry, seq) for seq, entry in enumerate(entries, self.last_seq + 1)]
        for entry in entries:
            if self.requests is not None and (call := log.model_call(entry)) and call.request:
                self.requests.add(entry.seq, call.request)
        self.rows += rows
        self.last_seq += len(rows)

    def settle(self, traces: list[StoredTrace], conversation: str | None) -> None:
        self.traces += [(each, None, conversation) for each in traces]

    def postpone(self, traces: list[StoredTrace], due: float) -> None:
        self.traces += [(each, due, None) for each in traces]


def pack(records: list[TraceRecord]) -> list[TraceRecord]:
    return [TraceRecord(trace, id, zlib.compress(body, 1)) for trace, id, body in records]


async def insert(db: Connection, records: list[TraceRecord], user_id: str, now: float) -> None:
    """Stores packed records. One that is stored already changes nothing."""
    ids = json.dumps(list({each.trace for each in records}))
    known = set(await fetch_all(db, f"SELECT trace, id FROM spans WHERE trace {_IN_LIST}", (ids,)))
    new = [each for each in records if each[:2] not in known]
    await db.executemany(
        "INSERT INTO traces (id, user_id, arrived, due) VALUES (?, ?, ?, ?) "
        "ON CONFLICT (id) DO UPDATE "
        "SET arrived = max(excluded.arrived, arrived + 1e-6), due = excluded.due",
        [(id, user_id, now, now + _SETTLE_SECONDS) for id in dict.fromkeys(e.trace for e in new)],
    )
    await db.executemany("INSERT OR IGNORE INTO spans VALUES (?, ?, ?)", new)


async def next_due(db: Connection) -> float | None:
    (due,) = await fetch_one(db, "SELECT min(due) FROM traces WHERE due IS NOT NULL")
    return None if due is None else float(due)


async def due(db: Connection, now: float, is_final: bool, most: int) -> list[StoredTrace]:
    """The traces to look at next, with about `most` records among them.

    `is_final` takes those that wait too, except those that are to wait for minutes.
    """
    rows = await fetch_all(
        db,
        f"SELECT {_COLUMNS}, (SELECT count(*) FROM spans WHERE trace = traces.id) FROM traces "
        "WHERE due IS NOT NULL AND (due <= ? OR (? AND due - arrived < 60)) "
        "ORDER BY due, rowid LIMIT ?",
        (now, is_final, most),
    )
    found = []
    for *columns, count in rows:
        if most > 0:
            found.append(StoredTrace(*columns))
            most -= count
    return await _with_records(db, found)


async def of_session(db: Connection, key: SessionKey, with_read: bool) -> list[StoredTrace]:
    rows = await fetch_all(
        db,
        f"SELECT {_COLUMNS} FROM traces WHERE session_id = ? AND user_id = ? "
        "AND (? OR session IS NULL)",
        (key.session_id, key.user_id, with_read),
    )
    return await _with_records(db, [StoredTrace(*row) for row in rows])


async def with_endings(db: Connection, endings: Collection[str]) -> list[StoredTrace]:
    query = f"SELECT {_COLUMNS} FROM traces WHERE ending {_IN_LIST} ORDER BY began"
    return [StoredTrace(*row) for row in await fetch_all(db, query, (json.dumps([*endings]),))]


async def sessions_of(db: Connection, ids: Collection[str]) -> list[SessionKey]:
    rows = await fetch_all(
        db,
        "SELECT app_name, sessions.user_id, sessions.id FROM traces JOIN sessions "
        f"ON number = session WHERE traces.id {_IN_LIST} GROUP BY number ORDER BY min(began)",
        (json.dumps([*ids]),),
    )
    return [SessionKey(*row) for row in rows]


async def states(db: Connection, keys: list[SessionKey]) -> dict[SessionKey, SessionState]:
    infos = await catalog.find_many(db, keys)
    found = {key: SessionState(infos.get(key)) for key in keys}
    by_id = {key[1:]: state for key, state in found.items()}
    ids = (json.dumps([key.session_id for key in keys]),)
    waiting = f"FROM traces WHERE session IS NULL AND session_id {_IN_LIST}"
    for user_id, session_id, id in await fetch_all(
        db, f"SELECT user_id, session_id, id {waiting}", ids
    ):
        if state := by_id.get((user_id, session_id)):
            state.waiting.add(id)
    for info in infos.values():
        state, of = found[info.key], "FROM traces WHERE session = ?"
        latest = f"SELECT began, ending, conversation {of} ORDER BY began DESC LIMIT 1"
        if row := await fetch_one(db, latest, (info.number,)):
            state.began, state.ending, state.conversation = row
            (through,) = await fetch_one(db, f"SELECT max(through) {of}", (info.number,))
            state.is_only_traced = through == info.last_seq
    return found


async def write(
    db: Connection, writes: Sequence[SessionWrite], writer: requests.RequestWriter
) -> None:
    """Raises `StaleSessionError` if a session is no longer as it was when the entries were made."""
    infos = await catalog.find_many(db, [each.key for each in writes])
    for each in writes:
        if _version(infos.get(each.key)) != _version(each.info):
            raise StaleSessionError(f"Session {each.key.session_id!r} has changed.")
    replaced = [(infos.pop(each.key).number,) for each in writes if each.replaces]
    await db.executemany("UPDATE traces SET session = NULL WHERE session = ?", replaced)
    await db.executemany("DELETE FROM sessions WHERE number = ?", replaced)
    new = [each.key for each in writes if each.rows and each.key not in infos]
    infos |= await catalog.insert_many(db, new)
    written = [(infos[each.key], each) for each in writes if each.rows]
    for info, each in written:
        if each.info and each.info.renamed:
            info.title, info.renamed = each.info.title, True
        info.title = info.title or each.title
    await log.append_many(db, [(info, each.rows) for info, each in written])
    await requests.insert_new(db, [(i.number, e.requests) for i, e in written if e.requests])
    for info, each in written:
        info.updated = time.time()
        for row in each.rows if each.requests is None else ():
            if (call := log.model_call(row.entry)) and call.request:
                await writer.write(db, info.number, row.entry.seq, row.entry.author, call.request)
    await catalog.update(db, *(info for info, _ in written))
    await db.executemany(
        "UPDATE traces SET session_id = ?, session = ?, through = ?, began = ?, ending = ?, "
        "follows = ?, conversation = ?, due = CASE arrived WHEN ? THEN ? ELSE due END WHERE id = ?",
        [row for each in writes for row in _trace_rows(each, infos.get(each.key))],
    )
    # A trace that came before the one that it goes on from is placed again.
    await db.executemany(
        "UPDATE traces SET due = arrived WHERE follows = ? AND began > ? AND session_id != ?",
        [(e.ending, e.began, e.session_id) for each in writes for e, _, _ in each.traces],
    )


def _version(info: SessionInfo | None) -> tuple[int, int] | None:
    return (info.number, info.last_seq) if info else None


def _trace_rows(each: SessionWrite, info: SessionInfo | None) -> list[tuple[Any, ...]]:
    """A trace that has gained a record since it was fetched stays due."""
    through = each.last_seq if each.is_only_traced else 0
    return [
        (
            *(trace.session_id, info.number if info and not due else None, through),
            *(trace.began, trace.ending, trace.follows, conversation),
            *(trace.arrived, due, trace.id),
        )
        for trace, due, conversation in each.traces
    ]


async def _with_records(db: Connection, traces: list[StoredTrace]) -> list[StoredTrace]:
    by_id = {each.id: each for each in traces}
    query = f"SELECT trace, body FROM spans WHERE trace {_IN_LIST} ORDER BY rowid"
    for id, body in await fetch_all(db, query, (json.dumps([*by_id]),)):
        by_id[id].packed.append(body)
    return traces
