"""Forks a conversation without running the program: its stored requests are sent again."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Self

from pydantic_core import to_json

from webui.base.errors import StepLimitError, TurnscopeError
from webui.dialects import Json, dialect_named, dialect_of
from webui.experiments.calls import HeldBack, ToolCall
from webui.experiments.faults import Fault
from webui.experiments.recording import RecordedResult
from webui.experiments.setup import ForkPoint
from webui.hosting.driver import TurnRequest
from webui.log import Entry, Event, ModelCall
from webui.log.content import FunctionCall
from webui.log.history import Speaker
from webui.log.response import LlmResponse
from webui.log.turns import Turns

from . import problems
from .calls import Call
from .conversation import Conversation
from .endpoints import Endpoints
from .messages import Request, Response
from .rebuilder import FirstTurn, Placed
from .relay import Relay
from .results import Replacement
from .swaps import with_question
from .tampering import Tamperer, broken_result

_MOST_CALLS = 10
"""A fork makes at most so many new calls, since no program is there to end its loop."""


class SupplyingTamperer(Tamperer):
    """No tool runs, so every result is supplied: recorded, edited, broken or held back."""

    due = Speaker("")
    """Whose reply the next request gets, for as long as there are recorded ones."""
    conversation: Conversation | None = None

    async def replacement(self, call: FunctionCall) -> Replacement | None:
        match await self.experiment.on_tool_call(ToolCall("", call.name, dict(call.args))):
            case Fault() as fault:
                return broken_result(fault)
            case RecordedResult() as recorded if recorded.observation:
                return self.recorded_result(recorded)
        return Replacement(f"Error: {HeldBack(call.name)}", "injected", "held_back", is_error=True)

    def speaker(self, call: Call, conversation: Conversation) -> Speaker:
        self.conversation = conversation
        return self.due

    def note_replaced(self, placed: Placed) -> None:
        """No real tool has run, so there is nothing to warn of."""


class Resender:
    """Plays the program's part in a fork: sends its stored requests, and follows the replies."""

    def __init__(
        self, request: TurnRequest, turns: Turns, events: list[Event], to: Request
    ) -> None:
        """The `events` are the replies of one conversation in one of the original's turns."""
        turn = turns.holding(events[0].seq)
        self._is_part_of_run = turns.has_other_calls(events[0].seq)
        self._request = request
        self._turn = turn
        self._events = events
        self._address = to
        is_own = events[0].branch == turn.started.conversation
        self.first_turn = FirstTurn(
            message=request.message if is_own else None,
            state=request.state_delta or {},
            conversation=events[0].branch or "",
            author=events[0].author,
            follows=bool(turn.started.follows),
            has_past=is_own and not request.experiment.setup.message,
        )

    @classmethod
    async def of(cls, request: TurnRequest, point: ForkPoint, endpoints: Endpoints) -> Self:
        """It speaks for the agent that the fork point belongs to, which may be a sub-agent."""
        store, key = request.services.store, request.key._replace(session_id=point.session_id)
        turns = Turns(await store.read(key))
        turn = turns.holding(point.seq)
        at = next(each for each in turn.entries if each.seq >= point.seq)
        branch = at.branch or turn.started.conversation
        events = [e for e in turn.events if e.branch == branch and not e.actions.compaction]
        events = [each for each in events if each.turnscope.model_call]
        events = [each for each in events[:-1] if not each.error_code] + events[-1:]
        body = await store.request(key, events[0].seq) if events else None
        if not (body and turn.started.conversation):
            raise TurnscopeError(
                "This turn holds no watched call to a model, so there is nothing to ask again.",
                remedy="Run the program again.",
                case="no_watched_call",
            )
        record = _record_of(events[0])
        dialect = dialect_named(record.dialect) if record.dialect else dialect_of(body)
        return cls(request, turns, events, endpoints.request_to(record, dialect))

    async def __call__(self, relay: Relay, stop: asyncio.Event) -> TurnscopeError | None:
        asking, stopped = (
            asyncio.ensure_future(self._ask(relay)),
            asyncio.ensure_future(stop.wait()),
        )
        await asyncio.wait([asking, stopped], return_when=asyncio.FIRST_COMPLETED)
        relay.rebuilder.interruption.is_stopping = stop.is_set()
        stopped.cancel()
        asking.cancel()
        await asyncio.wait([asking])
        if self._is_part_of_run and (conversation := _tamperer_of(relay).conversation):
            conversation.write(problems.part_of_run())
        return None if asking.cancelled() else asking.result()

    async def _ask(self, relay: Relay) -> TurnscopeError | None:
        tamperer, recorded = _tamperer_of(relay), iter(self._events)
        body = await self._body_of(event := next(recorded))
        if (message := self._request.experiment.setup.message) and self._turn.message:
            asked, body = body, with_question(body, self._turn.message.text, message)
            if body == asked and message != self._turn.message.text:
                return problems.question_not_found()
        for _ in range(len(self._events) + _MOST_CALLS):
            tamperer.due = Speaker(event.author, event.branch, event.turnscope.parent_call_id)
            with suppress(ConnectionError):  # The relay has recorded it.
                await relay.handle(replace(self._address, body=to_json(body)), _drain)
            conversation, sent = tamperer.conversation, relay.recorder.last
            if not (
                conversation and sent and (conversation.is_busy or conversation.possible_calls)
            ):
                return None
            if sent.record.origin == "replayed" and (following := next(recorded, None)):
                self._repeat_sub_agents(conversation, event, following)
                body = await self._body_of(event := following)
                if isinstance(stored_id := body.get("previous_response_id"), str):
                    conversation.reply_id = stored_id  # A reply that is written anew has another.
                    relay.rebuilder.conversations.add(conversation)
            elif self._needs_results(conversation):
                body = _followed(sent, conversation)
            else:
                return None
        if tamperer.conversation:
            tamperer.conversation.open_calls = []
        return StepLimitError(
            f"The model was still calling tools after {_MOST_CALLS} more steps.",
            remedy="Run the program again, with the change made in its code.",
            case="watched",
        )

    async def _body_of(self, event: Event) -> Json:
        point = self._request.experiment.setup.replay
        assert isinstance(point, ForkPoint)
        key = self._request.key._replace(session_id=point.session_id)
        return await self._request.services.store.request(key, event.seq) or {}

    def _needs_results(self, conversation: Conversation) -> bool:
        """A forced call is the answer, unless the program has given such a call a result."""
        answered = {each.tool for each in self._turn.observations}
        calls = conversation.open_calls
        is_answer = (
            conversation.takes_call_as_answer and calls and calls[0].call.name not in answered
        )
        return bool(calls) and not is_answer

    def _repeat_sub_agents(self, conversation: Conversation, after: Event, before: Event) -> None:
        """What a sub-agent found is the evidence behind its reply."""
        setup = self._request.experiment.setup
        calls = zip(after.get_function_calls(), conversation.open_calls, strict=False)
        broken = {each.tool for each in setup.faults}
        ids = {old.id: new.call.id for old, new in calls if old.name not in broken}
        for event in self._turn.events:
            parent = event.turnscope.parent_call_id
            if after.seq < event.seq < before.seq and parent in ids and parent not in setup.results:
                conversation.turn.add(_as_replayed(event, ids[parent]))


def _tamperer_of(relay: Relay) -> SupplyingTamperer:
    assert isinstance(relay.tamperer, SupplyingTamperer)
    return relay.tamperer


def _as_replayed(event: Event, parent_call_id: str | None) -> Entry:
    copy = event.model_copy(deep=True, update={"invocation_id": ""})
    details = copy.turnscope
    details.parent_call_id = parent_call_id
    for each in [*(details.observations or ()), *filter(None, [details.model_call])]:
        each.origin = each.origin or "replayed"
    if details.model_call:
        details.model_call.exchanges = None  # They stay with the original.
    return copy


def _followed(sent: Call, conversation: Conversation) -> Json:
    assert sent.dialect
    event = conversation.in_view[-1][1]
    reply = LlmResponse(content=_record_of(event).reply or event.content)
    return sent.dialect.followed_by(sent.body, reply, sent.reply.id)


def _record_of(event: Event) -> ModelCall:
    assert event.turnscope.model_call
    return event.turnscope.model_call


async def _drain(response: Response) -> None:
    async for _ in response.body:
        pass
