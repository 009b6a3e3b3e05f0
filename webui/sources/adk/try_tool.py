"""Runs one tool as ADK would, but with no model."""

import asyncio
from typing import Any

from google.adk.agents import InvocationContext, LlmAgent, RunConfig
from google.adk.apps import App
from google.adk.auth.credential_service.base_credential_service import BaseCredentialService
from google.adk.events import Event
from google.adk.flows.llm_flows.functions import handle_function_call_list_async
from google.adk.plugins.plugin_manager import PluginManager
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_confirmation import ToolConfirmation
from google.adk.workflow import BaseNode
from google.genai import types

from webui.base.concurrency import exit_as_error
from webui.base.errors import TurnscopeError
from webui.hosting.services import StoredServices
from webui.log import Entry, Observation
from webui.log.event import new_call_id, new_id
from webui.log.turns import Turns
from webui.runtime.sessions import Session

from .own_models import client_for, own_model
from .recorder import Recorder
from .services import Artifacts, Memory
from .sessions import Sessions
from .structure import nodes_under, tools_in
from .translation import adk_session
from .watcher import Watcher


async def run_tool(
    app: App,
    name: str,
    args: dict[str, Any],
    session: Session,
    services: StoredServices,
    credentials: BaseCredentialService,
) -> Observation | None:
    """It is written down as a turn of the session, which is a copy."""
    agent, tool = await _find(app, name)
    entries: list[Entry] = []
    recorder = Recorder(services.sessions, session, agent.name, entries.append, _at_once)
    recorder.clients[agent.name] = client_for(own_model(agent))
    ctx = InvocationContext(
        invocation_id=f"e-{new_id()}",
        agent=agent,
        session=adk_session(session),
        session_service=Sessions(services.sessions, recorder),
        artifact_service=Artifacts(services.artifacts),
        memory_service=Memory(services.memory),
        credential_service=credentials,
        plugin_manager=PluginManager([Watcher(recorder), *app.plugins]),
        run_config=RunConfig(),
    )
    call_id = new_call_id()
    call = types.FunctionCall(id=call_id, name=name, args=args)
    asking = types.Content(role="model", parts=[types.Part(function_call=call)])
    await recorder.record(Event(invocation_id=ctx.invocation_id, author=agent.name, content=asking))
    approval = {call_id: ToolConfirmation(confirmed=True)}
    try:
        with exit_as_error():
            result = await handle_function_call_list_async(
                ctx, [call], {name: tool}, None, approval
            )
    except Exception as error:
        await recorder.end(error)
        if not Turns(entries)[0].observations:  # It came from a callback, and not from the tool.
            raise
    else:
        if result:
            await recorder.record(result)
    return next(iter(Turns(entries)[0].observations), None)


async def _find(app: App, name: str) -> tuple[LlmAgent, BaseTool]:
    """A workflow's own tool has no agent, so it gets a bare one."""
    for node in nodes_under(app.root_agent) if app.root_agent else ():
        agent = node if isinstance(node, LlmAgent) else None
        for given in agent.tools if agent else filter(None, [getattr(node, "tool", None)]):
            for tool in await tools_in(given):
                if tool.name == name and not isinstance(tool, AgentTool | BaseNode):
                    return agent or LlmAgent(name=node.name), tool
    raise TurnscopeError(f"{app.name} has no tool named {name!r} that runs without a model.")


async def _at_once() -> None:
    await asyncio.sleep(0)
