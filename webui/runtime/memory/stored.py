"""The one implementation behind the in-memory and the SQLite memory services."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from aiosqlite import Connection

from webui.base.keys import redact, seal, unseal
from webui.base.plain import plain
from webui.log import Event, live_events
from webui.log.event import new_id
from webui.log.storage.database import Database
from webui.log.storage.keys import owner
from webui.log.storage.rows import fetch_all

from ..types import Content
from ._keywords import keywords, query_keywords
from .base_memory_service import BaseMemoryService, SearchMemoryResponse
from .memory_entry import MemoryEntry

if TYPE_CHECKING:
    from ..sessions import Session


class StoredMemoryService(BaseMemoryService):
    """A memory matches if it shares a keyword with the query. Rare keywords count for more."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def add_session_to_memory(self, session: "Session") -> None:
        whose = owner(session.app_name, session.user_id)
        memories = _messages(live_events(session.events))

        async def work(db: Connection) -> None:
            await db.execute(
                "DELETE FROM memories WHERE owner = ? AND session_id = ?", (whose, session.id)
            )
            await _insert(db, whose, session.id, memories, None)

        await self._database.write(work)

    async def add_events_to_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        events: Sequence[Event],
        session_id: str | None = None,
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        whose, memories = owner(app_name, user_id), _messages(events)
        await self._database.write(
            lambda db: _insert(db, whose, session_id, memories, custom_metadata)
        )

    async def add_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        memories: Sequence[MemoryEntry],
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        whose = owner(app_name, user_id)
        await self._database.write(lambda db: _insert(db, whose, None, memories, custom_metadata))

    async def delete_memory(
        self, *, app_name: str, user_id: str, memory_id: str | None = None
    ) -> None:
        async def work(db: Connection) -> None:
            await db.execute(
                "DELETE FROM memories WHERE owner = ? AND id = coalesce(?, id)",
                (owner(app_name, user_id), memory_id),
            )

        await self._database.write(work)

    async def search_memory(
        self, *, app_name: str, user_id: str, query: str
    ) -> SearchMemoryResponse:
        wanted = query_keywords(query)

        async def work(db: Connection) -> list[MemoryEntry]:
            rows = await fetch_all(
                db,
                "SELECT keywords, body FROM memories WHERE owner = ? ORDER BY rowid",
                (owner(app_name, user_id),),
            )
            matches = [(hit, body) for words, body in rows if (hit := wanted & {*words.split()})]
            counts = Counter(word for hit, _ in matches for word in hit)
            matches.sort(key=lambda match: -sum(1 / counts[word] for word in sorted(match[0])))
            bodies = (unseal(body, with_keys=True) for _, body in matches)
            return [MemoryEntry.model_validate_json(body) for body in bodies]

        return SearchMemoryResponse(memories=await self._database.read(work))

    async def close(self) -> None:
        await self._database.close()


def _messages(events: Iterable[Event]) -> list[MemoryEntry]:
    return [
        MemoryEntry(
            content=Content.from_text(event.text, role=event.content.role or "user"),
            id=event.id,
            author=event.author,
            timestamp=datetime.fromtimestamp(event.timestamp, UTC).isoformat(),
        )
        for event in events
        if event.content and event.text
    ]


async def _insert(
    db: Connection,
    whose: str,
    session_id: str | None,
    memories: Iterable[MemoryEntry],
    custom_metadata: Mapping[str, object] | None,
) -> None:
    for given in memories:
        metadata = plain({**(custom_metadata or {}), **given.custom_metadata})
        memory = given.model_copy(update={"id": given.id or new_id(), "custom_metadata": metadata})
        await db.execute(
            "INSERT OR REPLACE INTO memories VALUES (?, ?, ?, ?, ?)",
            (
                *(whose, memory.id, session_id),
                " ".join(keywords(redact(memory.content.text))),
                seal(memory.model_dump_json(by_alias=True, exclude_none=True)),
            ),
        )
