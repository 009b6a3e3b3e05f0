"""What a Runner needs of a session service."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from pydantic import Field

from webui.base.plain import plain
from webui.base.records import Options, Record
from webui.log import Entry, Event, Note
from webui.log.storage import SessionKey, log, state
from webui.log.storage.locks import ProcessLocks

from .session import Session

_claims = ProcessLocks()


class GetSessionConfig(Options):
    """Narrows `Session.events`."""

    num_recent_events: int | None = Field(default=None, ge=0)
    after_timestamp: float | None = None
    """Inclusive."""


class ListSessionsResponse(Record):
    sessions: list[Session] = Field(default_factory=list)
    """Least recently updated first, with their state but no events."""


class BaseSessionService(ABC):
    """A subclass writes the four abstract methods, and extends `append_event` to store events."""

    @abstractmethod
    async def create_session(
        self,
        *,
        app_name: str,
        user_id: str,
        state: dict[str, Any] | None = None,
        session_id: str | None = None,
    ) -> Session:
        """Raises `AlreadyExistsError` if the id is taken."""

    @abstractmethod
    async def get_session(
        self,
        *,
        app_name: str,
        user_id: str,
        session_id: str,
        config: GetSessionConfig | None = None,
    ) -> Session | None: ...

    @abstractmethod
    async def list_sessions(
        self, *, app_name: str, user_id: str | None = None
    ) -> ListSessionsResponse: ...

    @abstractmethod
    async def delete_session(self, *, app_name: str, user_id: str, session_id: str) -> None:
        """Does nothing if there is no such session."""

    async def append_event(self, session: Session, event: Event) -> Event:
        """Numbers and stores the event, and updates `session`. A partial event is passed over.

        `temp:` keys reach `session.state` only: they are taken out of the event.
        """
        if event.partial:
            return event
        changes = event.actions.state_delta
        if changes:
            event.actions.state_delta = plain(state.lasting(changes))
        await self._append(session, event, changes | plain(event.actions.state_delta))
        return event

    async def append_note(self, session: Session, note: Note) -> None:
        """Like `append_event`. Unless a subclass stores it, a note lasts as long as `session`."""
        await self._append(session, note, state.changes(note))

    async def append_entry(self, session: Session, entry: Entry) -> None:
        if not isinstance(entry, Event):
            await self.append_note(session, entry)
        elif entry.partial:
            await self._append_draft(session, entry)
        else:
            await self.append_event(session, entry)

    async def get_request(
        self, *, app_name: str, user_id: str, session_id: str, seq: int
    ) -> dict[str, Any] | None:
        """The body that was sent to the model for an entry, or None if none is kept."""
        return None

    @asynccontextmanager
    async def claim(self, *, app_name: str, user_id: str, session_id: str) -> AsyncIterator[None]:
        """Holds the session for one turn. Raises `SessionBusyError` if it is held already."""
        key = SessionKey(app_name, user_id, session_id)
        if not (release := _claims.acquire((id(self), key))):
            raise key.busy()
        try:
            yield
        finally:
            release()

    async def close(self) -> None:  # noqa: B027
        """Releases what the service holds open."""

    async def _append_draft(self, session: Session, piece: Event) -> None:  # noqa: B027
        """More of a streaming reply, for a service that can outlive the process."""

    async def _append(self, session: Session, entry: Entry, changes: dict[str, Any]) -> None:
        latest = (*session.log[-1:], *session.events[-1:])
        # A subclass may append the same event to its own copy too, which lacks the notes.
        log.set_seq(entry, max(entry.seq, 1, *(each.seq + 1 for each in latest)))
        self._reflect(session, entry, changes)

    @staticmethod
    def _reflect(session: Session, entry: Entry, changes: dict[str, Any]) -> None:
        """Brings the caller's copy up to date with an entry that has been stored."""
        if call := log.model_call(entry):
            call.request = None
        session.log.append(entry)
        if isinstance(entry, Event) and not entry.turnscope.hidden:
            session.events.append(entry)
        session.state.update(changes)
        session.last_update_time = entry.timestamp
