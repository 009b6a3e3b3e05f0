"""What a turn's model, tools and user did, read from the log so that it can be played again."""

import asyncio
from collections.abc import Iterable
from typing import Any

from pydantic import AliasChoices, Field

from webui.base.records import Record
from webui.base.yaml_files import Data
from webui.insights.requests import Request, is_whole, unified_diff
from webui.log import Event, EventActions, Observation, PendingCalls, ToolConfirmation
from webui.log.content import FunctionCall, Part
from webui.log.exchange import Exchange, WireReply
from webui.log.model_call import ModelCall
from webui.log.notes import ApiCall, NodeFinished
from webui.log.pending import subject_of
from webui.log.response import LlmResponse
from webui.log.storage import SessionKey, SessionStore
from webui.log.turns import ToolRun, Turn, Turns
from webui.runtime.artifacts import BaseArtifactService

from .comparing import comparable, comparable_whole, with_route, without_keys
from .injected import is_tampered, was_held_back
from .nodes import node_call

SUMMARISER = ""
"""The agent name under which the summariser calls its model."""
API_CALLER = "the provider's other APIs"
"""The agent name for a watched program's calls that ask for no reply, such as embeddings."""


class RecordedReply(Record):
    """What the model said to one request."""

    seq: int
    agent: str
    branch: str | None = None
    parent_call_id: str | None = None
    model: str
    client: str | None = None
    scripted: bool | None = None
    response: LlmResponse
    request: Request | None = None
    """As `comparable` gives it. None when the whole request is not known."""
    overflowed: bool = False
    """True when the provider first said that the context was full."""
    wire: WireReply | None = Field(default=None, validation_alias=AliasChoices("wire", "failure"))
    """The bytes that a watched program got. Release 0.2 kept them only for a `failure`."""
    sent: Request | None = None
    """A watched program's whole request, as `with_route` gives it. It stands for `request`."""
    began: float = 0
    """When a watched program sent the request. The log orders calls by their turns instead."""

    def expected(self) -> Request | None:
        """The recorded request, in the form in which it is compared."""
        return self.request if self.sent is None else self.form_of(self.sent)

    def form_of(self, request: Request) -> Request:
        return comparable(request) if self.sent is None else comparable_whole(request)

    def difference(self, request: Request) -> str:
        """A diff from the recorded request to this one. It is empty if they read the same."""
        if request == self.sent or (request := without_keys(request)) == self.sent:
            return ""
        expected, asked = self.expected(), self.form_of(request)
        return "" if expected in (None, asked) else unified_diff(expected or {}, asked)


class RecordedResult(Record):
    """What a tool gave for one call, and what it changed."""

    seq: int
    call: FunctionCall
    confirmed: bool | None = None
    """The user's answer, if they had been asked."""
    observation: Observation | None = None
    """None when a long-running tool returned nothing, and so paused the turn."""
    response: dict[str, Any] = Field(default_factory=dict)
    actions: EventActions
    artifacts: dict[str, Part] = Field(default_factory=dict)
    confirmation: ToolConfirmation | None = None
    """The question that the tool put to the user, if it asked instead of running."""
    ran_agent: bool = False
    """True when an agent, or another node of a workflow, ran inside the call."""
    node_events: list[Event] | None = None
    """What a workflow's function node gave. It is None for a tool."""

    @property
    def is_injected(self) -> bool:
        return self.observation is not None and self.observation.origin == "injected"

    @property
    def is_genuine(self) -> bool:
        return self.observation is None or not is_tampered(self.observation)


class UserReply(Record):
    """The user's reply to a call that waited: an approval, an input or a late result."""

    to: str
    """The tool, or `adk_request_input` for a workflow's question."""
    response: Data
    with_next: bool = False
    """True when it was sent in one message with the next reply."""
    seq: int = Field(default=0, exclude=True)
    args: dict[str, Any] | None = Field(default=None, exclude=True)
    """When set, the reply is only for a call with these arguments."""


class Recording(Record):
    replies: list[RecordedReply] = Field(default_factory=list)
    results: list[RecordedResult] = Field(default_factory=list)
    branch_order: list[str | None] = Field(default_factory=list)
    """The branch of each reply and result; empty when there is only one."""


