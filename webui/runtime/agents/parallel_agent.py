"""Runs its sub-agents at the same time."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from webui.base.concurrency import merge
from webui.log import Event

from ..context import InvocationContext
from .base_agent import BaseAgent


class ParallelAgent(BaseAgent):
    """Each sub-agent has its own branch: they share the state, but not their events."""

    async def _run_async_impl(self, ctx: InvocationContext) -> AsyncGenerator[Event, None]:
        trunk = f"{ctx.branch}.{self.name}" if ctx.branch else self.name
        streams = [
            agent.run_async(ctx.replace(branch=f"{trunk}.{agent.name}"))
            for agent in self.sub_agents
        ]
        async with aclosing(merge(streams)) as events:
            async for event in events:
                yield event
