"""Forks a turn without running the program: its stored requests are sent again in its place."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Self

from webui.base.errors import StepLimitError, TurnscopeError
from webui.dialects import DIALECTS, Json, dialect_of
from webui.experiments.calls import HeldBack, ToolCall
from webui.experiments.experiment import Experiment
from webui.experiments.faults import Fault
from webui.experiments.recording import RecordedResult
from webui.experiments.setup import ForkPoint
from webui.hosting.driver import TurnRequest
from webui.log import Entry, Event, ModelCall
from webui.log.content import FunctionCall
from webui.log.history import Speaker
from webui.log.response import LlmResponse
from webui.log.turns import Turn, Turns

from .conversation import Conversation
from .exchange import Exchange
from .meddler import Meddler, broken_result
from .proxy import Request, Response
from .rebuilder import FirstTurn
from .relay import Relay
from .results import Replacement
from .swaps import replace_text

_MOST_CALLS = 10
"""Beyond the recorded ones. The program's own limit on steps is not there to end the loop."""

Addresser = Callable[[str, str], Request]
"""Gives the address and headers for a base URL and a route, or raises if no key is at hand."""


class StandInMeddler(Meddler):
    """No tool runs, so every result is supplied: recorded, edited, broken or held back."""

    tools_run = False

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.due = Speaker("")
        self.supplied: list[Replacement] = []

    def replace(self, call: FunctionCall) -> Replacement | None:
        return self.supplied.pop(0) if self.supplied else None

    def speaker(self, exchange: Exchange, conversation: Conversation) -> Speaker:
        return self.due

    def _will_replay(self) -> bool:
        return self.experiment.will_replay(self.due)


class StandIn:
    """Plays the program's part in a fork: sends its stored requests, and follows the replies."""

    def __init__(
        self, request: TurnRequest, turn: Turn, calls: list[tuple[Event, Json]], address: Request
    ) -> None:
        self._request = request
        self._turn = turn
        self._calls = calls
        self._address = address
        self.meddler = StandInMeddler(request.experiment)
        first = calls[0][0]
        is_own = first.branch == turn.started.conversation
        self.first_turn = FirstTurn(
            message=request.message if is_own else None,
            state=request.state_delta or {},
            conversation=first.branch or "",
            author=first.author,
            has_past=is_own and not request.experiment.setup.message,
        )

    @classmethod
    async def of(cls, request: TurnRequest, point: ForkPoint, address: Addresser) -> Self:
        """It speaks for the agent that the fork point belongs to, which may be a sub-agent."""
        store, key = request.services.store, request.key._replace(session_id=point.session_id)
        turn = Turns(await store.read(key)).holding(point.seq)
        at = next(each for each in turn.entries if each.seq >= point.seq)
        branch = at.branch or turn.started.conversation
        events = [e for e in turn.events if e.branch == branch and not e.actions.compaction]
        events = [each for each in events if each.turnscope.model_call]
        answered = [each for each in events[:-1] if not each.error_code] + events[-1:]
        calls = [(each, body) for each in answered if (body := await store.request(key, each.seq))]
        if not (calls and turn.started.conversation):
            raise TurnscopeError(
                "This turn holds no watched call to a model, so there is nothing to ask again.",
                remedy="Run the program again.",
                case="no_watched_call",
            )
        call, body = _call_of(calls[0][0]), calls[0][1]
        dialect = next((d for d in DIALECTS if d.name == call.dialect), None) or dialect_of(body)
        return cls(request, turn, calls, address(call.base_url or "", dialect.route))

    async def __call__(self, relay: Relay, stop: asyncio.Event) -> TurnscopeError | None:
        asking, stopped = (
            asyncio.ensure_future(self._ask(relay)),
            asyncio.ensure_future(stop.wait()),
        )
        await asyncio.wait([asking, stopped], return_when=asyncio.FIRST_COMPLETED)
        relay.is_stopping = stop.is_set()
        stopped.cancel()
        asking.cancel()
        await asyncio.wait([asking])
        return None if asking.cancelled() else asking.result()

    async def _ask(self, relay: Relay) -> TurnscopeError | None:
        conversation, recorded = relay.rebuilder.first, iter(self._calls)
        event, body = next(recorded)
        if (message := self._request.experiment.setup.message) and self._turn.message:
            body = replace_text(body, self._turn.message.text, message)
        for _ in range(len(self._calls) + _MOST_CALLS):
            self.meddler.due = Speaker(event.author, event.branch, event.turnscope.parent_call_id)
            with suppress(ConnectionError):  # The relay has recorded it.
                await relay.handle(replace(self._address, body=json.dumps(body).encode()), _drain)
            if not (conversation.open_calls and relay.last):
                return None
            sent, following = relay.last, None
            if sent.call.origin == "replayed" and (following := next(recorded, None)):
                self._repeat_sub_agents(conversation, event, following[0])
                event, body = following
                conversation.names.append(body.get("previous_response_id"))
            else:
                body = _followed(sent, conversation)
                if conversation.takes_call_as_answer and not self._has_results(conversation):
                    return None
            self.meddler.supplied = [
                await self._result(each.call) for each in conversation.open_calls
            ]
        conversation.open_calls = []
        return StepLimitError(
            f"The model was still calling tools after {_MOST_CALLS} more steps.",
            remedy="Run the program again, with the change made in its code.",
            case="watched",
        )

    def _has_results(self, conversation: Conversation) -> bool:
        answered = {each.tool for each in self._turn.observations}
        return any(each.call.name in answered for each in conversation.open_calls)

    async def _result(self, call: FunctionCall) -> Replacement:
        match await self._request.experiment.intercept(ToolCall("", call.name, dict(call.args))):
            case Fault() as fault:
                return broken_result(fault)
            case RecordedResult(observation=seen) if seen:
                # An edit is flagged in the log, and reaches the model as it was typed.
                text = self._request.experiment.setup.results.get(seen.call_id, seen.text)
                failed = seen.outcome == "error"
                origin = seen.origin or "replayed"
                return Replacement(text, origin, seen.injection, failed, seen.from_agent)
        return Replacement(f"Error: {HeldBack(call.name)}", "injected", "held_back", is_error=True)

    def _repeat_sub_agents(self, conversation: Conversation, after: Event, before: Event) -> None:
        """What a sub-agent found is the evidence behind its reply."""
        setup = self._request.experiment.setup
        calls = zip(after.get_function_calls(), conversation.open_calls, strict=False)
        broken = {each.tool for each in setup.faults}
        ids = {old.id: new.call.id for old, new in calls if old.name not in broken}
        for event in self._turn.events:
            parent = event.turnscope.parent_call_id
            if after.seq < event.seq < before.seq and parent in ids and parent not in setup.results:
                conversation.add(_as_replayed(event, ids[parent]))


def _as_replayed(event: Event, parent_call_id: str | None) -> Entry:
    copy = event.model_copy(deep=True, update={"invocation_id": ""})
    details = copy.turnscope
    details.parent_call_id = parent_call_id
    for each in [*(details.observations or ()), *filter(None, [details.model_call])]:
        each.origin = each.origin or "replayed"
    return copy


def _followed(sent: Exchange, conversation: Conversation) -> Json:
    event = conversation.in_view[-1][1]
    reply = LlmResponse(content=_call_of(event).reply or event.content)
    return sent.dialect.followed_by(sent.body, reply, sent.draft.id)


def _call_of(event: Event) -> ModelCall:
    assert event.turnscope.model_call
    return event.turnscope.model_call


async def _drain(response: Response) -> None:
    async for _ in response.body:
        pass
