"""What a Runner needs of a memory service."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from pydantic import Field

from webui.base.records import Record
from webui.log import Event

from .memory_entry import MemoryEntry

if TYPE_CHECKING:
    from ..sessions import Session


class SearchMemoryResponse(Record):
    memories: list[MemoryEntry] = Field(default_factory=list)
    """The best match first."""


class BaseMemoryService(ABC):
    """Memories belong to one user of one app. As in ADK, only two methods are required."""

    @abstractmethod
    async def add_session_to_memory(self, session: "Session") -> None:
        """Remembers the session's messages, in place of what was remembered of it before."""

    @abstractmethod
    async def search_memory(
        self, *, app_name: str, user_id: str, query: str
    ) -> SearchMemoryResponse: ...

    async def add_events_to_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        events: Sequence[Event],
        session_id: str | None = None,
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        """Remembers these events' messages, each once."""
        raise NotImplementedError(f"{type(self).__name__} cannot add single events.")

    async def add_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        memories: Sequence[MemoryEntry],
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        """A memory replaces the one that has its id."""
        raise NotImplementedError(f"{type(self).__name__} cannot add single memories.")

    async def delete_memory(
        self, *, app_name: str, user_id: str, memory_id: str | None = None
    ) -> None:
        """Forgets one memory or, with no id, all of this user's."""
        raise NotImplementedError(f"{type(self).__name__} cannot delete memories.")

    async def close(self) -> None:  # noqa: B027
        """Releases what the service holds open."""
