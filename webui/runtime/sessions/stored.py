"""The one implementation behind the in-memory and the SQLite session services."""

import asyncio
from contextlib import AbstractAsyncContextManager
from typing import Any
from weakref import WeakValueDictionary

from webui.base.plain import plain
from webui.log import Entry, Event
from webui.log.event import new_id
from webui.log.storage import SessionKey, SessionStore
from webui.log.storage.database import Database
from webui.log.storage.state import lasting
from webui.log.storage.store import LoadedSession

from .base_session_service import BaseSessionService, GetSessionConfig, ListSessionsResponse
from .session import Session


class StoredSessionService(BaseSessionService):
    def __init__(self, database: Database, *, refuse_stale: bool) -> None:
        self.store = SessionStore(database)
        """The workbench's way in. It is not public API."""
        self._refuse_stale = refuse_stale
        self._appending: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def create_session(
        self,
        *,
        app_name: str,
        user_id: str,
        state: dict[str, Any] | None = None,
        session_id: str | None = None,
    ) -> Session:
        key = SessionKey(app_name, user_id, (session_id or "").strip() or new_id())
        return _session(await self.store.create(key, lasting(plain(state or {}))))

    async def get_session(
        self,
        *,
        app_name: str,
        user_id: str,
        session_id: str,
        config: GetSessionConfig | None = None,
    ) -> Session | None:
        loaded = await self.store.load(SessionKey(app_name, user_id, session_id))
        if loaded is None:
            return None
        session = _session(loaded)
        if config and (since := config.after_timestamp) is not None:
            session.events = [event for event in session.events if event.timestamp >= since]
        if config and (count := config.num_recent_events) is not None:
            session.events = session.events[-count:] if count else []
        return session

    async def list_sessions(
        self, *, app_name: str, user_id: str | None = None
    ) -> ListSessionsResponse:
        overviews = await self.store.overviews(app_name, user_id)
        return ListSessionsResponse(sessions=[_session(each) for each in reversed(overviews)])

    async def delete_session(self, *, app_name: str, user_id: str, session_id: str) -> None:
        await self.store.delete(SessionKey(app_name, user_id, session_id))

    async def get_request(
        self, *, app_name: str, user_id: str, session_id: str, seq: int
    ) -> dict[str, Any] | None:
        return await self.store.request(SessionKey(app_name, user_id, session_id), seq)

    def claim(  # type: ignore[override]
        self, *, app_name: str, user_id: str, session_id: str
    ) -> AbstractAsyncContextManager[None]:
        """Also holds off other processes, and ends a turn that a dead one left open."""
        return self.store.claim(SessionKey(app_name, user_id, session_id))

    async def close(self) -> None:
        await self.store.close()

    async def _append_draft(self, session: Session, piece: Event) -> None:
        key = SessionKey(session.app_name, session.user_id, session.id)
        await self.store.append_draft(key, piece)

    async def _append(self, session: Session, entry: Entry, changes: dict[str, Any]) -> None:
        def committed() -> None:
            self._reflect(session, entry, changes)
            session._last_seq = entry.seq

        # One at a time, so that parallel agents neither look stale nor reorder the copy's log.
        async with self._appending.setdefault(id(session), asyncio.Lock()):
            await self.store.append(
                SessionKey(session.app_name, session.user_id, session.id),
                entry,
                after=session._last_seq if self._refuse_stale else None,
                committed=committed,
            )


def _session(loaded: LoadedSession) -> Session:
    session = Session.model_construct(
        id=loaded.info.id,
        app_name=loaded.info.app_name,
        user_id=loaded.info.user_id,
        state=loaded.state,
        events=loaded.events,
        log=loaded.log,
        last_update_time=loaded.info.updated,
    )
    session._last_seq = loaded.info.last_seq
    return session
