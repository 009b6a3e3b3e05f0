"""Runs one tool as an agent would, but with no model."""

import asyncio
from typing import Any

from webui.base.errors import TurnscopeError
from webui.log import Observation, ToolConfirmation
from webui.log.content import FunctionCall, Part
from webui.log.event import new_call_id, new_id
from webui.runtime.agents import LlmAgent, RunConfig
from webui.runtime.agents.loop.tool_step import ToolStep
from webui.runtime.apps import App
from webui.runtime.context import InvocationContext
from webui.runtime.context.turn import Services, TurnContext
from webui.runtime.plugins.chain import PluginChain
from webui.runtime.sessions import Session
from webui.runtime.tools import AgentTool, BaseTool


async def run_tool(
    app: App, name: str, args: dict[str, Any], session: Session, services: Services
) -> Observation | None:
    agent, tool = await _find(app, name)
    turn = TurnContext(
        invocation_id=f"e-{new_id()}",
        session=session,
        services=services,
        plugins=PluginChain(app.plugins),
        run_config=RunConfig(),
        show=lambda entry: None,
    )
    event = await ToolStep(
        agent,
        InvocationContext(turn=turn, agent=agent),
        tool,
        Part(function_call=FunctionCall(id=new_call_id(), name=name, args=args)),
        confirmation=ToolConfirmation(confirmed=True),
        unsaved_state={},
        one_at_a_time=asyncio.Lock(),
    ).run()
    return next(iter(event.turnscope.observations or ()), None)


async def _find(app: App, name: str) -> tuple[LlmAgent, BaseTool]:
    for agent in app.root_agent.walk():
        if isinstance(agent, LlmAgent):
            for tool in await agent.canonical_tools():
                if tool.name == name and not isinstance(tool, AgentTool):
                    return agent, tool
    raise TurnscopeError(f"{app.name} has no tool named {name!r} that runs without a model.")
