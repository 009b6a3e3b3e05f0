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
from dataclasses import dataclass, field
from itertools import takewhile
from sqlite3 import Connection
from typing import Any

from pydantic_core import to_json

from webui.base.long_json import LONG_TEXT, SlicedJson, holds_long_text

from .database import Database
from .failures import MissingRecordError
from .large import insert_sliced

_MESSAGE_FIELDS = ("messages", "input")
_INSTRUCTION_FIELDS = ("instructions", "system")
"""Where a dialect has its instruction outside the messages. The frame then names a piece."""
_PIECE = "$piece"

_REMEMBERED_CHAINS = 64
_REMEMBERED_BYTES = 16 * 2**20


@dataclass(slots=True)
class _Chain:
    """A stored list of messages: its image, and each message's link and end in that image."""

    image: bytes = b""
    links: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)

    def shared_with(self, image: bytes) -> int:
        """How many messages `image` begins with, exactly as they are here."""
        own = memoryview(self.image)
        return bisect_left(self.ends, True, key=lambda end: not image.startswith(own[:end]))


class _Piece:
    def __init__(self, value: Any) -> None:
        self._json = SlicedJson(value)
        hashed = hashlib.blake2b(digest_size=16)
        for each in self._json:
            hashed.update(each)
        self.digest = hashed.digest()

    def insert(self, db: Connection, session: int, number: int) -> None:
        values, body = (session, number, self.digest), self._json
        if body.whole is None:
            insert_sliced(db, "pieces", values, body.size, body)
        else:
            db.execute("INSERT INTO pieces VALUES (?, ?, ?, ?)", (*values, body.whole.decode()))


class RequestWriter:
    """Remembers each agent's latest history, so that only new messages are looked up."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._rollbacks = 0
        self._latest: OrderedDict[tuple[int, str], _Chain] = OrderedDict()

    def write(
        self, db: Connection, session: int, seq: int, author: str, request: dict[str, Any]
    ) -> None:
        if self._rollbacks != self._database.rollbacks:
            self._rollbacks = self._database.rollbacks
            self._latest.clear()
        frame, messages, tools = dict(request), [], 0
        name = _message_field(frame)
        if _is_list_of_objects(frame.get(name)):
            messages, frame[name] = frame[name], []
        for name in _INSTRUCTION_FIELDS:
            if frame.get(name):
                frame[name] = {_PIECE: _piece(db, session, frame[name])}
        if frame.get("tools"):
            tools, frame["tools"] = _piece(db, session, frame["tools"]), []
        instructions = list(takewhile(_is_instruction, messages))
        history = self._latest.pop((session, author), None) or _Chain()
        row = (
            _piece(db, session, frame),
            tools,
            _extend(db, session, _Chain(), instructions),
            _extend(db, session, history, messages[len(instructions) :]),
        )
        db.execute("INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?)", (session, seq, *row))
        self._remember((session, author), history)

    def _remember(self, key: tuple[int, str], chain: _Chain) -> None:
        latest = self._latest
        latest[key] = chain
        while len(latest) > 1 and (
            len(latest) > _REMEMBERED_CHAINS
            or sum(len(each.image) for each in latest.values()) > _REMEMBERED_BYTES
        ):
            latest.popitem(last=False)


def read(db: Connection, session: int, seq: int) -> dict[str, Any] | None:
    row = db.execute(
        "SELECT frame, tools, instructions, history FROM requests WHERE session = ? AND seq = ?",
        (session, seq),
    ).fetchone()
    if row is None:
        return None
    frame, tools, instructions, history = row
    request: dict[str, Any] = _read_piece(db, session, frame)
    if tools:
        request["tools"] = _read_piece(db, session, tools)
    if instructions or history:
        chains = (_read_chain(db, session, link) for link in (instructions, history))
        request[_message_field(request)] = [message for chain in chains for message in chain]
    for name in _INSTRUCTION_FIELDS:
        if isinstance(request.get(name), dict) and isinstance(request[name].get(_PIECE), int):
            request[name] = _read_piece(db, session, request[name][_PIECE])
    return request


def insert_piece(db: Connection, session: int, number: int, value: Any) -> None:
    _Piece(value).insert(db, session, number)


def _message_field(frame: dict[str, Any]) -> str:
    return next((name for name in _MESSAGE_FIELDS if name in frame), _MESSAGE_FIELDS[0])


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and set(map(type, value)) == {dict}


def _is_instruction(message: dict[str, Any]) -> bool:
    return message.get("role") in ("system", "developer")


def _is_long(message: dict[str, Any]) -> bool:
    content = message.get("content")
    return len(content) > LONG_TEXT if type(content) is str else holds_long_text(content)


def _image(messages: list[Any]) -> bytes:
    """The messages end to end, as bytes that are equal only if their JSON would be.

    This runs over the whole history at every call, and `marshal` is much faster than JSON.
    Its version 2 writes no back-references, and five bytes open a list. It is never stored.
    """
    return marshal.dumps(messages, 2)[5:]


def _extend(db: Connection, session: int, chain: _Chain, messages: list[dict[str, Any]]) -> int:
    """Turns `chain` into `messages`, and returns its last link."""
    # A long one is stored first, and its number stands for it, so that no image copies it.
    listed = [_piece(db, session, each) if _is_long(each) else each for each in messages]
    try:
        image = _image(listed)
    except ValueError:  # It holds more than built-in types: an enum's member, say.
        listed = json.loads(to_json(listed))
        image = _image(listed)
    shared = chain.shared_with(image)
    del chain.links[shared:], chain.ends[shared:]
    chain.image = image
    link, end = (chain.links[-1], chain.ends[-1]) if shared else (0, 0)
    for message in listed[shared:]:
        piece = message if isinstance(message, int) else _piece(db, session, message)
        link = _link(db, session, link, piece)
        end += len(_image([message]))
        chain.links.append(link)
        chain.ends.append(end)
    return link


def _piece(db: Connection, session: int, value: Any) -> int:
    piece = _Piece(value)
    key = (session, piece.digest)
    if row := db.execute("SELECT id FROM pieces WHERE session = ? AND digest = ?", key).fetchone():
        return int(row[0])
    number = _next_id(db, "pieces", session)
    piece.insert(db, session, number)
    return number


def _link(db: Connection, session: int, previous: int, piece: int) -> int:
    if row := db.execute(
        "SELECT id FROM links WHERE session = ? AND previous = ? AND piece = ?",
        (session, previous, piece),
    ).fetchone():
        return int(row[0])
    link = _next_id(db, "links", session)
    db.execute("INSERT INTO links VALUES (?, ?, ?, ?)", (session, link, previous, piece))
    return link


def _next_id(db: Connection, table: str, session: int) -> int:
    (last,) = db.execute(f"SELECT max(id) FROM {table} WHERE session = ?", (session,)).fetchone()
    return int(last or 0) + 1


def _read_piece(db: Connection, session: int, piece: int) -> Any:
    rows = db.execute("SELECT body FROM pieces WHERE session = ? AND id = ?", (session, piece))
    if (row := rows.fetchone()) is None:
        raise MissingRecordError
    return json.loads(row[0])


def _read_chain(db: Connection, session: int, last: int) -> list[Any]:
    rows = db.execute(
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
