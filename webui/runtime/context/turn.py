"""What all the agents of one run share: the session, the services and the way into the log."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Protocol

from webui.base.errors import LlmCallsLimitExceededError
from webui.log import Entry, Event, PendingCalls, ToolFinished, TurnStarted
from webui.log.storage.keys import is_shared
from webui.log.writer import TurnWriter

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

    earlier: Sequence[Entry] = ()
    """The entries of the turn's earlier runs."""
    writer: TurnWriter = field(init=False)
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

    def __post_init__(self) -> None:
        append = partial(self.services.sessions.append_entry, self.session)
        self.writer = TurnWriter(append, self._stored, self.invocation_id, self.earlier)
        for entry in self.earlier:
            self._recall(entry)
        self._drop_outdated_writes()

    @property
    def events(self) -> list[Event]:
        return self.writer.events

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

    def _drop_outdated_writes(self) -> None:
        """A finished call's changes wait for its response, and must not undo any made since.

        Another session may have changed the `user:` or `app:` state before this turn resumed.
        """
        seen: dict[str, Any] = {}
        for entry in self.earlier:
            if isinstance(entry, TurnStarted):
                seen = dict(entry.shared_state)
            elif isinstance(entry, Event):
                seen |= entry.actions.state_delta
            elif isinstance(entry, ToolFinished):
                result = self.finished_calls[entry.call_id] = entry.response.model_copy(deep=True)
                result.actions.state_delta = {
                    key: value
                    for key, value in result.actions.state_delta.items()
                    if not is_shared(key) or self.session.state.get(key) == seen.get(key)
                }

    def _stored(self, entry: Entry) -> None:
        if entry.invocation_id == self.invocation_id:
            self._recall(entry)
        self.show(entry)

    def _recall(self, entry: Entry) -> None:
        if isinstance(entry, Event):
            self.pending.add(entry)
        elif isinstance(entry, ToolFinished):
            self.finished_calls[entry.call_id] = entry.response
