"""The `drafts` table: what a reply has streamed, in pieces, until its event is stored."""

from aiosqlite import Connection

from webui.base.keys import redact

from .. import Entry, Event
from ..content import Content
from ..drafts import Drafts, ends
from .catalog import SessionInfo
from .rows import fetch_all

_KEPT = {"id", "invocation_id", "author", "branch", "node_info", "timestamp"}


def words_of(event: Event, content: Content | None) -> Event:
    """Returns an event by the same speaker, with none of this one's actions or calls."""
    words, details = Event(**event.model_dump(include=_KEPT), content=content), event.turnscope
    words.turnscope.hidden, words.turnscope.parent_call_id = details.hidden, details.parent_call_id
    return words


async def append(db: Connection, info: SessionInfo, piece: Event) -> None:
    words = words_of(piece, piece.content)
    words.partial = True
    body = redact(words.model_dump_json(by_alias=True, exclude_none=True))
    await db.execute("INSERT INTO drafts VALUES (?, ?)", (info.number, body))


async def drop_ended(db: Connection, info: SessionInfo, entry: Entry) -> None:
    pieces = await _pieces(db, info)
    if ended := [(rowid,) for rowid, piece in pieces.items() if ends(entry, piece)]:
        await db.executemany("DELETE FROM drafts WHERE rowid = ?", ended)


async def cut_short(db: Connection, info: SessionInfo) -> list[Event]:
    """The events for the replies that a dead process left unfinished."""
    whole, _ = Drafts((await _pieces(db, info)).values()).read({})
    replies = list(whole.values())
    for reply in replies:
        reply.partial, reply.interrupted, reply.turnscope.cut = None, True, "interrupted"
    return replies


async def _pieces(db: Connection, info: SessionInfo) -> dict[int, Event]:
    rows = await fetch_all(
        db, "SELECT rowid, body FROM drafts WHERE session = ? ORDER BY rowid", (info.number,)
    )
    return {rowid: Event.model_validate_json(body) for rowid, body in rows}
