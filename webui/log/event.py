"""ADK's event: a message, a tool call, a result or a change of state."""

import time
import uuid
from typing import Any

from pydantic import Field

from webui.base.records import Record

from .content import Content, FunctionCall, FunctionResponse
from .event_actions import EventActions, Route
from .response import LlmResponse
from .steps import is_intermediate


def new_id() -> str:
    return str(uuid.uuid4())


def new_call_id() -> str:
    return f"adk-{uuid.uuid4()}"


class NodeInfo(Record):
    path: str = ""
    """Where in a workflow the event happened, such as `flow@1/fetch@2`."""


class Event(LlmResponse):
    id: str = Field(default_factory=new_id)
    invocation_id: str = ""
    """The turn, with all its resumptions."""
    author: str = ""
    """`user`, or the name of an agent."""
    timestamp: float = Field(default_factory=lambda: time.time())
    branch: str | None = None
    """Such as `parent.child`. Sibling branches do not see each other's events."""
    actions: EventActions = Field(default_factory=EventActions)
    long_running_tool_ids: set[str] | None = None
    output: Any = None
    """What a workflow node returned."""
    node_info: NodeInfo = Field(default_factory=NodeInfo)

    def __init__(
        self,
        *,
        message: str | Content | None = None,
        state: dict[str, Any] | None = None,
        route: Route | list[Route] | None = None,
        **fields: Any,
    ) -> None:
        """`message`, `state` and `route` are short for the content and two of the actions."""
        super().__init__(**fields)
        if isinstance(message, str):
            message = Content.from_text(message, role="model")
        if message is not None:
            self.content = message
        if state:
            self.actions.state_delta.update(state)
        if route is not None:
            self.actions.route = route

    # Tells pydantic to parse JSON natively, without a detour through `__init__`.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @staticmethod
    def new_id() -> str:
        return new_id()

    @property
    def seq(self) -> int:
        return self.turnscope.seq

    @property
    def text(self) -> str:
        """The content's text, without reasoning."""
        return self.content.text if self.content else ""

    def get_function_calls(self) -> list[FunctionCall]:
        parts = self.content.parts if self.content else ()
        return [part.function_call for part in parts if part.function_call]

    def get_function_responses(self) -> list[FunctionResponse]:
        parts = self.content.parts if self.content else ()
        return [part.function_response for part in parts if part.function_response]

    def is_final_response(self) -> bool:
        """As in ADK, this is also true of an event with no content."""
        if self.actions.skip_summarization or self.long_running_tool_ids:
            return True
        return not (
            self.partial
            or self.get_function_calls()
            or self.get_function_responses()
            or is_intermediate(self.turnscope.step)
        )
