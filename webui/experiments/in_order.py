"""Makes parallel branches take turns as they did, since later agents read them in that order."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from contextlib import aclosing
from typing import Any

from webui.log import Event
from webui.runtime.context import Context, InvocationContext
from webui.runtime.models import BaseLlm, LlmRequest
from webui.runtime.plugins import BasePlugin
from webui.runtime.tools import AgentTool, BaseTool
from webui.sources.native.stand_in import Replies, StandIn

Branch = str | None

_PATIENCE = 5.0
"""Seconds. A branch that is due, and idle for so long, has left the recorded path."""


def branch_order(events: Iterable[Event]) -> list[Branch]:
    """The branch of each reply and result; empty when there is only one."""
    order = [event.branch for event in events if _is_ordered(event)]
    return order if len(set(order)) > 1 else []


class InOrder(BasePlugin):
    """It comes first, and holds each reply or result back until its branch is due."""

    def __init__(self, order: Iterable[Branch]) -> None:
        super().__init__("turnscope_in_order")
        self._order = list(order)
        self._in_tools: Counter[Branch] = Counter()
        self._moved = asyncio.Event()

    async def on_event_callback(
        self, *, invocation_context: InvocationContext, event: Event
    ) -> None:
        if _is_ordered(event) and event.branch in self._order:
            self._order.remove(event.branch)
            self._announce()

    def wrap_model(self, *, callback_context: Context, llm: BaseLlm) -> BaseLlm:
        async def generate(request: LlmRequest, stream: bool) -> Replies:
            await self._wait_until_due(callback_context.branch)
            async with aclosing(llm.generate_content_async(request, stream)) as responses:
                async for response in responses:
                    yield response

        is_agent = bool(callback_context.agent_name)
        return StandIn(model=llm.model, generate=generate) if self._order and is_agent else llm

    async def around_tool(
        self,
        *,
        tool: BaseTool,
        tool_args: dict[str, Any],
        tool_context: Context,
        run: Callable[[], Awaitable[Any]],
    ) -> Any:
        await self._wait_until_due(tool_context.branch)
        if isinstance(tool, AgentTool):
            result = await run()
            await self._wait_until_due(tool_context.branch)  # Its own events have come between.
            return result
        self._in_tools[tool_context.branch] += 1
        try:
            return await run()
        finally:
            self._in_tools[tool_context.branch] -= 1
            self._announce()

    async def _wait_until_due(self, branch: Branch) -> None:
        while branch in self._order and self._order[0] != branch:
            try:
                async with asyncio.timeout(_PATIENCE):
                    await self._moved.wait()
            except TimeoutError:
                if self._order and not self._in_tools[self._order[0]]:
                    self._order.clear()
                    self._announce()

    def _announce(self) -> None:
        self._moved.set()
        self._moved = asyncio.Event()


def _is_ordered(event: Event) -> bool:
    details = event.turnscope
    is_reply = details.model_call is not None and not (details.failure or event.interrupted)
    return event.author != "user" and (is_reply or bool(details.observations))
