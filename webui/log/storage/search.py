"""Finds text across sessions. It matches substrings, so Chinese needs no word boundaries."""

import json
from dataclasses import dataclass

from aiosqlite import Connection

from webui.base.escapes import unescaped
from webui.base.words import fold

from . import catalog, log
from .catalog import SessionInfo
from .rows import fetch_one
from .search_text import readable_text

_CHARS_BEFORE = 24
_SNIPPET_CHARS = 120


@dataclass(frozen=True, slots=True)
class SearchHit:
    info: SessionInfo
    seq: int | None
    """The first entry that matches. None when only the title does."""
    snippet: str


async def search(
    db: Connection, app_name: str, user_id: str | None, query: str, limit: int
) -> list[SearchHit]:
    """Finds the sessions, newest first, in which one entry or the title holds every word."""
    words = list(dict.fromkeys(fold(unescaped(query)).split()))
    hits: list[SearchHit] = []
    for info in await catalog.newest_first(db, app_name, user_id) if words else ():
        if len(hits) == limit:
            break
        if hit := await _search_session(db, info, words):
            hits.append(hit)
    return hits


async def _search_session(db: Connection, info: SessionInfo, words: list[str]) -> SearchHit | None:
    found = await fetch_one(
        db,
        "SELECT seq FROM entries WHERE session = ? AND instr(search_text, ?) "
        "AND NOT EXISTS (SELECT 1 FROM json_each(?) WHERE NOT instr(search_text, value)) "
        "ORDER BY seq LIMIT 1",
        (info.number, max(words, key=len), json.dumps(words)),
    )
    if found:
        (seq,) = found
        (entry,) = (await log.read(db, info, seq - 1, seq)).parse()
        return SearchHit(info, seq, _snippet(readable_text(entry), words[0]))
    if info.title and all(word in fold(info.title) for word in words):
        return SearchHit(info, None, info.title)
    return None


def _snippet(text: str, word: str) -> str:
    text = " ".join(text.split())
    start = max(fold(text).find(word) - _CHARS_BEFORE, 0)
    end = start + _SNIPPET_CHARS
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
