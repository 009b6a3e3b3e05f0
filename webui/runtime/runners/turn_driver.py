"""Runs one turn from its first entry to its last."""

from contextlib import aclosing
from typing import Any

from webui.base.concurrency import exit_as_error
from webui.log import Event, EventActions, TurnOutcome
from webui.log.answers import is_answer
from webui.log.classify import classify
from webui.log.content import unwrapped
from webui.log.pending import QUESTIONS

from ..agents import LlmAgent
from ..context import InvocationContext
from ..context.turn import TurnContext
from ..tools.results import observe, storable
from ..types import Content, FunctionResponse, Part
from .opening import Opening
from .turn_task import TurnTask


class TurnDriver:
    def __init__(
        self,
        turn: TurnContext,
        opening: Opening,
        state_delta: dict[str, Any] | None,
        task: TurnTask,
    ) -> None:
        self._turn, self._opening, self._task = turn, opening, task
        self._state_delta = state_delta or {}
        self._ctx = InvocationContext(
            turn=turn,
            agent=opening.agent,
            user_content=opening.question,
            branch=opening.branch,
            resume_from=opening.resume_from,
        )

    async def run(self) -> None:
        ctx, writer = self._ctx, self._turn.writer
        try:
            await writer.begin(ctx.agent.name, self._opening.number, ctx.session.state, ctx.branch)
            with exit_as_error():
                await self._run_agent()
        except Exception as error:
            if writer.is_open:
                await self._fail(error)
            raise
        except BaseException:
            if writer.is_open:
                await self._end(self._outcome_when_cut())
            raise
        await self._end()
        if self._turn.compactor:
            await self._turn.compactor.after_turn(ctx)

    def _outcome_when_cut(self) -> TurnOutcome:
        """`if event.is_final_response(): break` is no Stop."""
        last = self._task.left_at
        if last and last.turnscope.failure and not last.turnscope.hidden:
            return "failed"
        if last and last.is_final_response() and self._ctx.replace(branch=None).is_paused:
            return "paused"
        is_over = last and is_answer(last) and isinstance(self._ctx.agent, LlmAgent)
        return "answered" if is_over else "stopped"

    async def _run_agent(self) -> None:
        ctx, plugins = self._ctx, self._turn.plugins
        self._task.may_abort.set()
        await self._record_message()
        if reply := await plugins.first("before_run", invocation_context=ctx):
            await ctx.publish(Event(author="model", content=reply))
        else:
            async with aclosing(ctx.agent.run_async(ctx)) as events:
                async for event in events:
                    await ctx.publish(event)
                    if not event.partial:
                        await self._task.delivered()
        await plugins.notify("after_run", invocation_context=ctx)

    async def _record_message(self) -> None:
        ctx, message = self._ctx, self._opening.message
        if message is None and not self._state_delta:
            return
        actions = EventActions(state_delta=dict(self._state_delta))
        event = Event(invocation_id=ctx.invocation_id, author="user", actions=actions)
        if message is not None:
            message = message.model_copy(deep=True, update={"role": "user"})
            arguments = {"invocation_context": ctx, "user_message": message}
            try:
                message = await self._turn.plugins.first("on_user_message", **arguments) or message
            finally:  # The message is kept even if a plugin fails on it.
                self._put_message(message, event)
                await ctx.record(event)
        else:
            await ctx.record(event)

    def _put_message(self, message: Content, event: Event) -> None:
        event.content = message
        calls = {call.id: call for call in self._opening.answered_calls}
        if not calls:
            self._ctx.user_content = message
            return
        parts, observations = [], []
        for response in event.get_function_responses():
            call, value = calls[response.id], storable(response.response)
            is_question = call.name in QUESTIONS
            value = value if is_question else unwrapped(value)
            result = observe(call, value, None if is_question else classify(value, call.args))
            answer = FunctionResponse(id=call.id, name=call.name, response=result.response)
            parts.append(Part(function_response=answer))
            observations.append(result.observation)
        event.content = Content(role="user", parts=parts)
        event.turnscope.observations = observations
        branches = {self._branch_of(call_id) for call_id in calls}
        event.branch = branches.pop() if len(branches) == 1 else None

    def _branch_of(self, call_id: str | None) -> str | None:
        callers = (
            e for e in self._turn.events if any(c.id == call_id for c in e.get_function_calls())
        )
        return next(callers).branch

    async def _fail(self, error: Exception) -> None:
        ctx = self._ctx
        try:
            if event := ctx.error_event(error):
                await ctx.record(event)
            await self._turn.plugins.report(
                "on_run_error", ctx, invocation_context=ctx, error=error
            )
        finally:
            await self._end("failed")

    async def _end(self, outcome: TurnOutcome | None = None) -> None:
        await self._ctx.replace(branch=None).store_cut_short()
        await self._turn.writer.end(outcome)
