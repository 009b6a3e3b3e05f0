"""Holds a turn before model calls and chosen tools, until the user lets it go on."""

from collections.abc import Awaitable, Callable
from typing import Any

from webui.runtime.context import Context
from webui.runtime.models import LlmRequest
from webui.runtime.models.wire import request_body
from webui.runtime.plugins import BasePlugin
from webui.runtime.tools import BaseTool

from .pauses import Decision, Pause, Pauses
from .typed_values import typed_result


class StepPlugin(BasePlugin):
    def __init__(self, pauses: Pauses, stops_before: Callable[[str | None], bool]) -> None:
        """`stops_before` is asked at each call, with the tool's name or with None for the model."""
        super().__init__("turnscope_stepping")
        self._pauses = pauses
        self._stops_before = stops_before
        self._released: set[str] = set()
        """The turns in which the user chose to continue."""

    async def before_model_callback(
        self, *, callback_context: Context, llm_request: LlmRequest
    ) -> None:
        """Not in `wrap_model`, where the pause would count towards the call's duration."""
        if self._stops_before(None):
            await self._ask(callback_context, None, request_body(llm_request))

    async def around_tool(
        self,
        *,
        tool: BaseTool,
        tool_args: dict[str, Any],
        tool_context: Context,
        run: Callable[[], Awaitable[Any]],
    ) -> Any:
        if self._stops_before(tool.name):
            decision = await self._ask(tool_context, tool.name, dict(tool_args))
            if decision.args is not None:
                tool_args.clear()
                tool_args.update(decision.args)
            if decision.result is not None:
                tool_context.origin = "edited"
                return typed_result(decision.result)
        return await run()

    async def _ask(self, context: Context, tool: str | None, details: dict[str, Any]) -> Decision:
        if context.invocation_id in self._released:
            return Decision()
        pause = Pause(context.user_id, context.session.id, context.agent_name, tool, details)
        decision = await self._pauses.hold(pause)
        if not decision.stop_again:
            self._released.add(context.invocation_id)
        return decision
