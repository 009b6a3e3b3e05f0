"""Finds text across sessions. It matches substrings, so Chinese needs no word boundaries."""

from collections.abc import Iterator
from dataclasses import dataclass
from sqlite3 import Connection

from . import catalog, log
from .catalog import SessionInfo

_CHARS_BEFORE = 24
_SNIPPET_CHARS = 120


@dataclass(frozen=True, slots=True)
class SearchHit:
    info: SessionInfo
    seq: int | None
    """The first entry that matches. None when only the title does."""
    snippet: str


def search(db: Connection, app_name: str, user_id: str, query: str) -> Iterator[SearchHit]:
    """The sessions, newest first, in which one entry or the title holds every word."""
    words = list(dict.fromkeys(log.fold(query).split()))
    if not words:
        return
    for info in catalog.newest_first(db, app_name, user_id):
        rows = db.execute(
            "SELECT seq, search_text FROM entries "
            "WHERE session = ? AND instr(search_text, ?) ORDER BY seq",
            (info.number, max(words, key=len)),
        )
        seq = next((seq for seq, text in rows if all(word in text for word in words)), None)
        rows.close()
        if seq and (entry := log.read_one(db, info, seq)):
            yield SearchHit(info, seq, _snippet(log.readable_text(entry), words[0]))
        elif info.title and all(word in log.fold(info.title) for word in words):
            yield SearchHit(info, None, info.title)


def _snippet(text: str, word: str) -> str:
    text = " ".join(text.split())
    start = max(log.fold(text).find(word) - _CHARS_BEFORE, 0)
    end = start + _SNIPPET_CHARS
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
