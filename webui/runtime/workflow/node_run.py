"""One run of one node: its schemas, time limit and retries, and the events that it gives."""

import asyncio
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from webui.base.concurrency import exit_as_error
from webui.base.errors import NodeNotRunError, NodeTimeoutError, WorkflowError
from webui.base.plain import plain, plain_text
from webui.log import Event, EventActions, Notice, RequestInput
from webui.log.answers import final_answer, parse_output
from webui.log.event_actions import Route
from webui.log.notes import NodeFinished, NodeStarted

from ..context import InvocationContext
from ..context.invocation import snapshot_of
from ..models import redact
from ..nodes import BaseNode
from ..types import Content
from .input_requests import replies_so_far, request_event
from .node_context import NodeContext
from .schemas import as_data, conform


@dataclass(slots=True)
class Result:
    output: Any = None
    route: Route | list[Route] | None = None
    paused: bool = False


class Composite(BaseNode):
    """A node that runs other nodes, and so publishes its events by itself."""

    async def run_nodes(self, ctx: InvocationContext, node_input: Any) -> Result:
        raise NotImplementedError


async def run_as_root(node: BaseNode, parent: InvocationContext) -> AsyncGenerator[Event, None]:
    """Branches publish their events as they go, so none is left to yield."""
    ctx = parent.enter(node)
    await run_node(node, f"{node.name}@1", ctx, ctx.user_content)
    return
    yield


async def run_node(node: BaseNode, run_id: str, ctx: InvocationContext, value: Any) -> Result:
    ctx = ctx.replace(node_path=f"{ctx.node_path}/{run_id}".lstrip("/"))
    attempt = 1
    try:
        value = as_data(conform(value, node.input_schema, f"The input of {node.name}"))
        while True:
            try:
                return await _attempt(node, ctx, value, attempt)
            except Exception as error:
                delay = node.retry_config.delay_after(attempt, error) if node.retry_config else None
                if delay is None or isinstance(error, NodeNotRunError):
                    raise
                message = (
                    f"Attempt {attempt} of {node.name} failed, and the next is in {delay:.1f} s. "
                    f"{type(error).__name__}: {error}"
                )
            await ctx.note(Notice(code="node_retry", message=redact(plain_text(message))))
            await asyncio.sleep(delay)
            attempt += 1
    except Exception as error:
        if event := ctx.error_event(error):
            await ctx.publish(event)
        raise


async def _attempt(node: BaseNode, ctx: InvocationContext, value: Any, attempt: int) -> Result:
    limit = asyncio.timeout(node.timeout)
    try:
        with exit_as_error():
            async with limit:
                if isinstance(node, Composite):
                    return await node.run_nodes(ctx, value)
                if hasattr(node, "_run_impl"):
                    return await _FunctionRun(node, ctx).run(value, attempt)
                return await _run_agent(node, ctx, value)
    except TimeoutError:
        if not limit.expired():
            raise
        raise NodeTimeoutError(
            f"The node {node.name} timed out after {node.timeout:g} s, and may still be running."
        ) from None


def checked_output(node: BaseNode, output: Any) -> Any:
    if output is None:
        return None
    return as_data(conform(output, node.output_schema, f"The output of {node.name}"))


async def _run_agent(agent: BaseNode, ctx: InvocationContext, value: Any) -> Result:
    """The agent gets a branch of its own, in which it sees only its input."""
    branch = ".".join(filter(None, [ctx.branch, ctx.node_path]))
    message = ctx.user_content if value is None else _as_message(value)
    ctx = ctx.replace(branch=branch, isolation=branch, user_content=message)
    try:
        async with aclosing(agent.run_async(ctx)) as events:
            async for event in events:
                await ctx.publish(event)
    except asyncio.CancelledError:
        # After a time-out the turn may go on, so the half reply must be logged before a retry's.
        await ctx.store_cut_short()
        raise
    if ctx.is_paused:
        return Result(paused=True)
    work = ctx.events_after(0)
    routes = (event.actions.route for event in reversed(work) if event.actions.route is not None)
    answer = final_answer(work)
    return Result(_output_of(agent, answer) if answer else None, next(routes, None))


