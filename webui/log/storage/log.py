"""The `entries` table: each session's append-only log."""

import threading
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from aiosqlite import Connection
from pydantic import BaseModel

from webui.base.errors import StorageError
from webui.base.keys import redact, seal, unseal
from webui.base.plain import plain_text
from webui.base.words import fold

from .. import CompactionFailed, Entry, Event, ModelCall
from ..notes import NOTE_CLASSES, OpaqueNote
from . import files, state
from .catalog import SessionInfo
from .failures import MissingRecordError
from .rows import Rows, fetch_all
from .search_text import readable_text

_EVENT = "event"

_SAFE_BRACKETS = 150
"""JSON with no more brackets than this stays within the 200 levels that pydantic parses."""

_CACHED_SESSIONS = 4
_CACHED_CHARS = 500_000
"""Beyond the latest few sessions, logs stay loaded up to this much JSON: about 5 MB of objects."""


def set_seq(entry: Entry, seq: int) -> None:
    (entry.turnscope if isinstance(entry, Event) else entry).seq = seq


def model_call(entry: Entry) -> ModelCall | None:
    if isinstance(entry, Event):
        return entry.turnscope.model_call
    return entry.model_call if isinstance(entry, CompactionFailed) else None


def without_keys(entry: Entry) -> Entry:
    """An entry that an earlier release stored, or whose key we have met since, may hold one."""
    body = redact(given := _serialise(entry))
    return entry if body is given else type(entry).model_validate_json(body)


@dataclass(frozen=True, slots=True)
class Row:
    """An entry that is numbered and ready to be inserted."""

    entry: Entry
    shown: Entry
    """The entry as readers will see it, with no key in it."""
    kind: str
    search_text: str
    body: str
    state: Rows
    attached: dict[bytes, bytes]

    @classmethod
    def of(cls, entry: Entry, seq: int) -> "Row":
        set_seq(entry, seq)
        kind = _EVENT if isinstance(entry, Event) else entry.kind
        referring, attached = files.taken_out(entry)
        body = seal(given := _serialise(referring))
        shown = entry if body is given else _parse(kind, body, with_keys=False)
        changes = state.serialise(state.changes(entry))
        search_text = fold(readable_text(shown, files_from=entry))
        return cls(entry, shown, kind, search_text, body, changes, attached)


@dataclass(frozen=True, slots=True)
class Unparsed:
    """Entries as they were read, with all that is needed to parse them after the transaction."""

    rows: Rows
    attached: files.Files

    def parse(self, *, with_keys: bool = False) -> list[Entry]:
        """`with_keys` is for what goes back to the app, and never for what is shown or shared."""
        entries = [_parse(kind, body, with_keys) for kind, body in self.rows]
        files.put_back(entries, self.attached)
        return entries


async def append(db: Connection, info: SessionInfo, new: Sequence[Row]) -> None:
    """Inserts the entries and advances `info`, which the caller then saves."""
    await append_many(db, [(info, new)])


async def append_many(db: Connection, logs: Sequence[tuple[SessionInfo, Sequence[Row]]]) -> None:
    new = [(info, row) for info, rows in logs for row in rows]
    await db.executemany(
        "INSERT INTO entries VALUES (?, ?, ?, ?, ?)",
        [(info.number, row.entry.seq, row.kind, row.search_text, row.body) for info, row in new],
    )
    for info, row in new:
        await files.write(db, info.number, row.attached)
        info.advance(row.shown)


async def read(db: Connection, info: SessionInfo, after: int, through: int | None) -> Unparsed:
    stored = await _rows(db, info, after, through)
    return Unparsed(stored, await files.read(db, info.number, stored))


async def _rows(db: Connection, info: SessionInfo, after: int, through: int | None) -> Rows:
    first = max(after, 0) + 1
    last = info.last_seq if through is None else min(through, info.last_seq)
    if first > last:
        return []
    found = await fetch_all(
        db,
        "SELECT kind, body FROM entries WHERE session = ? AND seq BETWEEN ? AND ? ORDER BY seq",
        (info.number, first, last),
    )
    if len(found) != last - first + 1:
        raise MissingRecordError
    return found


class _AnyObject(BaseModel):
    """Parsing into this model checks the parser's limits quickly, since it keeps no field."""


def _serialise(entry: Entry) -> str:
    """Refuses what could not be read back, since one such entry would close the whole session."""
    try:
        body = entry.model_dump_json(by_alias=True, exclude_none=True)
        if body.count("[") + body.count("{") > _SAFE_BRACKETS:
            _AnyObject.model_validate_json(body)
    except ValueError as error:
        raise StorageError(
            f"An entry by {entry.author!r} cannot be stored: {plain_text(str(error))[:300]}",
            remedy="Keep to JSON data that is not deeply nested, and to valid Unicode.",
        ) from error
    return body


def _parse(kind: str, body: str, with_keys: bool) -> Entry:
    model = Event if kind == _EVENT else NOTE_CLASSES.get(kind, OpaqueNote)
    return model.model_validate_json(unseal(body, with_keys=with_keys))


@dataclass(slots=True)
class LoadedLog:
    log: list[Entry] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    chars: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def extended(self, after: int, news: Unparsed) -> tuple[list[Entry], list[Event]]:
        """The log up to the last of these rows, and those of its events that ADK would have."""
        entries, stored = news.parse(with_keys=True), news.rows
        last_seq = after + len(stored)
        with self._lock:
            self.chars += sum(len(each.data) for each in news.attached.values() if each)
            # Another reader may have been quicker, or have read further.
            for entry in entries[len(self.log) - after :]:
                self.log.append(entry)
                self.chars += len(stored[len(self.log) - after - 1][1])
                if isinstance(entry, Event) and not entry.turnscope.hidden:
                    self.events.append(entry)
            count = bisect_right(self.events, last_seq, key=attrgetter("seq"))
            return self.log[:last_seq], self.events[:count]


class LogCache:
    """Recently used logs, so that a turn parses only what is new since the last."""

    def __init__(self) -> None:
        self._loaded: OrderedDict[int, LoadedLog] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, info: SessionInfo) -> LoadedLog:
        with self._lock:
            loaded = self._loaded
            wanted = loaded.setdefault(info.number, LoadedLog())
            loaded.move_to_end(info.number)
            chars = sum(each.chars for each in loaded.values())
            while len(loaded) > _CACHED_SESSIONS and chars > _CACHED_CHARS:
                chars -= loaded.popitem(last=False)[1].chars
        return wanted
