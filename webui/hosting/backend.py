"""The one interface through which a folder's code is run, whichever library it is built on."""

from collections.abc import AsyncGenerator
from typing import Any, NamedTuple, Protocol, TypeVar

from pydantic import BaseModel

from webui.base.errors import SettingsError
from webui.log import Entry, Observation
from webui.runtime.models import OpenAILlm
from webui.runtime.sessions import Session

from .app_info import AppInfo
from .driver import TurnRequest
from .services import StoredServices

AnyApp = TypeVar("AnyApp", bound=BaseModel)

TOOLSET_SECONDS = 30
"""How long `describe` waits for a toolset: an MCP server may be downloaded at its first start."""


class AgentModel(NamedTuple):
    llm: OpenAILlm
    needs_tool_calls: bool


class AppBackend(Protocol):
    """Every method is called on the app's own event loop, with its model settings current."""

    def run(self, request: TurnRequest) -> AsyncGenerator[Entry, None]:
        """As `Driver.run`."""

    async def describe(self) -> AppInfo: ...

    def models(self) -> list[AgentModel]:
        """The agents' models that go through our client."""

    async def try_tool(
        self, name: str, args: dict[str, Any], session: Session, services: StoredServices
    ) -> Observation | None:
        """Runs one tool as an agent would. None when a long-running tool returns nothing."""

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
