"""Our store, behind ADK's interface for sessions."""

from typing import Any

from google.adk.events import Event
from google.adk.sessions import BaseSessionService, Session
from google.adk.sessions.base_session_service import GetSessionConfig, ListSessionsResponse

from webui.log.storage import SessionKey
from webui.runtime import sessions

from .recorder import Recorder
from .translation import adk_session, our_event


class Sessions(BaseSessionService):
    """Serves one turn. The app's code may reach other sessions through it too."""

    def __init__(self, ours: sessions.BaseSessionService, recorder: Recorder) -> None:
        self._ours = ours
        self._recorder = recorder

    async def create_session(self, **options: Any) -> Session:
        return adk_session(await self._ours.create_session(**options))

    async def get_session(
        self, *, config: GetSessionConfig | None = None, **address: str
    ) -> Session | None:
        narrowing = sessions.GetSessionConfig(**config.model_dump()) if config else None
        session = await self._ours.get_session(**address, config=narrowing)
        return adk_session(session) if session else None

    async def list_sessions(self, **options: Any) -> ListSessionsResponse:
        found = await self._ours.list_sessions(**options)
        return ListSessionsResponse(sessions=[adk_session(each) for each in found.sessions])

    async def delete_session(self, **address: str) -> None:
        await self._ours.delete_session(**address)

    async def append_event(self, session: Session, event: Event) -> Event:
        event = await super().append_event(session, event)
        if event.partial:
            return event
        session.last_update_time = event.timestamp
        if self._recorder.watches(session):
            await self._recorder.record(event)
            return event
        key = SessionKey(session.app_name, session.user_id, session.id)
        other = await self._ours.get_session(app_name=key[0], user_id=key[1], session_id=key[2])
        if other is None:
            raise key.not_found()
        await self._ours.append_event(other, our_event(event))
        return event
