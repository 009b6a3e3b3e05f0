"""The one interface through which the server reaches an app, whichever library it is built on."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

from pydantic import BaseModel

from webui.base.errors import SettingsError

if TYPE_CHECKING:
    from webui.log import Entry
    from webui.log.content import Content
    from webui.log.storage import SessionKey
    from webui.runtime.models.settings import ModelSettings
    from webui.runtime.plugins import BasePlugin

    from .services import Services

AnyApp = TypeVar("AnyApp", bound=BaseModel)

NodeKind = Literal[
    "llm", "sequential", "parallel", "loop", "workflow", "function", "join", "custom"
]


@dataclass(kw_only=True, slots=True)
class TurnRequest:
    key: SessionKey
    services: Services
    settings: ModelSettings
    """They are the current settings while the backend runs."""
    message: Content | None = None
    invocation_id: str | None = None
    state_delta: dict[str, Any] | None = None
    streaming: bool = True
    plugins: list[BasePlugin] = field(default_factory=list)
    """For this turn only. They come after the app's own."""
    stop: asyncio.Event = field(default_factory=asyncio.Event)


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
    plugins: list[str] = field(default_factory=list)
    resumable: bool = False
    compaction: dict[str, Any] | None = None
    cache: dict[str, Any] | None = None
    needs_model: bool = False
    """True when some agent names no model, and so runs on the configured one."""
    no_experiments: str | None = None
    """Why faults, forks and stepping are off. None when they work."""
    warnings: list[str] = field(default_factory=list)

    @property
    def tools(self) -> dict[str, ToolInfo]:
        return {tool.name: tool for node in self.root.walk() for tool in node.tools}


class AppBackend(Protocol):
    """Every method is called on the app's own event loop."""

    def run(self, request: TurnRequest) -> AsyncGenerator[Entry, None]:
        """Yields each entry once it is stored, and the partial events.

        Raises before the first entry to refuse the turn, and after the last if the turn failed.
        """

    async def rewind(self, services: Services, key: SessionKey, before_invocation_id: str) -> None:
        """Appends the marker that hides this turn and all later ones."""

    async def describe(self) -> AppInfo: ...

    async def close(self) -> None:
        """Ends toolsets and plugins."""


def as_app(exported: object, app_class: type[AnyApp], node_class: type, folder_name: str) -> AnyApp:
    """What an `agent.py` offers, as an app of the library that these classes are from."""
    if isinstance(exported, node_class):
        # Unchecked, as a bare agent is by the Runner: a folder may have any name.
        return app_class.model_construct(name=folder_name, root_agent=exported)
    if not isinstance(exported, app_class):
        raise SettingsError(
            f"agent.py offers a {type(exported).__name__}, which is not an App or an agent.",
            remedy="Define app = App(name=..., root_agent=...) or root_agent = LlmAgent(...).",
        )
    return exported


def numbers_of(config: BaseModel | None) -> dict[str, Any] | None:
    if config is None:
        return None
    return {name: value for name, value in config if isinstance(value, int | float)}
