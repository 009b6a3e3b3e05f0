"""A whole session as one value: what a fork copies and an export holds."""

import asyncio
import json
import time
from typing import Annotated, Any

from aiosqlite import Connection
from pydantic import Discriminator, Field, Tag
from pydantic_core import to_json

from webui.base.records import Record

from .. import Entry, Event, TurnStarted
from ..notes import NOTE_CLASSES, KnownNote, OpaqueNote
from . import artifacts, catalog, exchanges, log, state
from .artifacts import StoredArtifact
from .catalog import SessionInfo
from .exchanges import StoredExchange
from .keys import SessionKey, is_shared, owner
from .requests import StoredRequest, insert_pieces, listed
from .rows import fetch_all


def _entry_tag(entry: Any) -> str:
    kind = entry.get("kind") if isinstance(entry, dict) else getattr(entry, "kind", None)
    if kind is None:
        return "event"
    return "note" if str(kind) in NOTE_CLASSES else "opaque"


_TaggedEntry = Annotated[
    Annotated[Event, Tag("event")]
    | Annotated[KnownNote, Field(discriminator="kind"), Tag("note")]
    | Annotated[OpaqueNote, Tag("opaque")],
    Discriminator(_entry_tag),
]


class Lineage(Record):
    """What makes a session a fork. `SessionInfo` explains each field."""

    parent_id: str
    fork_seq: int
    label: str | None = None
    renamed: bool = False
    settings: dict[str, Any] = Field(default_factory=dict)


class SessionDump(Record):
    id: str
    app_name: str
    user_id: str
    title: str | None = None
    created: float | None = Field(default=None, ge=0)
    """When the session was made. Its forks tell it by this from a later one with the same id."""
    fork: Lineage | None = None
    state: dict[str, Any] = Field(default_factory=dict)
    log: list[_TaggedEntry]
    requests: list[StoredRequest] = Field(default_factory=list)
    exchanges: list[StoredExchange] = Field(default_factory=list)
    links: list[tuple[int, int]] = Field(default_factory=list)
    """Each is the previous link and a piece. `requests.py` explains both."""
    pieces: list[Any] = Field(default_factory=list)
    artifacts: list[StoredArtifact] = Field(default_factory=list)
    decisions: dict[str, Any] | None = None
    """In an export: the user's corrections, stand-ins and dismissals that bear on this log."""
    reviews: list[dict[str, Any]] | None = None
    """In an export: what a judge said of the session's turns, oldest first."""


async def dump(
    db: Connection, info: SessionInfo, through_seq: int | None, with_keys: bool
) -> SessionDump:
    """The session as it was after entry `through_seq`, or as it is."""
    entries = await asyncio.to_thread(
        (await log.read(db, info, 0, None)).parse, with_keys=with_keys
    )
    cut = len(entries) if through_seq is None else max(through_seq, 0)
    kept, later = entries[:cut], entries[cut:]
    result = SessionDump(
        id=info.id,
        app_name=info.app_name,
        user_id=info.user_id,
        title=info.title,
        created=info.created,
        fork=_lineage(info),
        state=_state_between(kept, later) if later else await state.read(db, info),
        log=kept,
        artifacts=_saved_before(later, await artifacts.read_all(db, info.key)),
    )
    await _dump_requests(db, info.number, result)
    return result


async def restore(
    db: Connection, key: SessionKey, dumped: SessionDump, rows: list[log.Row]
) -> SessionInfo:
    """Makes a new, isolated session. The rows are those of its log."""
    info = await catalog.insert(db, key, isolated=True, created=dumped.created)
    info.title = dumped.title
    if fork := dumped.fork:
        info.parent_id, info.fork_seq, info.label = fork.parent_id, fork.fork_seq, fork.label
        info.fork_settings, info.renamed = json.dumps(fork.settings), fork.renamed
    await log.append(db, info, rows)
    info.updated = time.time()
    await catalog.update(db, info)
    await state.write(db, info, state.serialise(state.lasting(dumped.state)))
    for artifact in dumped.artifacts:
        await artifacts.insert(db, owner(*key), artifact)
    await _restore_requests(db, info.number, dumped)
    return info


def _lineage(info: SessionInfo) -> Lineage | None:
    if info.parent_id is None:
        return None
    settings = json.loads(info.fork_settings) if info.fork_settings else {}
    return Lineage(
        parent_id=info.parent_id,
        fork_seq=info.fork_seq or 0,
        label=info.label,
        renamed=info.renamed,
        settings=settings,
    )


def _state_between(kept: list[Entry], later: list[Entry]) -> dict[str, Any]:
    # Other sessions change the shared keys too, so each turn's own record of them is the truth.
    next_turn = [entry for entry in later[:1] if isinstance(entry, TurnStarted)]
    values: dict[str, Any] = {}
    for entry in kept + next_turn:
        if isinstance(entry, TurnStarted):
            values = {name: value for name, value in values.items() if not is_shared(name)}
            values |= entry.shared_state
        values |= state.changes(entry)
    return values


def _saved_before(later: list[Entry], stored: list[StoredArtifact]) -> list[StoredArtifact]:
    first_later: dict[str, int] = {}
    for entry in reversed(later):
        if isinstance(entry, Event):
            first_later |= entry.actions.artifact_delta
    return [
        artifact
        for artifact in stored
        if artifact.filename not in first_later or artifact.version < first_later[artifact.filename]
    ]


async def _dump_requests(db: Connection, session: int, into: SessionDump) -> None:
    # Numbers only grow, so what the first requests need is the start of each table.
    into.requests = [each for each in await listed(db, session) if each.seq <= len(into.log)]
    into.exchanges = await exchanges.read(db, session, range(1, len(into.log) + 1))
    stored = [*into.requests, *into.exchanges]
    last_link = max((max(each.instructions, each.history) for each in stored), default=0)
    into.links = await fetch_all(
        db,
        "SELECT previous, piece FROM links WHERE session = ? AND id <= ? ORDER BY id",
        (session, last_link),
    )
    used = [piece for _, piece in into.links]
    used += [max(each.frame, each.tools) for each in stored]
    rows = await fetch_all(
        db,
        "SELECT body FROM pieces WHERE session = ? AND id <= ? ORDER BY id",
        (session, max(used, default=0)),
    )
    into.pieces = [json.loads(body) for (body,) in rows]


async def _restore_requests(db: Connection, session: int, dumped: SessionDump) -> None:
    await exchanges.restore(db, session, dumped.exchanges)
    await insert_pieces(db, session, 1, map(to_json, dumped.pieces))
    await db.executemany(
        "INSERT INTO links VALUES (?, ?, ?, ?)",
        ((session, number, *link) for number, link in enumerate(dumped.links, 1)),
    )
    await db.executemany(
        "INSERT INTO requests VALUES (:session, :seq, :frame, :tools, :instructions, :history)",
        ({"session": session, **request.model_dump()} for request in dumped.requests),
    )
