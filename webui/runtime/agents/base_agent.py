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
        transfer = _earlier_transfer(ctx)
        is_answered = False
        if transfer is None:
            before = await self._callback_event("before_agent", self.before_agent_callback, ctx)
            if before:
                if is_answered := before.content is not None:
                    await self._take_as_answer(before, ctx)
                yield before
                transfer = before if before.actions.transfer_to_agent else None
        if transfer is None and not is_answered:
            async with aclosing(self._run_async_impl(ctx)) as events:
                async for event in events:
                    yield event
                    if event.author == self.name and event.actions.transfer_to_agent:
                        transfer = event
                    elif transfer and event.author == transfer.actions.transfer_to_agent:
                        transfer = None  # The agent's own code ran its successor.
        if transfer and not ctx.has_transferred:
            async with aclosing(self._transfer(transfer, ctx)) as events:
                async for event in events:
                    yield event
        if is_answered or ctx.end_invocation:
            return
        if after := await self._callback_event("after_agent", self.after_agent_callback, ctx):
            yield after

    def _transfer(self, event: Event, ctx: InvocationContext) -> AsyncGenerator[Event, None]:
        """The run of the agent that `event` hands the turn to."""
        name = event.actions.transfer_to_agent
        target = self.root_agent.find_agent(name or "")
        if target is None:
            raise ValueError(f"{self.name} transferred to {name!r}, but no agent has that name.")
        ctx.has_transferred = True
        return target.run_async(ctx.resuming(None if ctx.resume_from is None else event.seq))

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


def _earlier_transfer(ctx: InvocationContext) -> Event | None:
    """One that the agent's code made before a pause. `AgentRun` takes up those made by tools."""
    for event in reversed(ctx.earlier_work()):
        if event.get_function_calls() or event.get_function_responses():
            break
        if event.actions.transfer_to_agent:
            return event
    return None
