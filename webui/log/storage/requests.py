"""Model requests, stored so that each message, instruction and tool list is there once.

A *piece* is a JSON value. A *link* is an earlier link plus one piece, and so stands for a whole
list of messages: requests that begin alike share their links. The leading system messages have a
chain of their own, so that a changing instruction does not part one history from the next.
Pieces and links are numbered from 1 in each session, and 0 means none.

A request's *frame* is the rest of its body, in whichever dialect it was sent.
"""

import hashlib
import json
import marshal
from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, count, islice, repeat, takewhile
from typing import Any

from aiosqlite import Connection
from pydantic_core import to_json

from webui.base.keys import redact_bytes
from webui.base.records import Record

from .database import Database
from .failures import MissingRecordError
from .rows import fetch_all, fetch_one

_MESSAGE_FIELDS = ("messages", "input", "contents")
_INSTRUCTION_FIELDS = ("instructions", "system", "systemInstruction")
"""Where a dialect has its instruction outside the messages. The frame then names a piece."""
_PIECE = "$piece"

_MOST_PARAMETERS = 900
"""Older versions of SQLite take no more than 999 parameters in a statement."""

_REMEMBERED_CHAINS = 128
_REMEMBERED_BYTES = 16 * 2**20

_ChainKey = tuple[int, str, str]
"""A chain is remembered by its session, its agent, and which of the agent's two chains it is."""


RequestParts = tuple[int, int, int, int]
"""The pieces of a request's frame and tools, and the last links of its two chains."""


class StoredRequest(Record):
    """The request of entry `seq`: two pieces, and the last links of two chains."""

    seq: int
    frame: int
    tools: int
    instructions: int
    history: int

    @property
    def parts(self) -> RequestParts:
        return self.frame, self.tools, self.instructions, self.history


