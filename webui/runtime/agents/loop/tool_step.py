"""One tool call, with its confirmation, callbacks and time limit."""

from __future__ import annotations

import asyncio
import copy
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from webui.base.concurrency import Stopwatch, exit_as_error
from webui.base.errors import StateError, ToolError, ToolTimeoutError
from webui.base.lacking import explain_lack
from webui.base.plain import plain_text
from webui.log import Event, EventActions, ToolConfirmation
from webui.log.classify import classify
from webui.log.content import unparsed_arguments
from webui.patches.output import Printed, capturing

from ...context import Context, InvocationContext
from ...context.invocation import lasting_state
from ...plugins.chain import first_result
from ...tools import AgentTool, BaseTool
from ...tools.results import FixedResult, format_traceback, observe, observe_error, storable
from ...types import Content, FunctionCall, FunctionResponse, Part

if TYPE_CHECKING:
    from ..llm_agent import LlmAgent

AWAITING_APPROVAL = {"error": "This call needs the user's approval, and has not run."}


class UnknownTool(BaseTool):
    """Stands for a name that the model made up, so that the error callbacks hear of it."""

    def __init__(self, name: str, available: list[str]) -> None:
        offer = f"The tools are: {', '.join(available)}." if available else "There are no tools."
        super().__init__(name=name, description=f"There is no tool named {name!r}. {offer}")

    async def run_async(self, *, args: dict[str, Any], tool_context: Context) -> Any:
        raise ToolError(self.description)