class RecordingReader:
    """Reads, besides a session's turns, what its log only points to: requests and files."""

    def __init__(
        self, store: SessionStore, artifacts: BaseArtifactService, key: SessionKey
    ) -> None:
        self._store = store
        self._artifact_service = artifacts
        self._key = key

    def of(self, session_id: str) -> "RecordingReader":
        """The reader of another of the same user's sessions."""
        key = self._key._replace(session_id=session_id)
        return RecordingReader(self._store, self._artifact_service, key)

    async def turns(self, after: int = 0) -> Turns:
        return Turns(await self._store.read(self._key, after=after, with_keys=True))

    async def came_from(self, session_id: str) -> bool:
        """Whether that session, which this one was copied from, is still there."""
        info = await self._store.info(self._key)
        return bool(info and await self._store.forerunner(info, session_id))

    async def ancestors(self) -> list["RecordingReader"]:
        """Those that are still there, the oldest first."""
        info = await self._store.info(self._key)
        parent = await self._store.forerunner(info, info.parent_id) if info else None
        return [*await self.of(parent.id).ancestors(), self.of(parent.id)] if parent else []

    async def replies(self, turn: Turn, *, with_failures: bool = False) -> list[RecordedReply]:
        """`with_failures` is for a watched program, whose own code has to meet them again."""
        replies, overflowed = [], False
        seqs = range(turn.started.seq, turn.entries[-1].seq + 1)
        stored = await self._store.exchanges(self._key, seqs) if turn.started.conversation else []
        exchanges = {each.id: each for each in stored}
        for event in turn.entries:
            if isinstance(event, ApiCall) and (with_failures or not event.problem):
                exchange = exchanges.get(event.exchange)
                replies += [_from_wire(exchange, event.seq)] if exchange else []
            if not isinstance(event, Event):
                continue
            details, call = event.turnscope, event.turnscope.model_call
            if call is None or details.cut == "stopped":
                continue
            if attempts := [exchanges[id] for id in call.exchanges or () if id in exchanges]:
                wanted = attempts if with_failures else [] if details.failure else attempts[-1:]
                replies += [_from_wire(each, event.seq, event) for each in wanted]
                continue
            failures = (call.failed_replies or []) if with_failures else []
            if details.failure and not failures:
                continue
            reply, request = _reply(event, call), await self._store.request(self._key, event.seq)
            reply.request = comparable(request) if request and is_whole(request) else None
            failed = reply.model_copy(update={"response": LlmResponse()})
            replies += [failed.model_copy(update={"wire": each}, deep=True) for each in failures]
            if not details.failure:
                reply.overflowed = overflowed
                replies.append(reply)
                summary = details.summary
                overflowed = summary is not None and summary.trigger == "context_full"
        return replies

    async def results(self, turns: Iterable[Turn]) -> list[RecordedResult]:
        results = []
        for turn in turns:
            await asyncio.sleep(0)  # A long session must not freeze the page.
            with_agents = {event.turnscope.parent_call_id for event in turn.events}
            for run in turn.tool_runs():
                if not (run.observation and was_held_back(run.observation)):
                    results.append(await self._result(run, run.call.id in with_agents))
            nodes = [entry for entry in turn.entries if isinstance(entry, NodeFinished)]
            paths = {each.path for each in nodes} | {each.node_info.path for each in turn.events}
            parents = {path.rpartition("/")[0] for path in paths}
            results += [await self._node_result(each, each.path in parents) for each in nodes]
        return results

    async def _node_result(self, node: NodeFinished, ran_nodes: bool) -> RecordedResult:
        saved = {k: v for event in node.events for k, v in event.actions.artifact_delta.items()}
        return RecordedResult(
            seq=node.seq,
            call=node_call(node),
            actions=EventActions(),
            artifacts=await self._artifacts(saved),
            ran_agent=ran_nodes,
            node_events=node.events,
        )

    async def _result(self, run: ToolRun, ran_agent: bool) -> RecordedResult:
        actions, changes = run.event.actions, run.observation or run.event.actions
        responses = {each.id: each.response for each in run.event.get_function_responses()}
        return RecordedResult(
            seq=run.seq,
            call=run.call,
            confirmed=run.confirmed,
            observation=run.observation,
            response=responses.get(run.call.id, {}),
            actions=EventActions(
                state_delta=changes.state_delta or {},
                transfer_to_agent=actions.transfer_to_agent,
                escalate=actions.escalate,
                skip_summarization=actions.skip_summarization,
            ),
            artifacts=await self._artifacts(changes.artifact_delta or {}),
            confirmation=actions.requested_tool_confirmations.get(run.call.id or ""),
            ran_agent=ran_agent,
        )

    async def _artifacts(self, versions: dict[str, int]) -> dict[str, Part]:
        """A file that has been deleted since is left out."""
        load = self._artifact_service.load_artifact
        return {
            name: part
            for name, version in versions.items()
            if (part := await load(**self._key._asdict(), filename=name, version=version))
        }


def user_replies(turn: Turn) -> list[UserReply]:
    waiting, replies = PendingCalls(), []
    for event in turn.events:
        answers = event.get_function_responses() if event.author == "user" else []
        for answer in answers:
            if pending := waiting.get(answer.id or ""):
                subject = subject_of(pending.call)
                reply = UserReply(to=subject.name, response=answer.response, seq=event.seq)
                reply.args, reply.with_next = subject.args, answer is not answers[-1]
                replies.append(reply)
        waiting.add(event)
    return replies


def _from_wire(exchange: Exchange, seq: int, event: Event | None = None) -> RecordedReply:
    """Calls that are no part of a conversation may come in any order, so each is a branch."""
    reply = RecordedReply(
        seq=seq, agent=API_CALLER, branch=exchange.id, model="", response=LlmResponse()
    )
    if event and (call := event.turnscope.model_call) and exchange.method == "POST":
        reply.agent = "the summariser" if event.actions.compaction else event.author
        reply.branch = exchange.id if event.actions.compaction else event.branch
        reply.model, reply.scripted = call.model, call.scripted
    reply.wire, reply.sent = exchange.reply, with_route(exchange.request, exchange.url)
    reply.began = exchange.began
    return reply


def _reply(event: Event, call: ModelCall) -> RecordedReply:
    details, summary = event.turnscope, event.actions.compaction
    response = LlmResponse(
        content=call.reply or (summary.compacted_content if summary else event.content),
        finish_reason=event.finish_reason,
        usage_metadata=event.usage_metadata,
        model_version=event.model_version,
    )
    response.turnscope.cut = details.cut
    return RecordedReply(
        seq=event.seq,
        agent=SUMMARISER if summary else event.author,
        branch=None if summary else event.branch,
        parent_call_id=details.parent_call_id,
        model=call.model,
        client=call.client,
        scripted=call.scripted,
        response=response,
    )
