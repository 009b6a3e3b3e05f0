"""Describes an app of our runtime as plain data."""

import asyncio
from typing import Any

from webui.base.keys import words_of_error
from webui.hosting.app_info import (
    AgentInfo,
    AppInfo,
    EdgeInfo,
    NodeKind,
    ToolInfo,
    numbers_of,
)
from webui.hosting.backend import TOOLSET_SECONDS
from webui.runtime.agents import LlmAgent, LoopAgent, ParallelAgent, SequentialAgent
from webui.runtime.apps import App
from webui.runtime.models import OpenAILlm
from webui.runtime.nodes import BaseNode
from webui.runtime.tools import AgentTool, BaseTool, BaseToolset, FunctionTool
from webui.runtime.workflow import DEFAULT_ROUTE, START, Edge, FunctionNode, JoinNode, Workflow

_KINDS: dict[type[BaseNode], NodeKind] = {
    LlmAgent: "llm",
    SequentialAgent: "sequential",
    ParallelAgent: "parallel",
    LoopAgent: "loop",
    Workflow: "workflow",
    FunctionNode: "function",
    JoinNode: "join",
}


class RuntimeSurvey:
    """One walk over an app. It asks each toolset for its tools."""

    def __init__(self) -> None:
        self._warnings: list[str] = []
        self._needs_model = False

    async def app(self, app: App) -> AppInfo:
        root = await self._node(app.root_agent, ())
        resumable = bool(app.resumability_config and app.resumability_config.is_resumable)
        return AppInfo(
            name=app.name,
            root=root,
            plugins=[plugin.name for plugin in app.plugins],
            resumable=resumable,
            can_resume=resumable or root.kind != "custom",
            compaction=numbers_of(app.events_compaction_config),
            cache=numbers_of(app.context_cache_config),
            needs_model=self._needs_model,
            warnings=self._warnings,
        )

    async def _node(self, node: BaseNode, above: tuple[int, ...]) -> AgentInfo:
        kinds = [kind for cls, kind in _KINDS.items() if isinstance(node, cls)]
        details: dict[str, Any] = {}
        # An agent may be a tool of its own descendant. The second time, it is only named.
        if id(node) not in above:
            above = (*above, id(node))
            children = getattr(node, "sub_agents", None) or []
            if isinstance(node, LlmAgent):
                details = await self._model_agent(node, above)
            else:
                children = [child for child in node.children() if child is not START]
            if isinstance(node, Workflow):
                details["edges"] = [_edge(edge) for edge in node.graph.edges]
            details["children"] = [await self._node(child, above) for child in children]
        return AgentInfo(
            name=node.name,
            kind=kinds[0] if kinds else "custom",
            class_name=type(node).__name__,
            description=node.description,
            **details,
        )

    async def _model_agent(self, agent: LlmAgent, above: tuple[int, ...]) -> dict[str, Any]:
        llm = agent.canonical_model
        self._needs_model |= type(llm) is OpenAILlm and not llm.base_url and not llm.model
        return {
            "model": llm.model or None,
            "instruction": agent.instruction if isinstance(agent.instruction, str) else None,
            "tools": [await self._tool(tool, above) for tool in await self._tools_of(agent)],
        }

    async def _tools_of(self, agent: LlmAgent) -> list[BaseTool]:
        tools = []
        for each in agent.tools:
            if not isinstance(each, BaseToolset):
                tools.append(each if isinstance(each, BaseTool) else FunctionTool(each))
                continue
            try:
                tools += await asyncio.wait_for(each.get_tools(), TOOLSET_SECONDS)
            except Exception as error:
                problem = words_of_error(error)
                self._warnings.append(
                    f"{type(each).__name__} of {agent.name} did not list its tools: {problem}"
                )
        return tools

    async def _tool(self, tool: BaseTool, above: tuple[int, ...]) -> ToolInfo:
        return ToolInfo(
            name=tool.name,
            description=tool.description,
            schema=tool.declaration.parameters_json_schema,
            agent=await self._node(tool.agent, above) if isinstance(tool, AgentTool) else None,
            long_running=tool.is_long_running,
        )


def _edge(edge: Edge) -> EdgeInfo:
    routes = ["default" if route == DEFAULT_ROUTE else str(route) for route in edge.routes]
    source = "START" if edge.from_node is START else edge.from_node.name
    return EdgeInfo(source=source, target=edge.to_node.name, route=", ".join(routes) or None)
