"""Describes an app of google-adk as plain data."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any

from google.adk.agents import BaseAgent, LlmAgent, LoopAgent, ParallelAgent, SequentialAgent
from google.adk.apps import App
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.base_toolset import BaseToolset
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.google_search_tool import GoogleSearchTool
from google.adk.workflow import (
    DEFAULT_ROUTE,
    START,
    BaseNode,
    Edge,
    FunctionNode,
    JoinNode,
    Workflow,
)

from webui.base.keys import remember_key, words_of_error
from webui.hosting.app_info import (
    AgentInfo,
    AppInfo,
    EdgeInfo,
    NodeKind,
    ToolInfo,
    numbers_of,
)
from webui.hosting.backend import TOOLSET_SECONDS

from .own_models import own_model
from .search import SEARCH
from .wording import parameters_of

_KINDS: dict[type[BaseNode], NodeKind] = {
    LlmAgent: "llm",
    SequentialAgent: "sequential",
    ParallelAgent: "parallel",
    LoopAgent: "loop",
    Workflow: "workflow",
    FunctionNode: "function",
    JoinNode: "join",
}


class AdkSurvey:
    """One walk over an app. It asks each toolset for its tools."""

    def __init__(self) -> None:
        self._warnings: list[str] = []

    async def app(self, app: App, root: BaseNode) -> AppInfo:
        tree = await self._node(root, ())
        resumable = bool(app.resumability_config and app.resumability_config.is_resumable)
        return AppInfo(
            name=app.name,
            root=tree,
            plugins=[plugin.name for plugin in app.plugins],
            resumable=resumable,
            compaction=numbers_of(app.events_compaction_config),
            cache=numbers_of(app.context_cache_config),
            restarts_nested_agents=True,
            calls_own_models=True,
            source="adk",
            can_resume=resumable or tree.kind in ("llm", "workflow"),
            warnings=self._warnings,
        )

    async def _node(self, node: BaseNode, above: tuple[int, ...]) -> AgentInfo:
        details: dict[str, Any] = {}
        # An agent may be a tool of its own descendant. The second time, it is only named.
        if id(node) not in above:
            above = (*above, id(node))
            if isinstance(node, LlmAgent):
                details = await self._model_agent(node, above)
            elif isinstance(node, Workflow) and node.graph:
                details["edges"] = [_edge(edge) for edge in node.graph.edges]
            elif isinstance(tool := getattr(node, "tool", None), BaseTool):
                details["tools"] = [await self._tool(tool, above)]
            details["children"] = [await self._node(child, above) for child in _children(node)]
        return AgentInfo(
            name=node.name,
            kind=next((kind for cls, kind in _KINDS.items() if isinstance(node, cls)), "custom"),
            class_name=type(node).__name__,
            description=node.description,
            **details,
        )

    async def _model_agent(self, agent: LlmAgent, above: tuple[int, ...]) -> dict[str, Any]:
        if isinstance(key := getattr(agent.model, "api_key", None), str):
            remember_key(key)
        tools = []
        for each in agent.tools:
            try:
                listed = await asyncio.wait_for(tools_in(each), TOOLSET_SECONDS)
            except Exception as error:
                problem = words_of_error(error)
                self._warnings.append(
                    f"{type(each).__name__} of {agent.name} did not list its tools outside a "
                    f"turn, so they cannot be tried, broken or stepped through: {problem}"
                )
            else:
                tools += [await self._tool(tool, above) for tool in listed]
        # An agent that names no model has its parent's, or else ADK's default.
        inherits = not agent.model and agent.parent_agent is not None
        return {
            "model": None if inherits else own_model(agent).model,
            "instruction": agent.instruction if isinstance(agent.instruction, str) else None,
            "tools": tools,
        }

    async def _tool(self, tool: BaseTool | BaseNode, above: tuple[int, ...]) -> ToolInfo:
        agent = await self._node(node, above) if (node := _node_behind(tool)) else None
        if isinstance(tool, BaseNode):
            return ToolInfo(name=tool.name, description=tool.description, agent=agent)
        return ToolInfo(
            name=tool.name,
            description=tool.description,
            schema=_schema(tool),
            agent=agent,
            long_running=tool.is_long_running,
        )


async def tools_in(given: Any) -> Sequence[BaseTool | BaseNode]:
    """What one item of an agent's `tools` stands for. Gemini's search cannot run here; ours can."""
    if isinstance(given, BaseToolset):
        return await given.get_tools_with_prefix()
    if isinstance(given, GoogleSearchTool):
        return [SEARCH]
    return [given if isinstance(given, BaseTool | BaseNode) else FunctionTool(given)]


def llm_agents(root: BaseNode) -> Iterator[LlmAgent]:
    return (node for node in nodes_under(root) if isinstance(node, LlmAgent))


def nodes_under(root: BaseNode) -> Iterator[BaseNode]:
    seen, waiting = set(), [root]
    for node in waiting:
        if id(node) not in seen:
            seen.add(id(node))
            yield node
            waiting += _children(node)
            waiting += filter(None, map(_node_behind, getattr(node, "tools", ())))


def _children(node: BaseNode) -> Sequence[BaseNode]:
    if isinstance(node, Workflow) and node.graph:
        return [child for child in node.graph.nodes if child.name != START.name]
    if isinstance(worker := getattr(node, "_node", None), BaseNode):  # Of `parallel_worker=True`.
        return [worker]
    return node.sub_agents if isinstance(node, BaseAgent) else []


def _node_behind(tool: Any) -> BaseNode | None:
    if isinstance(tool, AgentTool):
        return tool.agent
    return tool if isinstance(tool, BaseNode) else None


def _schema(tool: BaseTool) -> Any:
    try:
        declaration = tool._get_declaration()
    except Exception:  # ADK raises it again at the first model call, where it fails the turn.
        return None
    return declaration and parameters_of(declaration)


def _edge(edge: Edge) -> EdgeInfo:
    routes = edge.route if isinstance(edge.route, list) else [edge.route]
    names = [
        "default" if each == DEFAULT_ROUTE else str(each) for each in routes if each is not None
    ]
    source = "START" if edge.from_node.name == START.name else edge.from_node.name
    return EdgeInfo(source=source, target=edge.to_node.name, route=", ".join(names) or None)
