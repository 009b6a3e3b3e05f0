"""One agent's place in a running turn."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

from webui.base.errors import AgentError, StateError
from webui.base.limits import MAX_AGENT_DEPTH
from webui.base.plain import plain, plain_text
from webui.log import Event, EventActions, Failure, Note
from webui.log.history import is_under

from ..artifacts import BaseArtifactService
from ..auth import BaseCredentialService
from ..memory import BaseMemoryService
from ..models import redact
from ..sessions import BaseSessionService, Session, State
from ..types import Content
from .run_config import RunConfig
from .turn import TurnContext

if TYPE_CHECKING:
    from ..nodes import BaseNode


@dataclasses.dataclass(kw_only=True, eq=False)
class InvocationContext:
    turn: TurnContext
    agent: BaseNode
    user_content: Content | None = None
    """The message that began the turn; for an isolated agent, its input."""
    branch: str | None = None
    isolation: str | None = None
    """If set, the model sees only `user_content` and this turn's events under that branch."""
    parent_call_id: str | None = None
    node_path: str = ""
    resume_from: int | None = None
    """If set, the agent takes up the work that it logged after this sequence number."""
    depth: int = 0
    has_transferred: bool = dataclasses.field(default=False, init=False)
    """Whether the agent has handed the turn to another in this run."""

    @property
    def invocation_id(self) -> str:
        return self.turn.invocation_id

    @property
    def session(self) -> Session:
        return self.turn.session

    @property
    def app_name(self) -> str:
        return self.session.app_name

    @property
    def user_id(self) -> str:
        return self.session.user_id

    @property
    def run_config(self) -> RunConfig:
        return self.turn.run_config

    @property
    def session_service(self) -> BaseSessionService:
        return self.turn.services.sessions

    @property
    def artifact_service(self) -> BaseArtifactService | None:
        return self.turn.services.artifacts

    @property
    def memory_service(self) -> BaseMemoryService | None:
        return self.turn.services.memory

    @property
    def credential_service(self) -> BaseCredentialService | None:
        return self.turn.services.credentials

    @property
    def is_resumable(self) -> bool:
        return self.turn.is_resumable

    @property
    def end_invocation(self) -> bool:
        """Set it to end the turn after the present step."""
        return self.turn.ended_early

    @end_invocation.setter
    def end_invocation(self, value: bool) -> None:
        self.turn.ended_early = value

    def replace(self, **changes: Any) -> InvocationContext:
        return dataclasses.replace(self, **changes)

    def resuming(self, seq: int | None) -> InvocationContext:
        """For a child that takes up its work after `seq`, or with None starts afresh."""
        return self.replace(resume_from=seq)

    def enter(self, agent: BaseNode) -> InvocationContext:
        """The context in which `agent` runs, one level further in."""
        if self.depth >= MAX_AGENT_DEPTH:
            raise AgentError(
                f"Agents handed the turn on more than {MAX_AGENT_DEPTH} times.",
                remedy=f"Look in the timeline for a cycle through {agent.name}.",
            )
        identity = (agent.name, self.branch, self.parent_call_id, self.resume_from)
        resume_from = None if identity in self.turn.resumed else self.resume_from
        self.turn.resumed.add(identity)
        return self.replace(agent=agent, resume_from=resume_from, depth=self.depth + 1)

    def events_after(self, seq: int) -> list[Event]:
        """This invocation's later events, in this branch and the branches under it."""
        return [event for event in self.turn.events if event.seq > seq and self._holds(event)]

    def earlier_work(self) -> list[Event]:
        """The agent's own events from before the pause; empty unless it is resuming."""
        if self.resume_from is None:
            return []
        events = self.events_after(self.resume_from)
        return [e for e in events if e.author == self.agent.name and e.branch == self.branch]

    @property
    def is_paused(self) -> bool:
        """Whether a call in this branch waits for the user."""
        return any(each.blocks and self._holds(each.event) for each in self.turn.pending.values())

    def _holds(self, event: Event) -> bool:
        same_call = event.turnscope.parent_call_id == self.parent_call_id
        return same_call and is_under(event.branch, self.branch)

    def new_event(self, **fields: Any) -> Event:
        event = Event(
            invocation_id=self.invocation_id, author=self.agent.name, branch=self.branch, **fields
        )
        event.node_info.path = self.node_path
        return event

    def error_event(self, error: BaseException) -> Event | None:
        """The event that reports `error`, unless one further in has done so."""
        if any(error is stored for stored in self.turn.stored_errors):
            return None
        self.turn.stored_errors.append(error)
        failure = Failure.from_exception(error)
        message = plain_text(redact(str(error)))
        event = self.new_event(error_code=failure.error_type, error_message=message)
        event.turnscope.failure = failure
        return event

    async def checkpoint(self, actions: EventActions) -> Event | None:
        """An event to yield if the app is resumable. If not, ADK has none, so it is hidden."""
        event = self.new_event(actions=actions)
        if self.is_resumable:
            return event
        event.turnscope.hidden = True
        await self.record(event)
        return None

    async def publish(self, event: Event) -> None:
        """Passes an event that an agent has yielded through the plugins and into the log."""
        event.invocation_id = event.invocation_id or self.invocation_id
        event.author = event.author or self.agent.name
        changed = await self.turn.plugins.first("on_event", invocation_context=self, event=event)
        if changed is not None:
            # In place, since the agent goes on with the object that it yielded.
            for name in changed.model_fields_set - {"id", "invocation_id", "turnscope"}:
                setattr(event, name, getattr(changed, name))
        await self.record(event)

    async def record(self, event: Event) -> None:
        if self.parent_call_id is not None:
            event.turnscope.parent_call_id = self.parent_call_id
            event.turnscope.hidden = True
        if self.run_config.custom_metadata:
            event.custom_metadata = self.run_config.custom_metadata | (event.custom_metadata or {})
        if event.partial:
            self.turn.writer.stream(event)
            return
        make_storable(event)
        await self.turn.writer.write(event)

    async def store_cut_short(self) -> None:
        """Logs what the cancelled calls of this branch, and of those under it, had come to."""
        for work, branch in list(self.turn.in_progress.items()):
            if is_under(branch, self.branch):
                del self.turn.in_progress[work]
                await work.store_cut_short()

    async def note(self, note: Note) -> None:
        note.invocation_id = self.invocation_id
        note.author = note.author or self.agent.name
        note.branch = self.branch
        note.parent_call_id = self.parent_call_id
        await self.turn.writer.write(note)


