"""The `entries` table: each session's append-only log."""

import json
import unicodedata
from collections import OrderedDict
from dataclasses import dataclass, field
from sqlite3 import Connection

from webui.base.errors import StorageError
from webui.base.plain import plain_text

from .. import CompactionFailed, Entry, Event, ModelCall
from ..notes import NOTE_CLASSES, OpaqueNote
from ..version_1 import upgrade
from .catalog import SessionInfo
from .failures import MissingRecordError

_EVENT = "event"

_SAFE_BRACKETS = 150
"""With no more than this, a body cannot pass the 200 levels that pydantic parses."""

_CACHED_SESSIONS = 4
_CACHED_CHARS = 500_000
"""Beyond the latest few sessions, logs stay loaded up to this much JSON: about 5 MB of objects."""


def set_seq(entry: Entry, seq: int) -> None:
    (entry.turnscope if isinstance(entry, Event) else entry).seq = seq


def model_call(entry: Entry) -> ModelCall | None:
    if isinstance(entry, Event):
        return entry.turnscope.model_call
    return entry.model_call if isinstance(entry, CompactionFailed) else None


def readable_text(entry: Entry) -> str:
    """What a search looks through: messages, tool calls and results, summaries and errors."""
    if not isinstance(entry, Event):
        return ""
    summary = entry.actions.compaction
    texts = [
        entry.text,
        summary.compacted_content.text if summary else None,
        entry.error_message,
        *(
            f"{call.name} {json.dumps(call.args, ensure_ascii=False, default=str)}"
            for call in entry.get_function_calls()
        ),
        *(each.text for each in entry.turnscope.observations or ()),
    ]
    return "\n".join(filter(None, texts))


def fold(text: str) -> str:
    """One form for text that differs only in case, character width or spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def append(db: Connection, info: SessionInfo, entry: Entry) -> None:
    """Numbers and inserts the entry, and advances `info`, which the caller then saves."""
    set_seq(entry, info.last_seq + 1)
    kind = _EVENT if isinstance(entry, Event) else entry.kind
    body = _serialise(kind, entry)
    db.execute(
        "INSERT INTO entries VALUES (?, ?, ?, ?, ?)",
        (info.number, entry.seq, kind, fold(readable_text(entry)), body),
    )
    info.advance(entry)


def read(db: Connection, info: SessionInfo, after: int, through: int | None) -> list[Entry]:
    return [_parse(*row) for row in _rows(db, info, after, through)]


def read_one(db: Connection, info: SessionInfo, seq: int) -> Entry | None:
    return next(iter(read(db, info, seq - 1, seq)), None)


def _rows(
    db: Connection, info: SessionInfo, after: int, through: int | None
) -> list[tuple[str, str]]:
    first = max(after, 0) + 1
    last = info.last_seq if through is None else min(through, info.last_seq)
    if first > last:
        return []
    rows = db.execute(
        "SELECT kind, body FROM entries WHERE session = ? AND seq BETWEEN ? AND ? ORDER BY seq",
        (info.number, first, last),
    ).fetchall()
    if len(rows) != last - first + 1:
        raise MissingRecordError
    return rows


def _serialise(kind: str, entry: Entry) -> str:
    """Refuses what could not be read back, since one such entry would close the whole session."""
    try:
        body = entry.model_dump_json(by_alias=True, exclude_none=True)
        if body.count("[") + body.count("{") > _SAFE_BRACKETS:
            _parse(kind, body)
    except ValueError as error:
        raise StorageError(
            f"An entry by {entry.author!r} cannot be stored: {plain_text(str(error))[:300]}",
            remedy="Keep to JSON data that is not deeply nested, and to valid Unicode.",
        ) from error
    return body


def _parse(kind: str, body: str) -> Entry:
    model = Event if kind == _EVENT else NOTE_CLASSES.get(kind, OpaqueNote)
    return upgrade(model.model_validate_json(body))


@dataclass(slots=True)
class _Loaded:
    log: list[Entry] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    chars: int = 0


class LogCache:
    """Recently used logs, so that a turn parses only what is new since the last."""

    def __init__(self) -> None:
        self._loaded: OrderedDict[int, _Loaded] = OrderedDict()
        self._chars = 0

    def load(self, db: Connection, info: SessionInfo) -> tuple[list[Entry], list[Event]]:
        """The whole log, and those of its events that ADK would have."""
        loaded = self._loaded.setdefault(info.number, _Loaded())
        self._loaded.move_to_end(info.number)
        for kind, body in _rows(db, info, len(loaded.log), None):
            entry = _parse(kind, body)
            loaded.log.append(entry)
            if isinstance(entry, Event) and not entry.turnscope.hidden:
                loaded.events.append(entry)
            loaded.chars += len(body)
            self._chars += len(body)
        while len(self._loaded) > _CACHED_SESSIONS and self._chars > _CACHED_CHARS:
            self._chars -= self._loaded.popitem(last=False)[1].chars
        return loaded.log.copy(), loaded.events.copy()
