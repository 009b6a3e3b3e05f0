"""The `exchanges` table: a watched program's calls, as they crossed the wire.

An exchange is committed when its call ends. Its `seq` is null until an entry has been read from it.
"""

import zlib
from collections.abc import Iterable

from aiosqlite import Connection

from .. import Entry
from ..exchange import Exchange
from ..notes import ApiCall
from . import log, requests
from .requests import RequestParts, StoredRequest
from .rows import fetch_all, fetch_one

_PARTS = "frame, tools, instructions, history"


class StoredExchange(StoredRequest):
    """An exchange with the parts of its request. `seq` is the entry that was read from it."""

    exchange: Exchange


def pack(exchange: Exchange) -> bytes:
    """A stream repeats its envelope with every token, so it shrinks to a small part."""
    return zlib.compress(exchange.model_dump_json(by_alias=True, exclude_none=True).encode(), 1)


async def insert(
    db: Connection, session: int, id: str, body: bytes, parts: RequestParts, seq: int | None = None
) -> None:
    """An exchange comes a second time if more bytes followed a reply that was already whole."""
    await db.execute(
        "INSERT INTO exchanges VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (session, id) DO UPDATE SET body = excluded.body",
        (session, id, seq, *parts, body),
    )


async def attach(db: Connection, session: int, entry: Entry) -> None:
    """Notes that the entry was read from its exchanges. The last one gives it its request."""
    call = log.model_call(entry)
    ids = [entry.exchange] if isinstance(entry, ApiCall) else call.exchanges if call else None
    if not ids:
        return
    await db.executemany(
        "UPDATE exchanges SET seq = ? WHERE session = ? AND id = ?",
        [(entry.seq, session, id) for id in ids],
    )
    await db.execute(
        f"INSERT INTO requests SELECT session, seq, {_PARTS} FROM exchanges "
        "WHERE session = ? AND id = ?",
        (session, ids[-1]),
    )


async def has_unread(db: Connection, session: int) -> bool:
    query = "SELECT 1 FROM exchanges WHERE session = ? AND seq IS NULL LIMIT 1"
    return await fetch_one(db, query, (session,)) is not None


async def mark_read(db: Connection, session: int) -> None:
    await db.execute("UPDATE exchanges SET seq = 0 WHERE session = ? AND seq IS NULL", (session,))


async def read(db: Connection, session: int, seqs: range | None) -> list[StoredExchange]:
    """The exchanges of these entries or, with None, those that no entry has been read from."""
    which = "seq IS NULL" if seqs is None else f"seq BETWEEN {seqs.start} AND {seqs.stop - 1}"
    rows = await fetch_all(
        db,
        f"SELECT seq, {_PARTS}, body FROM exchanges WHERE session = ? AND {which} ORDER BY rowid",
        (session,),
    )
    return [
        StoredExchange(
            seq=seq or 0,
            frame=frame,
            tools=tools,
            instructions=instructions,
            history=history,
            exchange=Exchange.model_validate_json(zlib.decompress(body)),
        )
        for seq, frame, tools, instructions, history, body in rows
    ]


async def with_requests(
    db: Connection, session: int, stored: list[StoredExchange]
) -> list[Exchange]:
    """The requests share the messages that they have in common, so they must not be changed."""
    for each, request in zip(stored, await requests.read_many(db, session, stored), strict=True):
        each.exchange.request = request
    return [each.exchange for each in stored]


async def restore(db: Connection, session: int, stored: Iterable[StoredExchange]) -> None:
    for each in stored:
        await insert(db, session, each.exchange.id, pack(each.exchange), each.parts, each.seq)
