"""Adapts an `Experiment` to the wire: faults, held requests and recorded replies."""

import asyncio
import json
from collections.abc import AsyncGenerator
from dataclasses import replace
from typing import Any

from webui.base.errors import ModelError, ToolError
from webui.dialects import Json
from webui.dialects.failures import CallFailure
from webui.experiments.experiment import Experiment
from webui.experiments.faults import Fault
from webui.experiments.recording import RecordedReply, comparable
from webui.experiments.setup import TurnSetup
from webui.insights.requests import unified_diff
from webui.log import Note, Notice
from webui.log.content import FunctionCall
from webui.log.exchange import WireReply
from webui.log.history import Speaker
from webui.runtime.models.injected import injected_failure
from webui.runtime.models.pacing import pace
from webui.runtime.models.settings import Endpoint
from webui.runtime.tools.base_tool import DEFAULT_TIMEOUT

from . import problems
from .conversation import Conversation
from .exchange import Exchange
from .proxy import Response
from .results import Replacement
from .upstream import UpstreamError

_AS_WRITTEN = TurnSetup()
_GRACE_SECONDS = 2
"""How much later than in the recording a program may hang up, before we do."""


class Meddler:
    """Changes, holds or answers a request on its way through, as the experiment says."""

    tools_run = True
    """Whether a program runs the tools, whatever becomes of their results."""

    def __init__(self, experiment: Experiment, *, checks_replay: bool = False) -> None:
        self.experiment = experiment
        self._checks_replay = checks_replay
        self.has_departed = False
        """True once the program has done other than it did in the recording."""
        self.rpm: float | None = None
        """The most calls a minute to pass on."""
        self.fired: set[str] = set()
        """The tools whose results a fault has replaced."""

    @property
    def is_active(self) -> bool:
        """False while a request can be passed on before it is read."""
        experiment, setup = self.experiment, self.experiment.setup
        is_armed = experiment.is_stepping or experiment.has_faults or self.rpm
        return bool(is_armed or self.fired or experiment.replay or setup != _AS_WRITTEN)

    @property
    def is_offline(self) -> bool:
        return self.experiment.replay is not None and self.experiment.replay.is_offline

    def replace(self, call: FunctionCall) -> Replacement | None:
        if fault := self.experiment.fire_tool_fault(call.name, call.args):
            self.fired.add(call.name)
            return broken_result(fault)
        return None

    def edit(self, exchange: Exchange, conversation: Conversation) -> None:
        setup = self.experiment.setup
        body = conversation.swaps.apply(exchange) if conversation.swaps else exchange.body
        if not self._will_replay() or self.is_offline:
            if (instruction := setup.instructions.get(conversation.author)) is not None:
                body = exchange.dialect.with_instruction(body, instruction)
            if setup.model:
                body = body | {"model": setup.model}
            if setup.temperature is not None:
                body = body | {"temperature": setup.temperature}
            if setup.descriptions and isinstance(tools := body.get("tools"), list):
                body = body | {"tools": [_described(each, setup.descriptions) for each in tools]}
        if body is not exchange.body:
            exchange.sent = json.dumps(body).encode()

    async def hold(self, exchange: Exchange, conversation: Conversation) -> None:
        if self.experiment.is_stepping:
            chat = exchange.dialect.to_chat(exchange.sent_body)
            await self.experiment.before_model(conversation.author, chat)
            exchange.restart_clock()
        if self.rpm and not self._will_replay():

            async def report(note: Note) -> None:
                conversation.write(note)

            await pace(Endpoint(exchange.call.base_url or "", None, ""), self.rpm, report)

    async def answer(
        self, exchange: Exchange, conversation: Conversation
    ) -> tuple[Response | None, bool]:
        """What takes the provider's place, if anything; and whether the reply is to be cut."""
        is_history = self._will_replay() and not self.is_offline
        fault = None if is_history else self.experiment.fire_model_fault()
        if fault:
            exchange.call.origin = "injected"
            failure = injected_failure(fault)
            if failure.status:
                return Response.error(failure.status, failure.words), False
        if self._will_replay():
            return await self._replayed(exchange, conversation, is_used_up=not fault), bool(fault)
        return None, bool(fault)

    def speaker(self, exchange: Exchange, conversation: Conversation) -> Speaker:
        """Whose recorded reply is due. Conversations that overlap never keep the same order."""
        assert self.experiment.replay
        due: dict[Speaker, RecordedReply] = {}
        for reply in self.experiment.replay.unused_replies:
            due.setdefault(Speaker(reply.agent, reply.branch, reply.parent_call_id), reply)
        if len(due) < 2:
            return next(iter(due), Speaker(conversation.author))
        asked = comparable(exchange.sent_body)
        return min(due, key=lambda each: (_distance(asked, due[each].request), due[each].seq))

    def check_unused(self) -> Notice | None:
        replay = self.experiment.replay
        if self._checks_replay and replay and replay.unused_replies:
            self.has_departed = True
            return problems.replies_unused(len(replay.unused_replies))
        return None

    def _will_replay(self) -> bool:
        return self.is_offline

    async def _replayed(
        self, exchange: Exchange, conversation: Conversation, is_used_up: bool
    ) -> Response:
        assert self.experiment.replay
        streams = exchange.dialect.read_request(exchange.body, exchange.request.url).stream
        kind = b"text/event-stream" if streams else b"application/json"
        if not is_used_up:  # It is about to be cut, and the recorded reply is for the next attempt.
            return Response.whole(200, b"\n" * 3, kind)
        exchange.call.origin = "replayed"
        try:
            speaker = self.speaker(exchange, conversation)
            reply = self.experiment.replay.reply(speaker, exchange.sent_body)
        except ModelError as error:
            error.remedy = (
                "The program asks more than it did when it was recorded. Record it again."
            )
            exchange.failure = error
            return Response.error(400, error.message)
        exchange.call.scripted = reply.scripted
        # One changed line is in every later request too, so only the first is worth reading.
        if self._checks_replay and reply.request and not self.has_departed:
            diff = unified_diff(reply.request, comparable(exchange.sent_body))
            if diff:
                self.has_departed = True
                conversation.write(problems.departed(diff))
        if reply.failure:
            return await _failing_again(reply.failure)
        content_type, body = exchange.dialect.write_reply(reply.response, reply.model, streams)
        return Response.whole(200, body, content_type.encode())


