"""What every agent has: a place in the tree, and callbacks around its run."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from pydantic import Field

from webui.base.concurrency import exit_as_error
from webui.log import Event, EventActions

from ..context import Context, InvocationContext
from ..nodes import BaseNode
from ..plugins.chain import Callbacks, first_result


class BaseAgent(BaseNode):
    """For an agent of your own, subclass it and write `_run_async_impl`."""

    sub_agents: list[BaseAgent] = Field(default_factory=list)
    parent_agent: BaseAgent | None = Field(default=None, exclude=True, repr=False)
    before_agent_callback: Callbacks = None
    after_agent_callback: Callbacks = None

    # Agents refer to one another, so to compare their fields would never end.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def model_post_init(self, context: Any, /) -> None:
        names = [self.name] + [each.name for sub in self.sub_agents for each in sub._family()]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"Two agents are named {repeated!r}. Give each its own name.")
        for sub in self.sub_agents:
            if sub.parent_agent is not None:
                raise ValueError(
                    f"{sub.name} already has the parent {sub.parent_agent.name}, so it cannot "
                    f"go under {self.name}. Make a second agent for the second place."
                )
            sub.parent_agent = self

    @property
    def root_agent(self) -> BaseAgent:
        return self.parent_agent.root_agent if self.parent_agent else self

    def find_agent(self, name: str) -> BaseAgent | None:
        """This agent or a descendant."""
        return next((agent for agent in self._family() if agent.name == name), None)

    def find_sub_agent(self, name: str) -> BaseAgent | None:
        return None if name == self.name else self.find_agent(name)

    def children(self) -> list[BaseNode]:
        return list(self.sub_agents)

    def _family(self) -> list[BaseAgent]:
        return [self, *(each for sub in self.sub_agents for each in sub._family())]

    def _run_async_impl(self, ctx: InvocationContext) -> AsyncGenerator[Event, None]:
        raise NotImplementedError(f"{type(self).__name__} must implement _run_async_impl.")

    async def run_async(self, parent_context: InvocationContext) -> AsyncGenerator[Event, None]:
        ctx = parent_context.enter(self)
        if (earlier := ctx.earlier_work()) and earlier[-1].actions.end_of_agent:
            return
        try:
            with exit_as_error():
                async with aclosing(self._run_with_callbacks(ctx)) as events:
                    async for event in events:
                        event.author = event.author or self.name
                        event.branch = event.branch or ctx.branch
                        event.node_info.path = event.node_info.path or ctx.node_path
                        yield event
        except Exception as error:
            if report := ctx.error_event(error):
                yield report
            arguments = {"agent": self, "callback_context": Context(ctx), "error": error}
            await ctx.turn.plugins.report("on_agent_error", ctx, **arguments)
            raise
        # A turn's end says as much of its first agent, so that needs no hidden checkpoint.
        needs_checkpoint = ctx.is_resumable or parent_context.depth > 0
        if not needs_checkpoint or ctx.is_paused:
            return
        if end := await ctx.checkpoint(EventActions(end_of_agent=True)):
            yield end

    async def _run_with_callbacks(self, ctx: InvocationContext) -> AsyncGenerator[Event, None]:
        if before := await self._callback_event("before_agent", self.before_agent_callback, ctx):
            if before.content:
                await self._take_as_answer(before, ctx)
            yield before
            if before.content:
                return
        async with aclosing(self._run_async_impl(ctx)) as events:
            async for event in events:
                yield event
        if ctx.end_invocation:
            return
        if after := await self._callback_event("after_agent", self.after_agent_callback, ctx):
            yield after

    async def _take_as_answer(self, event: Event, ctx: InvocationContext) -> None:
        """Told of what a callback says in the agent's place, before it is stored."""

    async def _callback_event(
        self, hook: str, own: Callbacks, ctx: InvocationContext
    ) -> Event | None:
        if not (own or ctx.turn.plugins.plugins):
            return None
        context = Context(ctx)
        content = await ctx.turn.plugins.first(hook, agent=self, callback_context=context)
        content = content or await first_result(hook, own, callback_context=context)
        actions = context.collect_actions()
        if content is None and actions == EventActions():
            return None
        return ctx.new_event(content=content, actions=actions)
