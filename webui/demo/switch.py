"""Lets one app hold an agent with a safeguard and one without."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from webui.base.errors import AgentError
from webui.log import Event
from webui.runtime.agents import BaseAgent, InvocationContext


class Switch(BaseAgent):
    """Runs the sub-agent named by the state key `variant`, or else the last one."""

    async def _run_async_impl(self, ctx: InvocationContext) -> AsyncGenerator[Event, None]:
        variants = {agent.name: agent for agent in self.sub_agents}
        name = ctx.session.state.get("variant", self.sub_agents[-1].name)
        if name not in variants:
            raise AgentError(
                f"{self.name} has no variant {name!r}.",
                remedy=f"Set `variant` to one of: {', '.join(variants)}.",
            )
        async with aclosing(variants[name].run_async(ctx)) as events:
            async for event in events:
                yield event
