"""Runs one tool as an agent would, but with no model, and on a copy of the session."""

import asyncio
from typing import Any

from webui.base.errors import TurnscopeError
from webui.experiments.isolation import UnchangingMemory
from webui.hosting.app import HostedApp
from webui.hosting.backend import AppBackend
from webui.hosting.services import Services
from webui.lab.catalogue import require_experiments
from webui.log import Observation, ToolConfirmation
from webui.log.content import FunctionCall, Part
from webui.log.event import new_call_id, new_id
from webui.log.storage import SessionKey, is_shared
from webui.runtime.agents import LlmAgent, RunConfig
from webui.runtime.agents.loop.tool_step import ToolStep
from webui.runtime.apps import App
from webui.runtime.context import InvocationContext
from webui.runtime.context.turn import Services as TurnServices
from webui.runtime.context.turn import TurnContext
from webui.runtime.plugins.chain import PluginChain
from webui.runtime.sessions import Session
from webui.runtime.tools import AgentTool, BaseTool

from .backend import RuntimeBackend


async def try_tool(
    app: HostedApp, name: str, args: dict[str, Any], user_id: str, session_id: str | None
) -> Observation | None:
    """None when a long-running tool returns nothing. Trying a tool counts as approving it."""
    await require_experiments(app)
    real, scratch = app.services, Services.in_memory()

    async def run(backend: AppBackend) -> Observation | None:
        assert isinstance(backend, RuntimeBackend)
        agent, tool = await _find(backend.app, name)
        key = SessionKey(app.storage_name, user_id, session_id or new_id())
        turn = TurnContext(
            invocation_id=f"e-{new_id()}",
            session=await _copy_session(real, scratch, key),
            services=TurnServices(
                sessions=scratch.sessions,
                artifacts=scratch.artifacts,
                memory=UnchangingMemory(real.memory),
                credentials=real.credentials,
            ),
            plugins=PluginChain(backend.app.plugins),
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

    try:
        return await app.call(run)
    finally:
        await scratch.close()


async def _find(app: App, name: str) -> tuple[LlmAgent, BaseTool]:
    for agent in app.root_agent.walk():
        if isinstance(agent, LlmAgent):
            for tool in await agent.canonical_tools():
                if tool.name == name and not isinstance(tool, AgentTool):
                    return agent, tool
    raise TurnscopeError(f"{app.name} has no tool named {name!r} that runs without a model.")


async def _copy_session(real: Services, scratch: Services, key: SessionKey) -> Session:
    if await real.store.info(key):
        await scratch.store.restore(key, await real.store.dump(key))
        if session := await scratch.sessions.get_session(**key._asdict()):
            return session
    # Any of the user's sessions shows the `user:` and `app:` state that a new one would have.
    others = await real.store.infos(key.app_name, key.user_id)
    other = next((each for each in others if not each.isolated), None)
    state = await real.store.state(other.key) if other else {}
    shared = {name: value for name, value in state.items() if is_shared(name)}
    return await scratch.sessions.create_session(**key._asdict(), state=shared)
