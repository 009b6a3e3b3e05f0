"""Runs its sub-agents in order, again and again."""

import itertools
from collections.abc import AsyncGenerator
from contextlib import aclosing

from pydantic import Field

from webui.log import Event

from ..context import InvocationContext
from .base_agent import BaseAgent
from .sequential_agent import last_checkpoint, position, run_child


class LoopAgent(BaseAgent):
    """Ends when a sub-agent escalates, as `exit_loop` does, or after `max_iterations`."""

    max_iterations: int | None = Field(default=None, gt=0)

    async def _run_async_impl(self, ctx: InvocationContext) -> AsyncGenerator[Event, None]:
        checkpoint = last_checkpoint(ctx)
        state = (checkpoint and checkpoint.actions.agent_state) or {}
        escalated = checkpoint is not None and any(
            event.actions.escalate for event in ctx.events_after(checkpoint.seq)
        )
        for looped in itertools.count(state.get("times_looped", 0)):
            if not self.sub_agents or (self.max_iterations and looped >= self.max_iterations):
                return
            for agent in self.sub_agents[position(self, checkpoint) :]:
                child = run_child(agent, ctx, checkpoint, times_looped=looped)
                async with aclosing(child) as events:
                    async for event in events:
                        escalated |= bool(event.actions.escalate)
                        yield event
                checkpoint = None
                if escalated or ctx.is_paused or ctx.end_invocation:
                    return
