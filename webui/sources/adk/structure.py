"""Describes an app of google-adk as plain data."""

from collections.abc import Sequence
from typing import Any

from google.adk.agents import BaseAgent, LlmAgent, LoopAgent, ParallelAgent, SequentialAgent
from google.adk.apps import App
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.base_toolset import BaseToolset
from google.adk.tools.function_tool import FunctionTool
from google.adk.workflow import (
    DEFAULT_ROUTE,
    START,
    BaseNode,
    Edge,
    FunctionNode,
    JoinNode,
    Workflow,
)

from webui.base.keys import remember_key
from webui.hosting.app_info import (
    AgentInfo,
    AppInfo,
    EdgeInfo,
    NodeKind,
    ToolInfo,
    abilities_of,
    numbers_of,
)

WHY_UNABLE = (
    "This app runs on Google ADK's own Runner, which Turnscope only watches. "
    "To experiment, change its imports to webui.runtime."
)

_KINDS: dict[type[BaseNode], NodeKind] = {
    LlmAgent: "llm",
    SequentialAgent: "sequential",
    ParallelAgent: "parallel",
    LoopAgent: "loop",
    Workflow: "workflow",
    FunctionNode: "function",
    JoinNode: "join",
}


def describe_app(app: App, root: BaseNode) -> AppInfo:
    tree = _node(root, ())
    resumable = bool(app.resumability_config and app.resumability_config.is_resumable)
    return AppInfo(
        name=app.name,
        root=tree,
        plugins=[plugin.name for plugin in app.plugins],
        resumable=resumable,
        compaction=numbers_of(app.events_compaction_config),
        cache=numbers_of(app.context_cache_config),
        source="adk",
        abilities=abilities_of(tree, resumable) & {"chat", "resume"},
        why_unable=WHY_UNABLE,
    )


def _node(node: BaseNode, above: tuple[int, ...]) -> AgentInfo:
    details: dict[str, Any] = {}
    # An agent may be a tool of its own descendant. The second time, it is only named.
    if id(node) not in above:
        above = (*above, id(node))
        children: Sequence[BaseNode] = node.sub_agents if isinstance(node, BaseAgent) else []
        if isinstance(node, LlmAgent):
            details = _model_agent(node, above)
        elif isinstance(node, Workflow) and node.graph:
            children = [child for child in node.graph.nodes if child.name != START.name]
            details["edges"] = [_edge(edge) for edge in node.graph.edges]
        details["children"] = [_node(child, above) for child in children]
    return AgentInfo(
        name=node.name,
        kind=next((kind for cls, kind in _KINDS.items() if isinstance(node, cls)), "custom"),
        class_name=type(node).__name__,
        description=node.description,
        **details,
    )


def _model_agent(agent: LlmAgent, above: tuple[int, ...]) -> dict[str, Any]:
    if isinstance(key := getattr(agent.model, "api_key", None), str):
        remember_key(key)
    return {
        "model": (agent.model if isinstance(agent.model, str) else agent.model.model) or None,
        "instruction": agent.instruction if isinstance(agent.instruction, str) else None,
        "tools": [_tool(tool, above) for tool in agent.tools],
    }


def _tool(tool: Any, above: tuple[int, ...]) -> ToolInfo:
    if isinstance(tool, BaseToolset):
        # Only named: ADK lists a toolset's tools in a turn, whose state they may depend on.
        return ToolInfo(name=type(tool).__name__)
    if isinstance(tool, BaseNode):
        return ToolInfo(name=tool.name, description=tool.description, agent=_node(tool, above))
    tool = tool if isinstance(tool, BaseTool) else FunctionTool(tool)
    return ToolInfo(
        name=tool.name,
        description=tool.description,
        agent=_node(tool.agent, above) if isinstance(tool, AgentTool) else None,
        long_running=tool.is_long_running,
    )


def _edge(edge: Edge) -> EdgeInfo:
    routes = edge.route if isinstance(edge.route, list) else [edge.route]
    names = [
        "default" if each == DEFAULT_ROUTE else str(each) for each in routes if each is not None
    ]
    source = "START" if edge.from_node.name == START.name else edge.from_node.name
    return EdgeInfo(source=source, target=edge.to_node.name, route=", ".join(names) or None)