def make_storable(event: Event) -> None:
    """Makes the values that user code put in the event plain, so they read the same on disk."""
    changes = event.actions.state_delta
    event.actions.state_delta = changes | lasting_state(changes)
    event.output = plain(event.output)
    event.custom_metadata = plain(event.custom_metadata)
    for part in event.content.parts if event.content else ():
        part.text = plain(part.text)
        if part.function_call:
            part.function_call.args = plain(part.function_call.args)


def snapshot_of(event: Event) -> Event:
    """A copy fit for the log. Code that still runs may change the event's own state values."""
    kept = lasting_state(event.actions.state_delta)
    actions = event.actions.model_copy(update={"state_delta": kept})
    snapshot = event.model_copy(update={"actions": actions})
    make_storable(snapshot)
    return snapshot


def lasting_state(delta: dict[str, Any]) -> dict[str, Any]:
    """A plain copy of the changes that are stored. `temp:` values are not, so may be anything."""
    lasting = {}
    for key, value in delta.items():
        if not key.startswith(State.TEMP_PREFIX):
            try:
                lasting[key] = plain(value, only_data=True)
            except ValueError as error:
                raise StateError(
                    f"state[{key!r}] cannot be stored: {error}.",
                    remedy="Store JSON data. A key that starts with temp: may hold anything.",
                ) from error
    return lasting
