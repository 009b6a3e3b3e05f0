"""Runs its sub-agents one after another."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from webui.log import Event, EventActions

from ..context import InvocationContext
from .base_agent import BaseAgent


class SequentialAgent(BaseAgent):
    async def _run_async_impl(self, ctx: InvocationContext) -> AsyncGenerator[Event, None]:
        checkpoint = last_checkpoint(ctx)
        for agent in self.sub_agents[position(self, checkpoint) :]:
            async with aclosing(run_child(agent, ctx, checkpoint)) as events:
                async for event in events:
                    yield event
            checkpoint = None
            if ctx.is_paused or ctx.end_invocation:
                return


def last_checkpoint(ctx: InvocationContext) -> Event | None:
    return next((e for e in reversed(ctx.earlier_work()) if e.actions.agent_state), None)


def position(parent: BaseAgent, checkpoint: Event | None) -> int:
    """The index of the sub-agent that was running."""
    if checkpoint is None or checkpoint.actions.agent_state is None:
        return 0
    name = checkpoint.actions.agent_state["current_sub_agent"]
    names = [agent.name for agent in parent.sub_agents]
    if name not in names:
        raise ValueError(
            f"The turn paused in {name}, which {parent.name} no longer has. Send a new message."
        )
    return names.index(name)


async def run_child(
    agent: BaseAgent, ctx: InvocationContext, checkpoint: Event | None, **state: Any
) -> AsyncGenerator[Event, None]:
    """Resumes the child from its checkpoint, or makes one and starts it."""
    if checkpoint is None:
        actions = EventActions(agent_state={"current_sub_agent": agent.name, **state})
        if event := await ctx.checkpoint(actions):
            yield event
    child_ctx = ctx.resuming(checkpoint.seq if checkpoint else None)
    async with aclosing(agent.run_async(child_ctx)) as events:
        async for event in events:
            yield event
