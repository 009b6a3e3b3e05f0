"""An app's structure, as plain data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel

NodeKind = Literal[
    "llm", "sequential", "parallel", "loop", "workflow", "function", "join", "custom"
]


@dataclass(frozen=True, kw_only=True, slots=True)
class ToolInfo:
    name: str
    description: str = ""
    schema: dict[str, Any] | None = None
    agent: AgentInfo | None = None
    """The agent behind an `AgentTool`."""
    long_running: bool = False


@dataclass(frozen=True, kw_only=True, slots=True)
class EdgeInfo:
    source: str
    target: str
    route: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class AgentInfo:
    """An agent or a workflow node."""

    name: str
    kind: NodeKind
    class_name: str
    description: str = ""
    model: str | None = None
    """The agent's own model, if it names one."""
    instruction: str | None = None
    tools: list[ToolInfo] = field(default_factory=list)
    children: list[AgentInfo] = field(default_factory=list)
    """Sub-agents, or a workflow's nodes."""
    edges: list[EdgeInfo] = field(default_factory=list)

    def walk(self) -> Iterator[AgentInfo]:
        yield self
        for child in [*self.children, *(tool.agent for tool in self.tools if tool.agent)]:
            yield from child.walk()


@dataclass(frozen=True, kw_only=True, slots=True)
class AppInfo:
    """An app's structure, as plain data."""

    name: str
    root: AgentInfo
    declares_structure: bool = True
    """False when `root` only lists the agents and tools that have been seen, in no real order."""
    plugins: list[str] = field(default_factory=list)
    resumable: bool = False
    """Whether the app has ADK's `ResumabilityConfig` switched on."""
    can_resume: bool = False
    """Whether the app can take up a turn that was cut off. Many can without that config."""
    restarts_nested_agents: bool = False
    """Whether resuming starts an unfinished agent from its top, if it is a tool or a node."""
    compaction: dict[str, Any] | None = None
    cache: dict[str, Any] | None = None
    needs_model: bool = False
    """True when some agent names no model, and so runs on the configured one."""
    calls_own_models: bool = False
    """True when the app's library calls the models itself, so the configured one is not used."""
    source: str = "native"
    """Names the page's words for why an ability is lacking, `lab.unable.<source>`."""
    why_unable: str = "This app cannot do that."
    warnings: list[str] = field(default_factory=list)

    @property
    def tools(self) -> dict[str, ToolInfo]:
        return {tool.name: tool for node in self.root.walk() for tool in node.tools}


def numbers_of(config: BaseModel | None) -> dict[str, Any] | None:
    if config is None:
        return None
    return {name: value for name, value in config if isinstance(value, int | float)}
