"""The tool calls of one reply: run side by side, and answered in one event."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Any

from webui.base.concurrency import gather
from webui.log import Event, ToolConfirmation, ToolFinished
from webui.log.event import new_call_id
from webui.log.pending import REQUEST_CONFIRMATION

from ...context import InvocationContext
from ...context.invocation import snapshot_of
from ...tools import BaseTool
from ...types import Content, FunctionCall, Part
from .tool_step import ToolStep, UnknownTool, merge_actions

if TYPE_CHECKING:
    from ..llm_agent import LlmAgent

DueCall = tuple[Part, ToolConfirmation | None]
"""A tool call that is to run, with the user's answer if it had to ask for approval."""


class ToolBatch:
    def __init__(
        self,
        agent: LlmAgent,
        ctx: InvocationContext,
        tools: dict[str, BaseTool],
        due: list[DueCall],
    ) -> None:
        self._agent, self._ctx, self._tools, self._due = agent, ctx, tools, due
        self._results: list[Event | None] = [None] * len(due)
        self._unsaved_state: dict[str, Any] = {}
        self._one_at_a_time = asyncio.Lock()

    async def run(self) -> list[Event]:
        """The request for confirmation, if a tool wants one, and then the response."""
        turn = self._ctx.turn
        turn.in_progress[self] = self._ctx.branch
        if len(self._due) == 1:
            await self._run_call(0)
        else:
            await gather(self._run_call(index) for index in range(len(self._due)))
        del turn.in_progress[self]
        return self._events()

    async def _run_call(self, index: int) -> None:
        part, confirmation = self._due[index]
        call = part.function_call
        assert call is not None and call.id is not None
        finished = self._ctx.turn.finished_calls.get(call.id)
        # A call that only asked for confirmation has yet to run, now that the answer has come.
        if finished and not (confirmation and finished.actions.requested_tool_confirmations):
            self._results[index] = finished.model_copy(deep=True)
            return
        step = ToolStep(
            self._agent,
            self._ctx,
            self._tools.get(call.name) or UnknownTool(call.name, list(self._tools)),
            part,
            confirmation=confirmation,
            unsaved_state=self._unsaved_state,
            one_at_a_time=self._one_at_a_time,
        )
        result = self._results[index] = await step.run()
        # The caller may leave at a sibling's question, which is logged before the results.
        siblings = (each for each in self._results if each is not result)
        must_wait = any(
            each is None or each.actions.requested_tool_confirmations for each in siblings
        )
        if result.content is None or must_wait:
            await self._ctx.note(ToolFinished(call_id=call.id, response=snapshot_of(result)))

    async def store_cut_short(self) -> None:
        for event in self._events():
            await self._ctx.record(event)

    def _events(self) -> list[Event]:
        finished = [result for result in self._results if result is not None]
        response = self._ctx.new_event(actions=merge_actions([each.actions for each in finished]))
        if parts := [part for each in finished if each.content for part in each.content.parts]:
            response.content = Content(role="user", parts=parts)
            response.turnscope.observations = [
                observation
                for each in finished
                for observation in each.turnscope.observations or ()
            ]
        elif not response.actions.model_dump(exclude_defaults=True):
            return []
        questions = response.actions.requested_tool_confirmations
        return [self._ask_for_confirmation(questions), response] if questions else [response]

    def _ask_for_confirmation(self, questions: dict[str, ToolConfirmation]) -> Event:
        calls = {call.id: call for part, _ in self._due if (call := part.function_call)}
        requests = [
            FunctionCall(
                id=new_call_id(),
                name=REQUEST_CONFIRMATION,
                args={
                    "originalFunctionCall": calls[call_id].to_json(),
                    "toolConfirmation": question.to_json(),
                },
            )
            for call_id, question in questions.items()
        ]
        return self._ctx.new_event(
            content=Content(role="model", parts=[Part(function_call=each) for each in requests]),
            long_running_tool_ids={each.id for each in requests},
        )
