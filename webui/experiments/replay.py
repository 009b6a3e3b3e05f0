"""The one replay: recorded replies and results stand in for the model and the tools."""

import json
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import aclosing
from typing import Any

from webui.base.errors import ContextFullError
from webui.base.plain import plain
from webui.runtime.context import Context
from webui.runtime.models import BaseLlm, LlmRequest
from webui.runtime.models.wire import request_body
from webui.runtime.plugins import BasePlugin
from webui.runtime.tools import BaseTool
from webui.runtime.tools.results import FixedResult
from webui.sources.native.stand_in import Replies, StandIn

from .live_tools import is_harmless
from .recording import SUMMARISER, RecordedReply, RecordedResult, Recording

Lane = tuple[str | None, ...]
"""Calls that follow one another in a fixed order, however other agents run beside them."""

OnRequest = Callable[[str, LlmRequest, RecordedReply | None], None]
"""Is told of an agent's request and of its recorded reply. It may raise to refuse a live call."""


class ReplayPlugin(BasePlugin):
    """Each agent gets its recorded replies in order, and then the live model.

    A tool call gets the results recorded for its arguments in order, and then the last again.
    `spare` results serve only arguments that the recording lacks. Any other call goes on inwards.
    """

    def __init__(
        self,
        recording: Recording,
        *,
        spare: Iterable[RecordedResult] = (),
        on_request: OnRequest | None = None,
    ) -> None:
        super().__init__("turnscope_replay")
        self._on_request = on_request
        contents = [each.response.content for each in recording.replies if each.response.content]
        parts = [part for content in contents for part in content.parts]
        # The model's own call ids come back with its replies. Those that an agent makes up do not.
        self._lasting_ids = {part.function_call.id for part in parts if part.function_call}
        self._replies: dict[Lane, deque[RecordedReply]] = defaultdict(deque)
        for reply in recording.replies:
            lane = self._lane(reply.agent, reply.branch, reply.parent_call_id)
            self._replies[lane].append(reply.model_copy(deep=True))
        recorded: dict[str, deque[RecordedResult]] = defaultdict(deque)
        for result in recording.results:
            # A callback, or the user while stepping, may have changed the model's arguments.
            for key in {
                _key_of(result),
                _key(result.call.name, result.call.args, result.confirmed),
            }:
                recorded[key].append(result)
        self._results = {_key_of(each): deque([each]) for each in spare} | recorded

    @property
    def unused_replies(self) -> list[RecordedReply]:
        return [reply for lane in self._replies.values() for reply in lane]

    def will_replay(self, context: Context) -> bool:
        return bool(self._replies_for(context))

    def wrap_model(self, *, callback_context: Context, llm: BaseLlm) -> BaseLlm:
        replies = self._replies_for(callback_context)

        async def generate(request: LlmRequest, stream: bool) -> Replies:
            if replies and replies[0].overflowed:
                replies[0].overflowed = False
                raise ContextFullError("The context was full here in the recording.")
            reply = replies.popleft() if replies else None
            if self._on_request:
                self._on_request(callback_context.agent_name, request, reply)
            if reply is None:
                async with aclosing(llm.generate_content_async(request, stream)) as responses:
                    async for response in responses:
                        yield response
                return
            call = request.call
            call.model, call.scripted, call.origin = reply.model, reply.scripted, "replayed"
            call.request = request_body(request) | {"model": reply.model}
            yield reply.response

        return StandIn(model=llm.model, generate=generate)

    async def around_tool(
        self,
        *,
        tool: BaseTool,
        tool_args: dict[str, Any],
        tool_context: Context,
        run: Callable[[], Awaitable[Any]],
    ) -> Any:
        answer = tool_context.tool_confirmation
        result = self._take(_key(tool.name, tool_args, answer.confirmed if answer else None))
        if result is None or (is_harmless(tool) and result.is_genuine):
            return await run()
        if result.ran_agent:
            await run()  # For the sake of its events, which the edited result follows.
        return await _repeat(result, tool_context)

    def _take(self, key: str) -> RecordedResult | None:
        results = self._results.get(key, deque())
        return results.popleft() if len(results) > 1 else next(iter(results), None)

    def _replies_for(self, context: Context) -> deque[RecordedReply]:
        parent_call_id = context.get_invocation_context().parent_call_id
        return self._replies[self._lane(context.agent_name, context.branch, parent_call_id)]

    def _lane(self, agent: str, branch: str | None, parent_call_id: str | None) -> Lane:
        if agent == SUMMARISER:
            return ()
        return agent, branch, parent_call_id if parent_call_id in self._lasting_ids else None


async def _repeat(result: RecordedResult, context: Context) -> FixedResult | None:
    for name, part in result.artifacts.items():
        await context.save_artifact(name, part)
    context.state.update(plain(result.actions.state_delta))  # `plain` makes a deep copy.
    if question := result.confirmation:
        context.request_confirmation(hint=question.hint, payload=question.payload)
    if result.observation is None:
        return None
    observation = result.observation.model_copy(deep=True)
    observation.origin = observation.origin or "replayed"
    observation.repeats = observation.duration = None
    return FixedResult(observation, plain(result.response), result.actions.model_copy(deep=True))


def _key_of(result: RecordedResult) -> str:
    ran_with = result.observation or result.call
    return _key(result.call.name, ran_with.args, result.confirmed)


def _key(tool: str, args: dict[str, Any], confirmed: bool | None) -> str:
    return json.dumps([tool, plain(args), confirmed], sort_keys=True)
