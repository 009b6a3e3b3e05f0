"""One run of a model agent."""

from __future__ import annotations

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING

from webui.base.errors import ContextFullError, UnreadableReplyError
from webui.log import Event, Failure, Notice
from webui.log.event import new_call_id
from webui.log.pending import REQUEST_CONFIRMATION

from ...context import Context, InvocationContext
from ...models import LlmRequest
from ...tools import BaseTool
from ...tools.control import SetModelResponseTool
from ...tools.encoded_arguments import decode_arguments
from ...types import Content
from ..prompt.history import Render
from ..prompt.instruction import TOOLS_MISSING
from ..prompt.request import build_request
from .model_step import ModelStep
from .output import apply_output
from .repeats import RepeatGuard
from .tool_batch import DueCall, ToolBatch
from .unfinished import due_calls

if TYPE_CHECKING:
    from ..llm_agent import LlmAgent

Events = AsyncGenerator[Event, None]


class AgentRun:
    """Asks the model and runs its tools until the agent has answered, paused or handed over.

    The log says what comes next, so a fresh run and a resumed one take the same path. An agent
    with its own protocol overrides `render`, `edit_request`, `read_reply` or `step`.
    """

    render: Render | None = None

    def __init__(self, agent: LlmAgent, ctx: InvocationContext) -> None:
        self.agent = agent
        self.ctx = ctx
        self.tools: dict[str, BaseTool] = {}
        self.events = [event for event in ctx.earlier_work() if _is_progress(event)]
        """The agent's own replies and tool results in this run, also from before a pause."""
        self._repeats = RepeatGuard()

    def edit_request(self, request: LlmRequest) -> None:
        """Changes the request, before the callbacks see it."""

    def read_reply(self, reply: Event) -> None:
        """Rewrites the model's reply, after the callbacks and before it is stored."""

    def step(self) -> Events:
        """The next event, when no tool is due: as a rule, the model's reply."""
        return self.ask()

    async def run(self) -> Events:
        due = self._unfinished_calls()
        while not self.ctx.end_invocation:
            if due:
                stream = self._run_tools(due)
            elif self.ctx.is_paused or self._has_finished():
                break
            else:
                stream = self._structured_answer() or self.step()
            due = []
            async with aclosing(stream):
                async for event in stream:
                    yield event
                    if _is_progress(event):
                        self.events.append(event)
                        due = _calls_in(event)
            self._repeats.check()

    async def ask(self) -> Events:
        """One model call: its partial events, then the reply."""
        compactor = self.ctx.turn.compactor
        if compactor:
            await compactor.before_model_call(self.ctx)
        may_compact = compactor is not None
        while True:
            model = await self._prepare_model_step()
            try:
                async with aclosing(model.stream()) as partials:
                    async for partial in partials:
                        yield partial
            except Exception as error:
                if may_compact and isinstance(error, ContextFullError):
                    may_compact = False
                    if await self._make_room(error):
                        continue
                if not (model.model_failed and await model.recover(error)):
                    if event := model.error_event(error):
                        yield event
                    raise
            break
        self._read(model.reply)
        async with aclosing(self.conclude(model.reply)) as events:
            async for event in events:
                yield event

    async def conclude(self, event: Event) -> Events:
        """Yields the event. If it is the answer, `output_key` and `output_schema` apply."""
        if event.text and event.is_final_response() and not event.get_function_calls():
            try:
                await apply_output(self.agent, self.ctx, event)
            except UnreadableReplyError:
                yield event
                raise
        yield event

    async def _prepare_model_step(self) -> ModelStep:
        context = Context(self.ctx)
        self.tools = await self.agent.tools_by_name(context)
        request, record = await build_request(self.agent, context, self.tools, self.render)
        unavailable = self.ctx.turn.unavailable_toolsets
        if failures := [unavailable[id(t)] for t in self.agent.tools if id(t) in unavailable]:
            request.append_instructions([TOOLS_MISSING, *failures])
        self.edit_request(request)
        return ModelStep(self.agent, context, request, record)

    async def _make_room(self, error: ContextFullError) -> bool:
        assert self.ctx.turn.compactor is not None
        message = Failure.from_exception(error).message
        await self.ctx.note(Notice(code="context_full", message=message))
        return await self.ctx.turn.compactor.make_room(self.ctx)

    def _read(self, reply: Event) -> None:
        said, call = reply.content, reply.turnscope.model_call
        self.read_reply(reply)
        self._decode_arguments(reply)
        if call and call.reply is None and reply.content is not said:
            call.reply = said
        for each in reply.get_function_calls():
            # Results are matched to calls by id, and some providers use the same ones again.
            taken = self.ctx.turn.call_ids
            if not each.id:
                each.id = new_call_id()
            elif each.id in taken:
                each.id = f"{each.id}_{len(self.ctx.session.log)}_{len(taken)}"
            taken.add(each.id)
            reply.long_running_tool_ids = reply.long_running_tool_ids or set()
            if each.name in self.tools and self.tools[each.name].is_long_running:
                reply.long_running_tool_ids.add(each.id)

    def _decode_arguments(self, reply: Event) -> None:
        if reply.content is None or not reply.get_function_calls():
            return
        decoded = reply.content.model_copy(deep=True)
        for call in filter(None, (part.function_call for part in decoded.parts)):
            if tool := self.tools.get(call.name):
                schema = tool.declaration.parameters_json_schema or {}
                call.args = decode_arguments(call.args, schema)
        if decoded != reply.content:
            reply.content = decoded

    async def _run_tools(self, due: list[DueCall]) -> Events:
        self.tools = self.tools or await self.agent.tools_by_name(Context(self.ctx))
        for event in await ToolBatch(self.agent, self.ctx, self.tools, due).run():
            if observations := event.turnscope.observations:
                self._repeats.count(observations, self.tools)
            async with aclosing(self.conclude(event)) as events:
                async for each in events:
                    yield each

    def _unfinished_calls(self) -> list[DueCall]:
        if self.ctx.resume_from is None:
            return []
        finished = {id for id, result in self.ctx.turn.finished_calls.items() if not result.content}
        return due_calls(self.agent.name, self.ctx.events_after(self.ctx.resume_from), finished)

    def _has_finished(self) -> bool:
        if not self.events:
            return False
        last = self.events[-1]
        if last.actions.transfer_to_agent or last.actions.skip_summarization:
            return True
        return last.is_final_response() and not last.get_function_calls()

    def _structured_answer(self) -> Events | None:
        """The answer as text, if the model has just given it through `set_model_response`."""
        observations = self.events[-1].turnscope.observations if self.events else None
        for each in observations or ():
            if each.tool == SetModelResponseTool.NAME and each.outcome is None:
                text = json.dumps(each.value, ensure_ascii=False)
                content = Content.from_text(text, role="model")
                return self.conclude(self.ctx.new_event(content=content))
        return None


def _is_progress(event: Event) -> bool:
    """False for partial, stopped and failed replies, and for checkpoints."""
    return event.content is not None and not (event.partial or event.interrupted)


def _calls_in(reply: Event) -> list[DueCall]:
    parts = reply.content.parts if reply.content else []
    return [
        (part, None)
        for part in parts
        if part.function_call and part.function_call.name != REQUEST_CONFIRMATION
    ]