@dataclass(slots=True)
class _Chain:
    """A stored list of messages: its image, and each message's link and end in that image."""

    image: bytes = b""
    links: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)

    @property
    def last(self) -> int:
        return self.links[-1] if self.links else 0

    def turn_into(self, messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Keeps the links that still hold, and returns the messages that need new ones."""
        try:
            image = _image(messages)
        except ValueError:  # It holds more than built-in types: an enum's member, say.
            messages = json.loads(to_json(messages))
            image = _image(messages)
        shared = self.shared_with(image)
        del self.links[shared:], self.ends[shared:]
        self.image, added, end = image, messages[shared:], self.ends[-1] if shared else 0
        self.ends += [end + size for size in accumulate(len(_image([each])) for each in added)]
        return added

    def shared_with(self, image: bytes) -> int:
        """How many messages `image` begins with, exactly as they are here."""
        own = memoryview(self.image)
        return bisect_left(self.ends, True, key=lambda end: not image.startswith(own[:end]))


class RequestWriter:
    """The writer remembers each agent's latest chains, and looks up only the new messages."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._rollbacks = 0
        self._latest: OrderedDict[_ChainKey, _Chain] = OrderedDict()

    async def write(
        self, db: Connection, session: int, seq: int, author: str, request: dict[str, Any]
    ) -> None:
        parts = await self.write_parts(db, session, author, request)
        await db.execute("INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?)", (session, seq, *parts))

    async def write_parts(
        self, db: Connection, session: int, author: str, request: dict[str, Any]
    ) -> RequestParts:
        if self._rollbacks != self._database.rollbacks:
            self._rollbacks = self._database.rollbacks
            self._latest.clear()
        frame, messages = dict(request), []
        name = _message_field(frame)
        if _is_list_of_objects(frame.get(name)):
            messages, frame[name] = frame[name], []
        for name in _INSTRUCTION_FIELDS:
            if frame.get(name):
                (piece,) = await _pieces(db, session, [frame[name]])
                frame[name] = {_PIECE: piece}
        heads = [frame["tools"], frame | {"tools": []}] if frame.get("tools") else [frame]
        split = len(list(takewhile(_is_instruction, messages)))
        keys = [(session, author, name) for name in ("instructions", "history")]
        chains = [self._latest.pop(key, _Chain()) for key in keys]
        added = [chains[0].turn_into(messages[:split]), chains[1].turn_into(messages[split:])]
        pieces = iter(await _pieces(db, session, [*heads, *added[0], *added[1]]))
        tools, frame_piece = next(pieces) if len(heads) > 1 else 0, next(pieces)
        for key, chain, new in zip(keys, chains, added, strict=True):
            if new:
                chain.links += await _links(db, session, chain.last, [*islice(pieces, len(new))])
            self._remember(key, chain)
        return frame_piece, tools, chains[0].last, chains[1].last

    def _remember(self, key: _ChainKey, chain: _Chain) -> None:
        latest = self._latest
        latest[key] = chain
        while len(latest) > 2 and (
            len(latest) > _REMEMBERED_CHAINS
            or sum(len(each.image) for each in latest.values()) > _REMEMBERED_BYTES
        ):
            latest.popitem(last=False)


class NewRequests:
    """The chat-completions requests of a session that has none yet, so none need be looked up."""

    def __init__(self) -> None:
        self.pieces: dict[bytes, int] = {}
        self.links: dict[tuple[int, int], int] = {}
        self.rows: list[tuple[int, int, int, int, int]] = []
        self._unhidden: dict[bytes, int] = {}

    def add(self, seq: int, request: dict[str, Any]) -> None:
        messages, tools = request["messages"], request.get("tools")
        frame = self._piece(request | {"messages": []} | ({"tools": []} if tools else {}))
        count = len(list(takewhile(_is_instruction, messages)))
        chains = self._chain(messages[:count]), self._chain(messages[count:])
        self.rows.append((seq, frame, self._piece(tools) if tools else 0, *chains))

    def _piece(self, value: Any) -> int:
        if (body := to_json(value)) not in self._unhidden:
            self._unhidden[body] = self.pieces.setdefault(redact_bytes(body), len(self.pieces) + 1)
        return self._unhidden[body]

    def _chain(self, messages: list[Any]) -> int:
        link = 0
        for message in messages:
            link = self.links.setdefault((link, self._piece(message)), len(self.links) + 1)
        return link


async def insert_new(db: Connection, sessions: list[tuple[int, NewRequests]]) -> None:
    pieces = [(n, id, body) for n, new in sessions for body, id in new.pieces.items()]
    await db.executemany(
        "INSERT INTO pieces VALUES (?, ?, ?, ?)",
        [(session, id, _digest(body), body.decode()) for session, id, body in pieces],
    )
    await db.executemany(
        "INSERT INTO links VALUES (?, ?, ?, ?)",
        [(session, id, *link) for session, new in sessions for link, id in new.links.items()],
    )
    await db.executemany(
        "INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?)",
        [(session, *row) for session, new in sessions for row in new.rows],
    )


async def read(db: Connection, session: int, seq: int) -> dict[str, Any] | None:
    row = await fetch_one(
        db,
        "SELECT frame, tools, instructions, history FROM requests WHERE session = ? AND seq = ?",
        (session, seq),
    )
    if row is None:
        return None
    frame, tools, instructions, history = row
    request: dict[str, Any] = await _read_piece(db, session, frame)
    if tools:
        request["tools"] = await _read_piece(db, session, tools)
    if instructions or history:
        chains = [await _read_chain(db, session, link) for link in (instructions, history)]
        request[_message_field(request)] = [message for chain in chains for message in chain]
    for name, piece in _named_pieces(request).items():
        request[name] = await _read_piece(db, session, piece)
    return request


async def listed(db: Connection, session: int) -> list[StoredRequest]:
    names = list(StoredRequest.model_fields)
    query = f"SELECT {', '.join(names)} FROM requests WHERE session = ? ORDER BY seq"
    rows = await fetch_all(db, query, (session,))
    return [StoredRequest(**dict(zip(names, row, strict=True))) for row in rows]


async def read_many(
    db: Connection, session: int, stored: Sequence[StoredRequest]
) -> list[dict[str, Any]]:
    """Reads each piece once, so that the requests of a long conversation share their messages."""
    bodies = dict(await fetch_all(db, "SELECT id, body FROM pieces WHERE session = ?", (session,)))
    rows = await fetch_all(
        db, "SELECT id, previous, piece FROM links WHERE session = ?", (session,)
    )
    links = {id: (previous, piece) for id, previous, piece in rows}
    piece = cache(lambda id: json.loads(bodies[id]))
    chains: dict[int, list[Any]] = {0: []}

    def chain(last: int) -> list[Any]:
        link, added = last, []
        while link not in chains:
            link, id = links[link]
            added.append(piece(id))
        return chains.setdefault(last, chains[link] + added[::-1])

    def request(each: StoredRequest) -> dict[str, Any]:
        body = dict(piece(each.frame)) | ({"tools": piece(each.tools)} if each.tools else {})
        if each.instructions or each.history:
            body[_message_field(body)] = chain(each.instructions) + chain(each.history)
        return body | {name: piece(id) for name, id in _named_pieces(body).items()}

    try:
        return list(map(request, stored))
    except KeyError as error:
        raise MissingRecordError from error


def _named_pieces(frame: dict[str, Any]) -> dict[str, int]:
    named = {name: frame[name] for name in _INSTRUCTION_FIELDS if isinstance(frame.get(name), dict)}
    return {name: each[_PIECE] for name, each in named.items() if isinstance(each.get(_PIECE), int)}


async def insert_pieces(db: Connection, session: int, first: int, bodies: Iterable[bytes]) -> None:
    """Stores pieces, given as JSON, with numbers that count up from `first`."""
    await db.executemany(
        "INSERT INTO pieces VALUES (?, ?, ?, CAST(? AS TEXT))",
        ((session, id, _digest(body), body) for id, body in enumerate(bodies, first)),
    )


def _digest(body: bytes) -> bytes:
    return hashlib.blake2b(body, digest_size=16).digest()


def _message_field(frame: dict[str, Any]) -> str:
    return next((name for name in _MESSAGE_FIELDS if name in frame), _MESSAGE_FIELDS[0])


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and set(map(type, value)) == {dict}


def _is_instruction(message: dict[str, Any]) -> bool:
    return message.get("role") in ("system", "developer")


def _image(messages: list[Any]) -> bytes:
    """The messages end to end, as bytes that are equal only if their JSON would be.

    This runs over the whole history at every call, and `marshal` is much faster than JSON.
    Its version 2 writes no back-references, and five bytes open a list. It is never stored.
    """
    return marshal.dumps(messages, 2)[5:]


async def _pieces(db: Connection, session: int, values: list[Any]) -> list[int]:
    """Returns the piece of each value, and stores those that are new."""
    bodies = [redact_bytes(to_json(value)) for value in values]
    digests = list(map(_digest, bodies))
    known: dict[bytes, int] = {}
    for start in range(0, len(digests), _MOST_PARAMETERS):
        wanted = digests[start : start + _MOST_PARAMETERS]
        marks = ", ".join("?" * len(wanted))
        query = f"SELECT digest, id FROM pieces WHERE session = ?1 AND digest IN ({marks})"
        found, first = await _look_up(db, "pieces", query, (session, *wanted))
        known.update(found)
    new = {each: body for each, body in zip(digests, bodies, strict=True) if each not in known}
    if new:
        await insert_pieces(db, session, first, new.values())
        known.update(zip(new, count(first)))
    return [known[each] for each in digests]


async def _links(db: Connection, session: int, link: int, pieces: list[int]) -> list[int]:
    """Returns the links that lead on from `link` through the pieces, and stores the new ones."""
    # A link's number is higher than that of the link before it.
    found, first = await _look_up(
        db,
        "links",
        "SELECT previous, piece, id FROM links WHERE session = ?1 AND previous >= ? "
        "AND piece IN (SELECT value FROM json_each(?))",
        (session, link, json.dumps(pieces)),
    )
    known = {(previous, piece): id for previous, piece, id in found}
    links: list[int] = []
    for piece in pieces:
        if (link, piece) not in known:
            break
        links.append(link := known[link, piece])
    if rest := pieces[len(links) :]:
        new = range(first, first + len(rest))
        await db.executemany(
            "INSERT INTO links VALUES (?, ?, ?, ?)", zip(repeat(session), new, [link, *new], rest)
        )
        links += new
    return links


async def _look_up(
    db: Connection, table: str, query: str, parameters: tuple[Any, ...]
) -> tuple[list[Any], int]:
    """Returns a query's rows and the table's next free id. Parameter 1 is the session.

    One statement does both, since each statement costs a trip to aiosqlite's thread.
    """
    free = f"SELECT coalesce(max(id), 0) + 1 FROM {table} WHERE session = ?1"
    rows = await fetch_all(db, f"SELECT * FROM ({free}) LEFT JOIN ({query})", parameters)
    return [row[1:] for row in rows if row[-1] is not None], rows[0][0]


async def _read_piece(db: Connection, session: int, piece: int) -> Any:
    row = await fetch_one(
        db, "SELECT body FROM pieces WHERE session = ? AND id = ?", (session, piece)
    )
    if row is None:
        raise MissingRecordError
    return json.loads(row[0])


async def _read_chain(db: Connection, session: int, last: int) -> list[Any]:
    rows = await fetch_all(
        db,
        """
        WITH RECURSIVE chain (id, previous, piece) AS (
            SELECT id, previous, piece FROM links WHERE session = :session AND id = :last
            UNION ALL
            SELECT links.id, links.previous, links.piece FROM chain CROSS JOIN links
            WHERE links.session = :session AND links.id = chain.previous
        )
        SELECT body FROM chain CROSS JOIN pieces
        WHERE pieces.session = :session AND pieces.id = chain.piece ORDER BY chain.id
        """,
        {"session": session, "last": last},
    )
    return [json.loads(body) for (body,) in rows]
