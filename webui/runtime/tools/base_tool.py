"""The interface of a tool."""

from abc import ABC, abstractmethod
from typing import Any

from webui.log import Outcome

from ..context import Context
from ..types import FunctionDeclaration

DEFAULT_TIMEOUT = 120.0
"""Seconds: long enough for a slow web service, short enough that a hang gets noticed."""


def refuse_request_hook(subclass: type) -> None:
    if hasattr(subclass, "process_llm_request"):
        raise TypeError(
            f"{subclass.__name__} defines process_llm_request, which Turnscope would never call. "
            "Change the request in a before_model_callback."
        )


class BaseTool(ABC):
    is_control = False
    """True for a tool that only steers the agent, such as `exit_loop`. It gets no flag."""
    takes_turns = False
    """True for a tool whose parallel calls must not overlap."""
    runs_in_thread = False
    """True for a tool that cannot be cancelled."""
    acts: bool | None = None
    """True for a tool that does something, so that a blank from it is no failure."""

    def __init_subclass__(cls) -> None:
        refuse_request_hook(cls)

    def __init__(
        self,
        *,
        name: str,
        description: str,
        is_long_running: bool = False,
        timeout: float | None = DEFAULT_TIMEOUT,
        polling: bool = False,
    ) -> None:
        """A `polling` tool may give the same result many times without counting as a loop."""
        self.name = name
        self.description = description
        self.is_long_running = is_long_running
        self.timeout = timeout
        self.polling = polling

    @abstractmethod
    async def run_async(self, *, args: dict[str, Any], tool_context: Context) -> Any: ...

    def _get_declaration(self) -> FunctionDeclaration:
        """Override it, as in ADK, to tell the model of the tool's parameters."""
        no_parameters = {"type": "object", "properties": {}}
        return FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=no_parameters
        )

    @property
    def declaration(self) -> FunctionDeclaration:
        return self._get_declaration()

    async def check_require_confirmation(self, args: dict[str, Any], tool_context: Context) -> bool:
        return False

    def classify(self, value: Any, args: dict[str, Any]) -> Outcome | None:
        """Override it to say that `value` is a result, an error or empty. None leaves it open."""
        return None
