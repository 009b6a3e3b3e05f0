"""What all the agents of one run share: the session, the services and the way into the log."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from webui.base.errors import LlmCallsLimitExceededError
from webui.log import Entry, Event, PendingCalls, ToolFinished

from ..artifacts import BaseArtifactService
from ..auth import BaseCredentialService
from ..memory import BaseMemoryService
from ..models.cache_config import ContextCacheConfig
from ..sessions import BaseSessionService, Session
from .run_config import RunConfig

if TYPE_CHECKING:
    from ..apps.compactor import Compactor
    from ..plugins.chain import PluginChain


_RECENT_EVENTS = 200
"""A result belongs to the latest call with its id, so older ids need not be searched for."""


class WorkInProgress(Protocol):
    async def store_cut_short(self) -> None:
        """Logs what there is so far, since no more will come."""


@dataclass(frozen=True, kw_only=True)
class Services:
    sessions: BaseSessionService
    artifacts: BaseArtifactService | None = None
    memory: BaseMemoryService | None = None
    credentials: BaseCredentialService | None = None


@dataclass(kw_only=True, eq=False)
class TurnContext:
    invocation_id: str
    session: Session
    services: Services
    plugins: PluginChain
    run_config: RunConfig
    show: Callable[[Entry], None]
    """Hands an entry to whoever runs the turn."""
    cache_config: ContextCacheConfig | None = None
    compactor: Compactor | None = None
    is_resumable: bool = False

    events: list[Event] = field(default_factory=list)
    """This invocation's events, with the hidden ones and those of its earlier runs."""
    pending: PendingCalls = field(default_factory=PendingCalls)
    finished_calls: dict[str, Event] = field(default_factory=dict)
    in_progress: dict[WorkInProgress, str | None] = field(default_factory=dict)
    """Model and tool calls that are under way, with their branches."""
    resumed: set[tuple[object, ...]] = field(default_factory=set)
    """The agents that have taken up their earlier work; if run again, they start afresh."""
    unavailable_toolsets: dict[int, str] = field(default_factory=dict)
    """What the model reads in place of each one's tools, by the toolset's `id`."""
    stored_errors: list[BaseException] = field(default_factory=list)
    ended_early: bool = False
    _model_calls: int = 0
    _writing: asyncio.Lock = field(default_factory=asyncio.Lock)

    @cached_property
    def call_ids(self) -> set[str | None]:
        """The ids of the tool calls of this turn and of the recent ones."""
        events = (*self.session.events[-_RECENT_EVENTS:], *self.events)
        return {call.id for event in events for call in event.get_function_calls()}

    def count_model_call(self) -> None:
        self._model_calls += 1
        if 0 < (limit := self.run_config.max_llm_calls) < self._model_calls:
            raise LlmCallsLimitExceededError(
                f"The turn needed more than {limit} model calls.",
                remedy="Look for a loop in the timeline, or raise RunConfig.max_llm_calls.",
            )

    def recall(self, entry: Entry) -> None:
        """Takes in an entry of this invocation."""
        if isinstance(entry, Event):
            self.events.append(entry)
            self.pending.add(entry)
        elif isinstance(entry, ToolFinished):
            self.finished_calls[entry.call_id] = entry.response

    async def store(self, entry: Entry) -> None:
        """Commits the entry, then shows it. Stop cannot come between the two."""
        writing = asyncio.ensure_future(self._write(entry))
        try:
            await asyncio.shield(writing)
        except asyncio.CancelledError:
            await writing
            raise

    async def _write(self, entry: Entry) -> None:
        async with self._writing:
            if isinstance(entry, Event):
                await self.services.sessions.append_event(self.session, entry)
            else:
                await self.services.sessions.append_note(self.session, entry)
            if entry.invocation_id == self.invocation_id:
                self.recall(entry)
            self.show(entry)