async def _failing_again(failed: WireReply) -> Response:
    async def break_off() -> None:
        if failed.abandoned_after is not None:
            await asyncio.sleep(failed.abandoned_after + _GRACE_SECONDS)
        if failed.broken and failed.status:
            raise UpstreamError(CallFailure(failed.broken, cause="broken_stream"))
        if failed.broken:
            raise UpstreamError(CallFailure(failed.broken, cause="connection"))

    async def body() -> AsyncGenerator[bytes, None]:
        yield failed.body.encode()
        await break_off()

    if failed.status is None:
        await break_off()
    headers = [(name.encode(), value.encode()) for name, value in failed.headers.items()]
    return Response(failed.status or 502, headers, body())


def broken_result(fault: Fault) -> Replacement:
    """Some providers refuse a blank result, so an empty one is an empty list."""
    result = Replacement("[]", "injected", fault.injection)
    try:
        return replace(result, text=fault.result(DEFAULT_TIMEOUT) or result.text)
    except (ConnectionError, ToolError) as error:
        return replace(result, text=f"Error: {error}", is_error=True)


def _distance(asked: Json, recorded: Json | None) -> int:
    """In messages that only one of the two has at that place."""
    ours, theirs = asked["messages"], (recorded or {}).get("messages", [])
    equal = sum(one == other for one, other in zip(ours, theirs, strict=False))
    return max(len(ours), len(theirs)) - equal


def _described(tool: Any, descriptions: dict[str, str]) -> Any:
    """Chat Completions nests a tool under `function`, and the other dialects do not."""
    if not isinstance(tool, dict):
        return tool
    if "function" in tool:
        return tool | {"function": _described(tool["function"], descriptions)}
    text = descriptions.get(str(tool.get("name")))
    return tool if text is None else tool | {"description": text}