def _output_of(agent: BaseNode, answer: Event) -> Any:
    if answer.output is not None:
        return checked_output(agent, answer.output)
    if not answer.text and (responses := answer.get_function_responses()):
        return checked_output(agent, responses[-1].response)
    return parse_output(agent.output_schema, answer.text) if agent.output_schema else answer.text


def _as_message(value: Any) -> Content:
    if isinstance(value, Content):
        return Content(role="user", parts=value.parts)
    text = value if isinstance(value, str) else json.dumps(plain(value), ensure_ascii=False)
    return Content.from_text(plain_text(text))


class _FunctionRun:
    """Turns what a node's `_run_impl` yields into events, and those into its result."""

    def __init__(self, node: Any, ctx: InvocationContext) -> None:
        self._node = node
        self._ctx = ctx
        self._result = Result()
        self._given: list[Event] = []

    async def run(self, value: Any, attempt: int) -> Result:
        replies = replies_so_far(self._ctx)
        context = NodeContext(self._ctx, attempt_count=attempt, resume_inputs=replies.values)
        try:
            for request in replies.to_ask_again.values():
                await self._publish(request_event(request), context)
            if replies.awaited or replies.to_ask_again:
                return Result(paused=True)
            if replies.values and not self._node.rerun_on_resume:
                first, *others = replies.values.values()
                return Result(checked_output(self._node, replies.values if others else first))
            if hasattr(self._node, "digest_inputs"):
                await self._run_or_replay(value, context)
            else:
                await self._run(value, context)
        finally:
            context.close()
        return self._result

    async def _run_or_replay(self, value: Any, context: NodeContext) -> None:
        """Notes when the app's function begins and ends, so that it need never run twice."""
        ctx = self._ctx
        started = NodeStarted(path=ctx.node_path, inputs=self._node.digest_inputs(context, value))
        recorded = await ctx.turn.plugins.instead_of_node(started, context)
        started.origin = None if recorded is None else "replayed"
        await ctx.note(started)
        if recorded is None:
            await self._run(value, context)
        for event in recorded or ():
            await self._publish(event, context)
        await ctx.note(NodeFinished(path=started.path, inputs=started.inputs, events=self._given))

    async def _run(self, value: Any, context: NodeContext) -> None:
        async with aclosing(self._node._run_impl(ctx=context, node_input=value)) as items:
            async for item in items:
                if item is not None:
                    await self._publish(_as_event(item), context)
        await self._publish(Event(output=context.output, route=context.route), context, last=True)

    async def _publish(self, event: Event, context: NodeContext, *, last: bool = False) -> None:
        if not event.partial:
            asked = context.take_actions()
            event.actions.state_delta = asked.state_delta | event.actions.state_delta
            event.actions.artifact_delta = asked.artifact_delta | event.actions.artifact_delta
        if last and event.output is None and event.actions == EventActions():
            return
        if event.output is not None:
            if self._result.output is not None:
                raise WorkflowError(
                    f"The node {self._node.name} gave a second output.",
                    remedy="Yield Event(message=...) for anything but its one result.",
                )
            self._result.output = event.output = checked_output(self._node, event.output)
        if event.actions.route is not None:
            self._result.route = event.actions.route
        self._result.paused |= bool(event.long_running_tool_ids)
        if not event.partial:
            self._given.append(snapshot_of(event).model_copy(deep=True))
        event.branch = self._ctx.branch
        event.node_info.path = self._ctx.node_path
        await self._ctx.publish(event)


def _as_event(item: Any) -> Event:
    if isinstance(item, Event):
        return item
    if isinstance(item, RequestInput):
        return request_event(item)
    return Event(content=item) if isinstance(item, Content) else Event(output=item)