class ToolStep:
    def __init__(
        self,
        agent: LlmAgent,
        ctx: InvocationContext,
        tool: BaseTool,
        part: Part,
        *,
        confirmation: ToolConfirmation | None,
        unsaved_state: dict[str, Any],
        one_at_a_time: asyncio.Lock,
    ) -> None:
        assert part.function_call is not None
        self._agent, self._ctx, self._tool = agent, ctx, tool
        self._call: FunctionCall = part.function_call.model_copy(
            update={"args": copy.deepcopy(part.function_call.args)}
        )
        self._unparsed = unparsed_arguments(part)
        self._context = Context(
            ctx,
            function_call_id=self._call.id,
            tool_confirmation=confirmation,
            unsaved_state=unsaved_state,
        )
        self._one_at_a_time = one_at_a_time
        self._printed = Printed()
        self._duration: float | None = None
        self._came_to_tool = False

    async def run(self) -> Event:
        """The event that answers this call alone. It has no content if the result comes later."""
        result = await self._result(self._call_tool, unless=await self._hook("before_tool"))
        if not (self._came_to_tool or self._asks):
            plugins = self._ctx.turn.plugins
            value = await plugins.instead_of_refusal(self._tool, self._call.args, self._context)
            result = result if value is None else self._observe(value)
        return self._event(result)

    def _event(self, result: FixedResult | None) -> Event:
        actions = self._context.collect_actions()
        try:
            lasting_state(actions.state_delta)
        except StateError as error:
            actions.state_delta, result = {}, observe_error(self._call, error)
        if result is None:
            return self._ctx.new_event(actions=actions)
        actions = merge_actions([result.actions, actions])
        observation = result.observation.model_copy(
            update={
                "call_id": self._call.id,
                "duration": self._duration or result.observation.duration,
                "printed": storable(self._printed.text) or result.observation.printed,
                "origin": self._context.origin or result.observation.origin,
                "injection": self._context.injection or result.observation.injection,
                "edited_from": self._edited_from(result),
                "from_agent": isinstance(self._tool, AgentTool) or None,
                "state_delta": lasting_state(actions.state_delta) or None,
                "artifact_delta": actions.artifact_delta or None,
            }
        )
        response = FunctionResponse(
            id=self._call.id, name=self._call.name, response=result.response
        )
        content = Content(role="user", parts=[Part(function_response=response)])
        if observation.from_agent and observation.outcome == "ok" and actions.skip_summarization:
            content.parts.append(Part(text=observation.text))  # It is the turn's answer.
        event = self._ctx.new_event(content=content, actions=actions)
        event.turnscope.observations = [observation]
        return event

    def _edited_from(self, result: FixedResult) -> dict[str, Any] | None:
        edited_from = self._context.edited_from
        return result.observation.edited_from if edited_from is None else edited_from

    async def _result(
        self, call: Callable[[], Awaitable[Any]], *, unless: Any = None
    ) -> FixedResult | None:
        """`unless` is a result that a callback has given in the tool's place."""
        value = unless
        failure: Exception | None = None
        if value is None:
            try:
                value = await call()
            except Exception as error:
                failure = error
        if failure is not None:
            value = await self._hook("on_tool_error", error=failure)
            if value is None:
                result = observe_error(self._call, explain_lack(failure) or failure)
                result.observation.traceback = format_traceback(failure)
                return result
        if isinstance(value, FixedResult):
            return value
        if value is None and self._asks:
            value = AWAITING_APPROVAL
        replacement = await self._hook("after_tool", result=value)
        value = value if replacement is None else replacement
        if value is None and self._tool.is_long_running:
            return None
        return self._observe(value, recovered_from=failure)

    @property
    def _asks(self) -> bool:
        """Whether the result only holds the place until the user has answered."""
        return bool(self._context.actions.requested_tool_confirmations)

    def _observe(self, value: Any, *, recovered_from: Exception | None = None) -> FixedResult:
        if isinstance(value, FixedResult):
            return value
        tool = self._tool
        try:
            value = storable(value)
        except ToolError as error:
            return observe_error(self._call, error)
        decided = tool.classify(value, self._call.args)
        outcome = decided or classify(value, self._call.args, acts=tool.acts)
        unflagged = self._asks or ((tool.is_control or tool.is_long_running) and outcome != "error")
        result = observe(self._call, value, None if unflagged else outcome)
        result.observation.acts = tool.acts
        if outcome == "ok" and not unflagged:
            result.observation.reason = "own_rule" if decided else None
        as_read = self._ctx.turn.plugins.edit_outcome(result.observation, outcome)
        if as_read != outcome and not unflagged:
            result.observation.text = observe(self._call, value, as_read).observation.text
        if recovered_from is not None:
            # The model reads the callback's result, but the failure stays in sight.
            result.observation.origin = "edited"
            result.observation.traceback = format_traceback(recovered_from) or str(recovered_from)
        return result

    async def _call_tool(self) -> Any:
        tool, args, context = self._tool, self._call.args, self._context
        if isinstance(tool, UnknownTool):
            return await tool.run_async(args=args, tool_context=context)
        if self._unparsed is not None:
            sent = plain_text(self._unparsed)
            raise ToolError(f"The arguments for {tool.name} are not a JSON object: {sent}")
        async with self._one_at_a_time if tool.takes_turns else nullcontext():
            if await tool.check_require_confirmation(args, context):
                if context.tool_confirmation is None:
                    context.request_confirmation(hint=f"Allow {tool.name} to run?")
                    context.actions.skip_summarization = True
                    return AWAITING_APPROVAL
                if not context.tool_confirmation.confirmed:
                    raise ToolError(f"The user rejected this call, so {tool.name} did not run.")
            self._came_to_tool = True
            return await self._ctx.turn.plugins.around_tool(tool, args, context, self._run_in_time)

    async def _run_in_time(self) -> Any:
        tool, context = self._tool, self._context

        stopwatch = Stopwatch()

        async def run() -> Any:
            # An agent's tools keep their own output.
            printed = None if isinstance(tool, AgentTool) else self._printed
            with exit_as_error(), capturing(printed):
                return await stopwatch.time(
                    tool.run_async(args=self._call.args, tool_context=context)
                )

        started = time.perf_counter()
        task = asyncio.ensure_future(run())
        try:
            # Not `asyncio.timeout`, which would wait for a tool that ignores its cancellation.
            await asyncio.wait([task], timeout=tool.timeout)
        except asyncio.CancelledError:
            context.close()
            plugins, late = self._ctx.turn.plugins, partial(self._late_event, task, started)
            if not (tool.runs_in_thread and plugins.await_late_result(tool, context, late)):
                task.cancel()
                await asyncio.wait([task], timeout=_TIME_TO_CLEAN_UP)
            raise
        finally:
            self._duration = time.perf_counter() - started
        if not task.done():
            task.cancel()
            self._leave_context_behind()
            raise ToolTimeoutError(tool.name, tool.timeout or 0)
        if task.cancelled():
            raise ToolError(f"{tool.name} was cancelled by its own code.")
        result = await _returned_by(task)
        if tool.timeout is not None and stopwatch.ran_across(tool.timeout):
            raise _overrun(tool, self._duration, result)
        return result

    async def _late_event(self, task: Awaitable[Any], started: float) -> Event:
        """What the call would have come to, had it not been cancelled."""
        result = await self._result(partial(_returned_by, task))
        self._duration = time.perf_counter() - started
        return self._event(result)

    def _leave_context_behind(self) -> None:
        """Keeps what the tool wrote in time, and leaves it a context that nobody reads."""
        late, self._context = self._context, Context(self._ctx, function_call_id=self._call.id)
        late.close()
        self._context.actions = late.collect_actions()
        with suppress(StateError):  # `run` reports it.
            self._context.actions.state_delta = lasting_state(self._context.actions.state_delta)

    async def _hook(self, hook: str, **more: Any) -> Any:
        tool, args, context = self._tool, self._call.args, self._context
        plugins = self._ctx.turn.plugins
        result = await plugins.first(hook, tool=tool, tool_args=args, tool_context=context, **more)
        if result is not None:
            return result
        # ADK gives an agent's callbacks other names for the same things.
        more = {"tool_response": more["result"]} if "result" in more else more
        own = getattr(self._agent, f"{hook}_callback")
        return await first_result(hook, own, tool=tool, args=args, tool_context=context, **more)


_TIME_TO_CLEAN_UP = 1.0
"""Seconds that Stop waits for a cancelled tool's `finally` blocks."""


async def _returned_by(task: Awaitable[Any]) -> Any:
    if isinstance(result := await task, Exception):  # From `except ... as e: return e`.
        raise result
    return result


def _overrun(tool: BaseTool, seconds: float, result: Any) -> ToolError:
    """The tool has had its effects, so the model must not take it for one to try again."""
    returned = FunctionResponse(response={"result": storable(result)}).as_text()
    return ToolError(
        f"{tool.name} took {seconds:.1f} s, past its limit of {tool.timeout:g} s. It blocked the "
        f"event loop, so it could not be stopped, and it did finish. It returned: {returned}"
    )


def merge_actions(many: list[EventActions]) -> EventActions:
    """Where two conflict, the later one wins."""
    merged: dict[str, Any] = {}
    for actions in many:
        for name, value in actions:
            if isinstance(value, dict):
                merged[name] = merged.get(name, {}) | value
            elif value is not None:
                merged[name] = value
    return EventActions(**merged)
